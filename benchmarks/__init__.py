"""Measures the factory's own cost. See docs/internals/performance.md."""
