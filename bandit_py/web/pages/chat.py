"""A conversation with a role."""

ROUTES = ()
