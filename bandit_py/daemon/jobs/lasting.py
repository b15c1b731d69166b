"""Runs every lasting check of a target while the factory is idle, and finds what broke one."""

from collections.abc import Iterator

from bandit_py.core import events as e
from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.lasting import BrokenCheck
from bandit_py.core.lasting.checks import LastingCheck, in_force
from bandit_py.core.redaction import for_use
from bandit_py.core.secrets import MissingKeyError
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.gate.lasting import LastingRun
from bandit_py.steps.lasting.runs import LastingRuns, binding
from bandit_py.system.git.commits import printable_path
from bandit_py.system.git.repository import Git
from bandit_py.system.sandbox.bubblewrap import choose_sandbox


def check_target(job_context: JobContext) -> None:
    """Record which landed cards' checks are red on the tip of the job's target."""
    services = job_context.services
    target = job_context.subject
    with job_context.store.locked() as state:
        seen = state.seq
        known = {(each.card, each.name): each for each in state.lasting.broken.get(target, ())}
        settings = for_use(state.settings.without_hooks_and_temporal(), services.secrets)
        origins = state.hidden_origins()
    checks = in_force(state, target)  # It loads many cards, so not under the lock.
    sandbox = choose_sandbox(services.git, settings, origins)
    builder = LastingRuns(services, settings, sandbox, job_context.cancel_token, target)
    tip = services.git.tip(target)
    broken: list[BrokenCheck] = []
    if tip:  # Otherwise the branch is gone, and nothing is left to guard.
        for group in binding(services.git, checks, tip):
            if any(state.cards[check.card].holders.get(tip) == tip for check in group):
                continue  # Its card landed as this very commit, so its gate has just run it.
            try:
                run = builder.of(group[0])
            except (FaultError, MissingKeyError) as error:
                job_context.store.warn(f"A check of card {group[0].card} was not run. {error}")
                continue
            if run.is_red(tip):
                broken += _blame(services.git, run, group, tip, known)
    with job_context.store.transaction() as transaction:
        transaction.append(
            e.LastingChecked(branch=target, tip=tip or "", seen=seen, broken=tuple(broken))
        )


def _blame(
    git: Git,
    run: LastingRun,
    group: list[LastingCheck],
    tip: str,
    known: dict[tuple[int, str], BrokenCheck],
) -> Iterator[BrokenCheck]:
    """Yield each check of a red group with the commit that broke it. A `known` answer stands."""
    earlier = known.get(group[0].key)
    if earlier and (earlier.commit is None or git.is_ancestor(earlier.commit, tip)):
        commit = earlier.commit
    else:
        commit = _breaking_commit(git, run, group[-1].commit, tip)
    subject = None
    if commit:
        subject = printable_path(git.run("log", "-1", "--no-show-signature", "--format=%s", commit))
    for check in group:
        yield BrokenCheck(card=check.card, name=check.name, commit=commit, subject=subject)


def _breaking_commit(git: Git, run: LastingRun, landed: str, tip: str) -> str | None:
    """Return the commit of the target that turned the check red, or None if it is red on `landed`.

    A check that is red even there is true only once, or needs something that the machine lacks.
    """
    if landed == tip or run.is_red(landed):
        return None
    span = ("--ancestry-path", "--topo-order", "--reverse", f"{landed}..{tip}")
    descendants = git.run("rev-list", *span).split()
    on_target = set(git.run("rev-list", "--first-parent", f"{landed}..{tip}").split())
    return run.first_red([commit for commit in descendants if commit in on_target])
