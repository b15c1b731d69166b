"""The rules of the sources, which add cards by themselves."""
