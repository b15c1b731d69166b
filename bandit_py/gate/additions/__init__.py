"""Reads from the syntax tree whether an edit to a test file can change how other tests run."""
