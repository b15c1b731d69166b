"""`factory install`: sets up an editor to use the factory."""
