"""The files that people write to configure a factory. An unknown key in one is an error."""
