"""Reads test reports, and compares those of the base and the candidate."""
