"""The actions behind the commands that `factory --help` lists under "See what happened"."""
