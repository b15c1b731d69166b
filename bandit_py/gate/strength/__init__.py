"""Measures whether a green gate can be believed: probes, concerns and facts about the change."""
