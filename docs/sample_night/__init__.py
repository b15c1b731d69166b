"""A night's work on a small shop, for the pictures in the docs.

The daemon, git and the gate are real. The agent is a script, and what it says it spent is made up.
"""
