"""Confines agents and checks with bubblewrap."""
