"""`factory migrate`: imports the folders of wisbech/serf and wisbech/bandit."""
