"""The commands that `factory --help` lists under "Steer the work"."""
