"""The actions behind the commands that `factory --help` lists under "Steer the work"."""
