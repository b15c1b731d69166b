"""The doctor's check of the sources. It adds no card."""

import time
from collections.abc import Iterator

from bandit_py.actions.factory import Factory
from bandit_py.actions.maintain.doctor.findings import Finding, Result
from bandit_py.core.config.sources import RedTargetSource, Source
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import FaultError
from bandit_py.core.sources.describe import outlook_of
from bandit_py.daemon.jobs.sources.adding import target_of
from bandit_py.store.locks import daemon_runs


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
    if isinstance(source, RedTargetSource) and not factory.store.state.settings.checks:
        detail = f"{source.name}: the project has no checks that could be red."
        return "warn", detail, 'Add "checks" to config.json.'
    with factory.store.locked() as state:
        outlook = outlook_of(state, source, time.time(), daemon_runs(factory.project))
    return "ok", f"{source.name} {outlook.text}; its cards land on {target}", None
