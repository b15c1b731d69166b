"""What keeps checks that run side by side apart: locks, slots and ports.

They are file locks in the user's cache, so they hold across processes and die with their holder.
"""

import hashlib
import itertools
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from bandit_py.core.events.faults import FaultError
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.workspace.pool import cache_folder

POLL_SECONDS = 0.05
PORT_CLASSES = 1021  # Bounds the number of lock files.


@contextmanager
def claim(lock: str | None, cancel_token: CancelToken) -> Iterator[dict[str, str]]:
    """Wait for the lock, then give the variables that name this check's own slot and port."""
    with ExitStack() as held:
        name = lock and f"lock-{hashlib.sha256(ascii(lock).encode()).hexdigest()[:16]}"
        while name and not _take(name, held):
            if cancel_token.stop.wait(POLL_SECONDS):
                raise FaultError("stopped", "the step was stopped")
        slot = next(number for number in itertools.count(1) if _take(f"slot-{number}", held))
        yield {"FACTORY_SLOT": str(slot), "FACTORY_PORT": str(_free_port(held))}


def _free_port(held: ExitStack) -> int:
    """A port stays free until its service binds it, so it needs a claim too."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port: int = probe.getsockname()[1]
        if _take(f"port-{port % PORT_CLASSES}", held):
            return port


def _take(name: str, held: ExitStack) -> bool:
    import filelock

    folder = cache_folder() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    file = (folder / name).open("ab", buffering=0)
    if not filelock.lock_descriptor(file.fileno(), blocking=False):
        file.close()
        return False
    held.enter_context(file)
    return True
