"""The actions behind the commands that `factory --help` lists under "Every day"."""
