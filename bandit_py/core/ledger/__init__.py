"""The ledger: what the readings of measures say of each lever."""
