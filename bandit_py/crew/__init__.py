"""Roles and their prompts."""
