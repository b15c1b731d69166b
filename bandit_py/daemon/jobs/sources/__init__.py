"""The jobs by which sources add cards."""
