"""Reads phase documents, in which each phase becomes a card."""
