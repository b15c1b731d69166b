"""Finds the files that measure the code, and what a change does to them."""
