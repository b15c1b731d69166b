"""Gives one prompt to an agent, and records what comes back."""
