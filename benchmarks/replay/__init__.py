"""Replays real commits, and spoiled versions of them, as cards that are only a title."""
