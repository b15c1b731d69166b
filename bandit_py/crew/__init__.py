"""Builds the roles' prompts, and reads their replies."""
