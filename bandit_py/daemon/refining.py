"""The refiner's chores: a pass when the board has drained, and the end of a trial."""

import os

from bandit_py.core import events as e
from bandit_py.core.errors import RefusedError
from bandit_py.core.program import factory_argv
from bandit_py.core.text import one_line
from bandit_py.core.trials import verdicts
from bandit_py.daemon.chores import Duty
from bandit_py.daemon.shared_files import take_in_texts
from bandit_py.store.store import Store
from bandit_py.system import process
from bandit_py.system.git import Git


def run_pass(duty: Duty) -> None:
    """As the command itself, since a pass may run an eval, which has daemons of its own."""
    with duty.store.locked() as state:
        seen = state.refinery.seen
    duty.store.warn(
        "A failure keeps recurring, so the refiner looks for a remedy, and a drain waits for it. "
        'To go without, set "refine": "off" in config.json.'
    )
    argv = factory_argv("refine")
    command, errors = process.Command(argv, duty.site.project.root, os.environ), list[bytes]()
    process.run(command, duty.leash, lambda _: None, errors.append, lambda _: False)
    with duty.store.locked() as state:
        if state.refinery.seen == seen and state.refinery.recurring():
            cause = b"".join(errors).decode(errors="replace")
            raise RefusedError(one_line(cause, 400) or "It ended with no result.")


def end_trials(duty: Duty) -> None:
    with duty.store.locked() as state:
        sync_files(duty.store)
        record(duty.store, *(e.RefinerRuled(edit=edit, by="factory") for edit in verdicts(state)))


def record(store: Store, *events: e.RefinerEvent) -> None:
    """Under the lock. The events decide; the files follow, now or at the next look."""
    store.append(*events)
    sync_files(store)


def sync_files(store: Store) -> None:
    take_in_texts(store, Git(store.project.root))
