"""Evals: tasks that go through the real loop, in throwaway clones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bandit_py.actions.factory import Factory


@dataclass(frozen=True)
class Comparison:
    is_worse: bool  # Beyond the noise.
    summary: str


def has_tasks(factory: Factory) -> bool:
    return any((factory.project.home / "evals" / "tasks").glob("*/task.json"))


def compare_edit(
    factory: Factory,
    files: Mapping[str, bytes | None],
    budget_usd: float,
    say: Callable[[str], None],
) -> Comparison:
    """Runs the tasks as things are, and with `files` (None deletes) laid over `.bandit/`."""
    raise NotImplementedError
