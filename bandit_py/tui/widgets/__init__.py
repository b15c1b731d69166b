"""The parts that pages and dialogs are drawn from."""
