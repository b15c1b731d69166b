"""The form that adds or edits a card."""

ROUTES = ()
