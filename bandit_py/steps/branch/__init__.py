"""Keeps a card's work as commits on the card's branch."""
