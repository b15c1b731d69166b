"""Evals: tasks that go through the real loop, in throwaway clones."""
