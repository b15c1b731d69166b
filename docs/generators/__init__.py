"""Each module makes reference pages from the code."""
