"""Several independent attempts at one card, and the choice of the one that lands."""
