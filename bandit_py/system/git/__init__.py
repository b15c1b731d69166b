"""Runs git and gh on the project's repository."""
