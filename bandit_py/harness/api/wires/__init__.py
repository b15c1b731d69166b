"""The wire formats of model APIs."""
