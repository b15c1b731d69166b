"""Saves eval runs in `.bandit/evals/runs/NUMBER/`, after every trial, and reads them back."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from bandit_py.actions.learn.evals.shared_venv import shared_folder
from bandit_py.actions.learn.evals.tasks import evals_folder
from bandit_py.actions.learn.evals.variants import Variant
from bandit_py.core.errors import FactoryError
from bandit_py.core.record import STORED, Record
from bandit_py.learning.evals.trial_result import Slot, Trial
from bandit_py.store import backup_links
from bandit_py.store.files import read_file, write_file
from bandit_py.store.locks import sole_lock
from bandit_py.store.paths import ProjectPaths
from bandit_py.system import disk
from bandit_py.system.process.runner import new_token

Role = Literal["actor", "grader"]


class Plan(Record):
    """Which tasks and variants a run compares, and how many times."""

    role: Role  # Who is under test.
    bases: dict[str, str]  # By task.
    patches: dict[str, list[str]]  # By task, for a run that tests the grader.
    variants: list[Variant]
    runs: int

    @property
    def slots(self) -> list[Slot]:
        """Return every trial to run. The variants take turns, so a run cut short is still fair."""
        return [
            Slot(task=task, variant=variant, repeat=repeat, patch=patch)
            for repeat, task in product(range(1, self.runs + 1), self.bases)
            for patch in self.patches.get(task) or (None,)
            for variant in range(len(self.variants))
        ]


class EvalRun(BaseModel):
    """A plan, with its budget and the trials that are finished."""

    number: int
    token: str = Field(default_factory=new_token, pattern="^[0-9a-f]+$")  # It names a folder.
    started: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    budget_usd: float = 0
    underway_usd: float = 0  # Of the trial that is not finished.
    lost_usd: float = 0  # Of trials whose clone was deleted halfway.
    trials: list[Trial] = Field(default_factory=list)
    plan: Plan

    @property
    def settled_usd(self) -> float:
        """Return what the trials that have ended cost."""
        return round(self.lost_usd + sum(trial.cost_usd or 0 for trial in self.trials), 9)

    @property
    def spent_usd(self) -> float:
        """Return what the run has cost so far, with the trial that is under way."""
        return round(self.settled_usd + self.underway_usd, 9)

    @property
    def waiting(self) -> list[Slot]:
        """Return the trials that are not finished yet."""
        return self.plan.slots[len(self.trials) :]

    def trials_of(self, variant: int) -> list[Trial]:
        """Return the finished trials of the variant with this index."""
        return [trial for trial in self.trials if trial.slot.variant == variant]


def run_folder(project: ProjectPaths, number: int) -> Path:
    """Return the folder that holds a run's results."""
    return evals_folder(project) / "runs" / str(number)


def run_numbers(project: ProjectPaths) -> list[int]:
    """Return the numbers of the saved runs, in order."""
    names = (path.parent.name for path in evals_folder(project).glob("runs/*/run.json"))
    return sorted(int(name) for name in names if name.isdecimal())


def read_run(project: ProjectPaths, number: int | None) -> EvalRun:
    """Return the saved run with this number, or the latest for None."""
    numbers = run_numbers(project)
    if not numbers:
        raise FactoryError("No eval has run yet. Try: factory eval --from-history 10 --budget 5")
    path = run_folder(project, numbers[-1] if number is None else number) / "run.json"
    if (content := read_file(path)) is None:
        raise FactoryError(f"There is no run {number}. See: factory eval list")
    try:
        return EvalRun.model_validate_json(content, context=STORED)
    except ValidationError as error:
        raise FactoryError(
            f"{path} is damaged: {error.errors()[0]['msg']}. Move it away."
        ) from None


def all_runs(project: ProjectPaths) -> list[EvalRun]:
    """Return every saved run, oldest first."""
    return [read_run(project, number) for number in run_numbers(project)]


def run_for(project: ProjectPaths, plan: Plan, fresh: bool) -> EvalRun:
    """Return an unfinished run of this very plan, unless `fresh` is set, or else a new run."""
    runs = all_runs(project)
    for run in reversed(runs):
        if not fresh and run.plan == plan and run.waiting:
            return run
    return EvalRun(number=runs[-1].number + 1 if runs else 1, plan=plan)


def save_run(project: ProjectPaths, run: EvalRun) -> None:
    """Write the run to its folder, where `git clean` cannot lose it."""
    content = run.model_dump_json(indent=2).encode()
    path = run_folder(project, run.number) / "run.json"
    write_file(path, content, durable=True)
    backup_links.protect(project, path)


@contextmanager
def eval_lock(project: ProjectPaths) -> Iterator[None]:
    """Keep other evals out of this project for the block, and delete the shared .venv after it."""
    with sole_lock(project, "eval", "Another eval runs in this project. Wait for it to end."):
        backup_links.protect_tree(project, evals_folder(project))
        try:
            yield
        finally:
            disk.remove(shared_folder(project.root))
