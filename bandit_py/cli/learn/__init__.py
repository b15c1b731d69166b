"""The commands that `factory --help` lists under "Learn what pays"."""
