"""A card's own page."""

ROUTES = ()
