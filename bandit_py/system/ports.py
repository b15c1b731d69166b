"""Finds TCP ports for the servers that checks and graders start."""

import socket


def free_port() -> int:
    """Return a TCP port on 127.0.0.1 that nothing uses at this moment. It is not reserved."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
        return port
