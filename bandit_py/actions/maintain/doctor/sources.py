"""The doctor's check of the sources. It adds no card."""

import time
from collections.abc import Iterator

from bandit_py.actions.factory import Factory
from bandit_py.actions.maintain.doctor.findings import Finding, Result
from bandit_py.actions.maintain.doctor.issues import try_issues
from bandit_py.core.config.sources import IssuesSource, RedTargetSource, Source
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import FaultError
from bandit_py.core.sources.describe import outlook_of
from bandit_py.daemon.jobs.sources.adding import target_of
from bandit_py.store.locks import daemon_runs
from bandit_py.system.git.remote import Remotes
from bandit_py.system.process.runner import new_cancel_token


def check_sources(factory: Factory) -> Iterator[Finding]:
    """Try each source, and yield a finding for each. One's trouble hides no other."""
    for source in factory.store.state.settings.sources:
        try:
            yield Finding("source", *_check_source(factory, source))
        except (FactoryError, FaultError, OSError) as error:
            fix = "Fix that, or take the source out of config.json."
            yield Finding("source", "fail", f"{source.name}: {error}", fix)


def _check_source(factory: Factory, source: Source) -> Result:
    """Check that the source has a target and what its kind needs, and say when it next looks."""
    target = target_of(factory.git, source)
    if not factory.git.tip(target):
        detail = f"{source.name}: there is no branch '{target}' to land on."
        return "fail", detail, "Set its `onto` to one from `git branch`."
    if isinstance(source, RedTargetSource) and (trouble := _red_trouble(factory, source, target)):
        return trouble
    with factory.store.locked() as state:
        outlook = outlook_of(state, source, time.time(), daemon_runs(factory.project))
    detail = f"{source.name} {outlook.text}; its cards land on {target}"
    if isinstance(source, IssuesSource):
        detail += f"; {try_issues(factory, source)}"
    return "ok", detail, None


def _red_trouble(factory: Factory, source: RedTargetSource, target: str) -> Result | None:
    """Return what keeps a `red-target` source from knowing whether its target is red, if any."""
    state = factory.store.state
    if not any(check.required for check in state.settings.checks):
        detail = f"{source.name}: the project has no checks that could be red."
        return "warn", detail, 'Add a required one to "checks" in config.json.'
    if state.settings.land == "pr":
        remote = Remotes.of(factory.git, state.settings, new_cancel_token()).upstream
        if not remote.fetch(target):
            detail = f"{source.name}: {remote.name} has no branch '{target}'."
            return "fail", detail, "Push it, or set the source's `onto`."
    last = state.sources[source.name].tested
    if last and last.problem:
        detail = f"{source.name}: at its last look, {last.problem}."
        return "warn", detail, "Mend that. It looks again at the next `factory start`."
    return None
