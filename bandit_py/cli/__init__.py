"""The command line: parses arguments, calls an action, prints the result."""
