"""The actions behind the commands that `factory --help` lists under "Learn what pays"."""
