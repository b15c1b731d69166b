"""Looks after child factories."""
