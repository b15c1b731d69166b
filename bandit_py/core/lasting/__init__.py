"""Lasting checks: a landed card's own checks, which guard the later cards on its target."""
