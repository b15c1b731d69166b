"""The inbox: the story of the night."""

ROUTES = ()
