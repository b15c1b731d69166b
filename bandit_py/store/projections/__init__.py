"""Writes the folders that are derived from the log."""
