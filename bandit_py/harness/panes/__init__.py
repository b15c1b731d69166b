"""Runs an agent's own interface where a person can watch and type."""
