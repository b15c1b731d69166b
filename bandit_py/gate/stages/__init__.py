"""The stages of a gate. `gate.py` calls them in order."""
