"""Runs the daemon's own steps on other machines, as Temporal activities."""
