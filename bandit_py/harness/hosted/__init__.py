"""Runs turns on agents that live on an HTTP host."""
