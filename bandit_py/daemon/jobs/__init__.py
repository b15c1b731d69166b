"""The daemon's background work that is no card's step."""
