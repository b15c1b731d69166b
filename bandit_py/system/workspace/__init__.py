"""The private checkouts in which agents and checks run."""
