"""Decides which steps and jobs may start now, within the limits and budgets."""
