"""The steps of a card. Each takes plain data and returns one event, here or on a worker."""
