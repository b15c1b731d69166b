"""A card: its text, its state, and the rules that decide its next step."""
