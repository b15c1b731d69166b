"""Holds a card's work to the checks of the cards that landed before it."""
