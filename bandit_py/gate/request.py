"""Describes what a gate is asked to check."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from bandit_py.core.config.settings import Settings
from bandit_py.core.secrets import Secrets
from bandit_py.gate.guard.guarded_files import compile_globs
from bandit_py.gate.run.check import Check


@dataclass(frozen=True)
class GateRequest:
    """The two commits that a gate compares, its checks, and what the change may edit."""

    base: str
    commit: str
    checks: tuple[Check, ...]
    only_if_changed: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # By check name.
    guard: tuple[str, ...] = ()  # Globs of files to guard besides the usual ones.
    unguard: tuple[str, ...] = ()  # Globs of files that are never guarded in this project.
    allow: tuple[str, ...] = ()  # Globs of guarded files that this card may edit.
    conflicts: tuple[str, ...] = ()  # Files that the actor was given with conflict markers.
    waive_guard: bool = False  # A person will see, or has seen, any edits that the green needs.
    may_be_empty: bool = False
    weigh: bool = True  # False for a stack, whose evidence the card's own gate has settled.
    target: str | None = None  # The name of the branch that the change is for.
    # For a card in a batch: where that branch stands, and the work of the card ahead of it.
    target_commit: str | None = None
    card_ahead: str | None = None
    finds_concerns: bool = True  # False for a document card and for a plain revert.
    max_probes: int = 0
    probe_seconds: float = 0
    # The values that no change may add. It also learns the secrets that the gate finds.
    secrets: Secrets = field(default_factory=lambda: Secrets(os.environ), compare=False)

    def checks_due(self, changed: list[str]) -> list[Check]:
        """Return the checks to run: all but the project's whose `paths` match no changed file."""
        return [check for check in self.checks if self._is_due(check, changed)]

    def _is_due(self, check: Check, changed: list[str]) -> bool:
        """Tell whether the check must run when these files have changed."""
        paths = self.only_if_changed.get(check.name)
        if check.owner != "project" or not changed or not paths:
            return True
        return any(map(compile_globs(*paths).match_file, changed))


def project_request(
    settings: Settings, base: str, commit: str, own: Iterable[Check], landing: bool
) -> GateRequest:
    """Build a request with the card's `own` checks first, and then the project's.

    Project checks that run only at landing are included if `landing` is true.
    """
    checks = [
        Check(
            name=check.name,
            command=check.command,
            owner="project",
            timeout_seconds=check.timeout_seconds or settings.check_seconds,
            required=check.required,
            reports=check.reports,
            lock=check.lock,
            service=check.service,
        )
        for check in settings.checks
        if landing or check.when == "round"
    ]
    return GateRequest(
        base=base,
        commit=commit,
        checks=(*(_with_project_options(check, settings) for check in own), *checks),
        only_if_changed={check.name: check.paths for check in settings.checks},
        guard=settings.guard,
        unguard=settings.allow,
        max_probes=settings.probes,
        probe_seconds=settings.probe_seconds,
    )


def _with_project_options(check: Check, settings: Settings) -> Check:
    """Give a check the options of the project's check with the same command, if any.

    The same command writes the same reports and has the same needs, whoever names it.
    """
    same = next((other for other in settings.checks if other.command == check.command), None)
    if same is None:
        return check
    return replace(
        check,
        timeout_seconds=same.timeout_seconds or check.timeout_seconds,
        reports=tuple(dict.fromkeys(same.reports + check.reports)),
        lock=same.lock,
        service=same.service,
    )
