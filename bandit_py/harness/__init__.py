"""Harnesses: the ways to give an agent a prompt and get its reply."""
