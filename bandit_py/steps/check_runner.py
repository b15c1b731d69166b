"""Gives a step the bench that its checks run on."""

from collections.abc import Mapping

from bandit_py.core.events.faults import FaultError
from bandit_py.gate.run.cache import CheckCache
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.steps.context import StepContext
from bandit_py.store.blobs import Blobs


def check_runner_for(context: StepContext, hidden_files: Mapping[str, bytes]) -> CheckRunner:
    services, cache = context.services, CheckCache(context.services.project.vault / "checks")
    return CheckRunner(
        services.pool,
        context.settings,
        context.sandbox,
        context.cancel_token,
        services.blobs.put_text,
        cache,
        hidden_files,
    )


def read_hidden_blob(blobs: Blobs, name: str) -> bytes:
    if (content := blobs.get(name)) is None:
        raise FaultError("card", "The stored copy of a hidden check is gone. Add the card again.")
    return content
