"""A card's change, and the comments on its lines."""

ROUTES = ()
