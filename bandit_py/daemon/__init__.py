"""The daemon: its loop, its background jobs, and its recovery after a crash."""
