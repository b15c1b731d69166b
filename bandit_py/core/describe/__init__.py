"""Puts events, cards and results into sentences and JSON for people and scripts."""
