"""The commands that `factory --help` lists under "Every day"."""
