"""Documents that a role writes and the factory validates, as roles/_pipelines/ lays them out."""
