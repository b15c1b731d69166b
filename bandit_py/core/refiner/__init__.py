"""The refiner's state and rules: which failures recur, and whether its edits helped."""
