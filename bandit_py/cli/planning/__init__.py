"""The commands that `factory --help` lists under "Plan and ask"."""
