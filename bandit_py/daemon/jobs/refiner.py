"""The refiner's jobs: a pass when the board has drained, and the end of a trial."""

import os

from bandit_py.core import events as e
from bandit_py.core.errors import RefusedError
from bandit_py.core.refiner.trials import finished_trials
from bandit_py.core.self_command import factory_argv
from bandit_py.core.text import one_line
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.daemon.shared_files import record_texts
from bandit_py.store.store import Transaction
from bandit_py.system.git.repository import Git
from bandit_py.system.process import runner


def run_pass(job_context: JobContext) -> None:
    """Run `factory refine`, and raise if it records no pass.

    It is a process of its own, since a pass may run an eval, which has daemons of its own.
    """
    with job_context.store.locked() as state:
        seen = state.refiner.seen
    job_context.store.warn(
        "Several cards failed alike or got your feedback, so the refiner looks for a lesson, and a "
        'drain waits for it. To go without, set "refine": "off" in config.json.'
    )
    argv = factory_argv("refine")
    command = runner.Command(argv, job_context.services.project.root, os.environ)
    errors: list[bytes] = []
    runner.run(command, job_context.cancel_token, lambda _: None, errors.append, lambda _: False)
    with job_context.store.locked() as state:
        if state.refiner.seen == seen and state.refiner.recurring():
            cause = b"".join(errors).decode(errors="replace")
            raise RefusedError(one_line(cause, 400) or "It ended with no result.")


def end_trials(job_context: JobContext) -> None:
    """Record the verdict on each of the refiner's edits whose trial is over."""
    with job_context.store.transaction() as transaction:
        _sync_files(transaction)
        record_refiner_events(
            transaction,
            *(
                e.RefinerRuled(edit=edit, by="factory")
                for edit in finished_trials(transaction.state)
            ),
        )


def record_refiner_events(transaction: Transaction, *events: e.RefinerEvent) -> None:
    """Append the refiner's events. The files that they change follow, now or at the next poll."""
    transaction.append(*events)
    _sync_files(transaction)


def _sync_files(transaction: Transaction) -> None:
    """Record new versions of the plan and the serfs' files."""
    record_texts(transaction, Git(transaction.store.project.root))
