"""Gives a step the bench that its checks run on."""

from collections.abc import Mapping

from bandit_py.core.faults import FaultError
from bandit_py.daemon.assignment import Assignment
from bandit_py.gate.bench import Bench
from bandit_py.gate.cache import Cache
from bandit_py.store.blobs import Blobs


def bench_for(job: Assignment, hidden_files: Mapping[str, bytes]) -> Bench:
    site, cache = job.site, Cache(job.site.project.vault / "checks")
    return Bench(
        site.pool, job.settings, job.sandbox, job.leash, site.blobs.put_text, cache, hidden_files
    )


def stored(blobs: Blobs, name: str) -> bytes:
    if (content := blobs.get(name)) is None:
        raise FaultError("card", "The stored copy of a hidden check is gone. Add the card again.")
    return content
