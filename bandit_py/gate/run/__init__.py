"""Runs checks in clean workspaces, and remembers their results."""
