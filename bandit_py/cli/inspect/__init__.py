"""The commands that `factory --help` lists under "See what happened"."""
