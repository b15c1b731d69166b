"""The ways to give an agent a prompt."""
