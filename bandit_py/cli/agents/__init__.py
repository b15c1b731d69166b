"""The commands that `factory --help` lists under "Agents and machines"."""
