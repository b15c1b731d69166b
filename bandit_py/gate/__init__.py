"""Runs checks on a commit and says what they prove."""
