"""Measures the factory's own cost. See docs/performance.md."""
