"""Runs the tests of one attempt on the code of another, and merges tests between attempts."""
