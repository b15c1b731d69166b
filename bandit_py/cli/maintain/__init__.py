"""The commands that `factory --help` lists under "Set up and maintain"."""
