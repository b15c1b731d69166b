"""The actions behind the commands that `factory --help` lists under "Agents and machines"."""
