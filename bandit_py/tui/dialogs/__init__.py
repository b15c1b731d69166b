"""The boxes that open over a page."""
