"""Adds a source's card, once for each trigger and within the source's daily limit."""

import time
from collections.abc import Sequence

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.spec import Spec, Trigger
from bandit_py.core.config.sources import Source
from bandit_py.daemon.file_edits import checked_out_branch, create_card, require_target
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.system.git.repository import Git


def add_card(
    job_context: JobContext,
    source: Source,
    key: str,
    origin: str,
    fields: dict[str, object],
    along: Sequence[e.Event] = (),
) -> Card | None:
    """Add a card with these fields for the trigger `key`. Return None if none may be added now.

    `origin` tells people where it came from. The events `along` are appended in the same write.
    """
    git = job_context.services.git
    trigger = Trigger(kind=source.kind, source=source.name, key=key, text=origin)
    options = {"review": source.review, "once": source.once, "attempts": source.attempts}
    given = {"onto": target_of(git, source), "trigger": trigger, **options, **fields}
    spec = Spec.read(given, f"The source {source.name}")
    require_target(spec, git.branches(), f"The source {source.name}")
    with job_context.store.transaction() as transaction:
        known = transaction.state.sources[source.name]
        if known.since is None or key in known.cards or known.full_until(source, time.time()):
            return None
        if spec.issue and transaction.state.issues.card_for(spec.issue):
            return None
        return create_card(transaction, git, spec, along=along)


def target_of(git: Git, source: Source) -> str:
    """Return the branch that the source's cards land on.

    What the user happens to have checked out at night counts only if no main branch is known.
    """
    if source.onto:
        return source.onto
    remote_head = git.ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD") or ""
    usual = (remote_head.removeprefix("origin/"), "main", "master")
    return next((name for name in usual if name and git.tip(name)), None) or checked_out_branch(git)
