"""Keeps checks that run side by side apart, with locks, slots and ports.

These are file locks in the user's cache, so they hold across processes and end with their holder.
"""

import hashlib
import itertools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from bandit_py.core.events.faults import FaultError
from bandit_py.system.activity import doing
from bandit_py.system.ports import free_port
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.workspace.pool import cache_folder

POLL_SECONDS = 0.05
PORT_CLASSES = 1021  # Bounds the number of lock files.


@contextmanager
def reserve_resources(lock: str | None, cancel_token: CancelToken) -> Iterator[dict[str, str]]:
    """Hold the named lock, a slot and a port, and yield the variables that give the last two."""
    with ExitStack() as held:
        if lock:
            name = f"lock-{hashlib.sha256(ascii(lock).encode()).hexdigest()[:16]}"
            text = f"waiting for the lock '{lock}'"
            with doing("lock", text, text):
                while not _try_lock(name, held):
                    if cancel_token.stop.wait(POLL_SECONDS):
                        raise FaultError("stopped", "the step was stopped")
        slot = next(number for number in itertools.count(1) if _try_lock(f"slot-{number}", held))
        yield {"FACTORY_SLOT": str(slot), "FACTORY_PORT": str(_reserve_port(held))}


def _reserve_port(held: ExitStack) -> int:
    """Return a free port and lock it, since it looks free to others until its service binds it."""
    while True:
        port = free_port()
        if _try_lock(f"port-{port % PORT_CLASSES}", held):
            return port


def _try_lock(name: str, held: ExitStack) -> bool:
    """Take the named lock until `held` closes, without waiting. Tell whether that worked."""
    import filelock

    folder = cache_folder() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    file = (folder / name).open("ab", buffering=0)
    if not filelock.lock_descriptor(file.fileno(), blocking=False):
        file.close()
        return False
    held.enter_context(file)
    return True
