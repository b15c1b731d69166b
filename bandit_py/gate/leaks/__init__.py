"""Finds secrets and large files in a change, and keeps the secrets out of stored text."""
