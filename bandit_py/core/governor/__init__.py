"""What the log says of each agent in the pool."""
