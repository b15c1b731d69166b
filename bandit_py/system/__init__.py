"""Child processes, git and workspaces."""
