"""Builds the runner for a step's checks, and reads the stored hidden checks."""

from collections.abc import Mapping

from bandit_py.core.events.faults import FaultError
from bandit_py.gate.run.cache import CheckCache
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.steps.context import StepContext
from bandit_py.store.blobs import Blobs


def check_runner_for(context: StepContext, hidden_files: Mapping[str, bytes]) -> CheckRunner:
    """Return a runner for the step's checks.

    `hidden_files` holds the hidden checks' files by path.
    """
    services = context.services
    cache = CheckCache(services.project.check_cache)
    return CheckRunner(
        services.pool,
        context.settings,
        context.sandbox,
        context.cancel_token,
        services.blobs.put_text,
        cache,
        hidden_files,
        gate_number=context.card.gates + 1,
    )


def read_hidden_blob(blobs: Blobs, name: str) -> bytes:
    """Return a hidden check's stored command or file, or raise a card fault if it is gone."""
    if (content := blobs.get(name)) is None:
        raise FaultError("card", "The stored copy of a hidden check is gone. Add the card again.")
    return content
