"""The forms that act on a card or on the daemon."""

ROUTES = ()
