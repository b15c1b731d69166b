"""Searches the repository's past for tasks, newest first."""

import time
from collections import Counter
from collections.abc import Callable, Iterator

from bandit_py.actions.factory import Factory
from bandit_py.actions.learn.evals.commands_for_tests import find_runners
from bandit_py.actions.learn.evals.shared_venv import NOTICES, find_shortcut, shortened
from bandit_py.actions.learn.evals.task_from_commit import (
    UnfitError,
    find_tests,
    make_task,
    split_commit,
)
from bandit_py.actions.learn.evals.tasks import EvalTask, read_task, task_names, write_task
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import count, one_line, slug
from bandit_py.daemon.errands import errand_services
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import new_cancel_token
from bandit_py.system.sandbox.bubblewrap import choose_sandbox

MAX_COMMITS = 5_000
# These bound the number of commits whose tests are run.
TRIES_PER_TASK = 10
LEAST_TRIES = 50
SEARCH_SECONDS = 3600
SHOWN_CHARACTERS = 1_200


def tasks_from_history(factory: Factory, wanted: int, say: Callable[[str], None]) -> list[str]:
    """Make up to `wanted` tasks from past commits, reusing earlier ones, and return their names."""
    project = factory.project
    git = factory.git
    with factory.session() as state:
        settings = state.settings
    made = {read_task(project, name).commit: name for name in task_names(project)}
    history = list(_history(git))
    runners = find_runners(git, settings)
    places = [place for place, (commit, _, _) in enumerate(history) if commit in made]
    searched = range(places[0], places[-1]) if places else range(0)
    names: list[str] = []
    reasons: Counter[str] = Counter()
    output = ""
    tries = max(TRIES_PER_TASK * wanted, LEAST_TRIES)
    deadline = time.monotonic() + SEARCH_SECONDS
    cancel_token = new_cancel_token()
    sandbox = choose_sandbox(git, settings)
    is_test = find_tests(git, runners)
    shortcut = None
    has_looked = False
    with errand_services(factory.store, git, cancel_token.id) as services:
        for place, (commit, parent, message) in enumerate(history):
            if len(names) == wanted:
                break
            if commit in made:
                names.append(made[commit])
                continue
            if place in searched:
                continue
            if not tries or time.monotonic() > deadline:
                reasons["the search had reached its limit"] = len(history) - place
                break
            check_runner = CheckRunner(services.pool, settings, sandbox, cancel_token, lambda _: "")
            subject = None
            if not has_looked and (shortcut := find_shortcut(check_runner)):
                say(NOTICES[shortcut])
                settings = shortened(git, settings, shortcut)
                check_runner.settings = settings
                runners = find_runners(git, settings)
            has_looked = True
            try:
                candidate = split_commit(git, is_test, commit, parent, message)
                if not runners:
                    raise UnfitError(
                        "no command to run tests is known (set `checks` in config.json)"
                    )
                tries -= 1
                subject = one_line(candidate.message.partition("\n")[0], 60)
                task, files = make_task(check_runner, runners, candidate)
                name = f"{commit[:8]}-{slug(subject)}"
                if shortcut:
                    task = EvalTask.read(dict(task) | {shortcut: True}, name)
                write_task(project, name, task, files)
                names.append(name)
                outcome = f"task {len(names)} of {wanted}"
            except UnfitError as error:
                outcome = str(error)
                reasons[outcome] += 1
                output = output or error.output
            if subject:
                say(f"{commit[:8]} {subject}: {outcome}")
    if len(names) == wanted:
        return names
    account = _describe_unfit_commits(git, reasons, factory.store.secrets.redact(output))
    if not names:
        raise FactoryError(
            "No commit makes a task. That takes one which changes code and tests, with those "
            f"tests red on its parent and green on itself.\n{account}\n"
            "You can also write tasks by hand, in .bandit/evals/tasks/NAME/task.json."
        )
    say(f"The history gives {count(len(names), 'task')}, not {wanted}.\n{account}")
    return names


def _history(git: Git) -> Iterator[tuple[str, str, str]]:
    """Yield each commit of HEAD that has one parent, with that parent and its message."""
    if git.resolve("HEAD"):
        options = ("--min-parents=1", "--max-parents=1", "--no-show-signature", "--encoding=UTF-8")
        log = git.attempt(
            "log", "-z", f"-{MAX_COMMITS}", "--format=%H %P %B", *options, "HEAD", "--"
        )
        for entry in log.stdout.decode(errors="replace").split("\0")[:-1]:
            commit, parent, message = entry.split(" ", 2)
            yield commit, parent, message


def _describe_unfit_commits(git: Git, reasons: Counter[str], output: str) -> str:
    """Return lines that count the commits which made no task, by reason."""
    lines = [f"  {count(number, 'commit')}: {reason}" for reason, number in reasons.most_common()]
    if git.run("rev-parse", "--is-shallow-repository") == "true":
        lines.append("  This clone is shallow. Get the rest: git fetch --unshallow")
    if output:
        lines.append(f"The newest of those failures ended:\n{output.strip()[-SHOWN_CHARACTERS:]}")
    return "\n".join(lines) or "  There is no other commit with one parent."
