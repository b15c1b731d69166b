"""Reads and validates the documents that roles write, as roles/_pipelines/ lays them out."""
