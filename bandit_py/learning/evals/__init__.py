"""Scores the trials of an eval."""
