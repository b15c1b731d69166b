"""The governor's evidence: how well, and at what cost, each agent in the pool has worked."""
