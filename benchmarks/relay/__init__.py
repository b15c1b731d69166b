"""Lets a model or a person outside the factory play its roles, through files."""
