"""What a gate is asked: plain data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from bandit_py.core.config.settings import Settings
from bandit_py.gate.guard.guarded_files import globs
from bandit_py.gate.run.check import Check


@dataclass(frozen=True)
class GateRequest:
    base: str
    commit: str
    checks: tuple[Check, ...]
    only_if_changed: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # By check name.
    guard: tuple[str, ...] = ()
    unguard: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    waive_guard: bool = False  # A person will see, or has seen, any edits that the green needs.
    may_be_empty: bool = False
    weigh: bool = True  # False for a stack, whose evidence the card's own gate has settled.
    target: str | None = None  # The name of the branch that the change is for.

    def due(self, changed: list[str]) -> list[Check]:
        return [
            check
            for check in self.checks
            if check.owner != "project"
            or not changed
            or not (paths := self.only_if_changed.get(check.name))
            or any(map(globs(*paths).match_file, changed))
        ]


def project_request(
    settings: Settings, base: str, commit: str, own: Iterable[Check], landing: bool
) -> GateRequest:
    """`own` checks first, then the project's."""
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
        checks=(*(_like_its_twin(check, settings) for check in own), *checks),
        only_if_changed={check.name: check.paths for check in settings.checks},
        guard=settings.guard,
        unguard=settings.allow,
    )


def _like_its_twin(check: Check, settings: Settings) -> Check:
    """The same command writes the same reports and has the same needs, whoever names it."""
    twin = next((other for other in settings.checks if other.command == check.command), None)
    if twin is None:
        return check
    return replace(
        check,
        timeout_seconds=twin.timeout_seconds or check.timeout_seconds,
        reports=tuple(dict.fromkeys(twin.reports + check.reports)),
        lock=twin.lock,
        service=twin.service,
    )
