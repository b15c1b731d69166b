"""The pages, one to a file. Each lists its addresses in `ROUTES`."""
