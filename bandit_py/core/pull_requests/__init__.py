"""The rules for cards that land through a pull request."""
