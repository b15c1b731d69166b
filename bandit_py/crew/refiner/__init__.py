"""Builds the refiner's input, and reads its proposals."""
