"""The dashboard: a thin face over the actions."""
