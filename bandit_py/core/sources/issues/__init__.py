"""The rules of the source that makes cards of labelled GitHub issues."""
