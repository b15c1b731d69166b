"""Reads and writes eval tasks: folders with `task.json`, `hidden/`, `right/` and `wrong/`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from bandit_py.actions.factory import Factory
from bandit_py.core.cards.spec import NonEmptyText, Spec
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.record import MAX_JSON_BYTES, Form, read_json_object
from bandit_py.learning.evals.expectations import Expectation
from bandit_py.store import backup_links
from bandit_py.store.files import read_file, write_file
from bandit_py.store.paths import ProjectPaths
from bandit_py.system import disk

TASK_FILE = "task.json"
MAX_FILE_BYTES = 10_000_000
MAX_HIDDEN_FILES = 2_000


class EvalTask(Form):
    """The content of a `task.json`."""

    title: NonEmptyText
    body: str = ""
    accept: tuple[NonEmptyText, ...] = ()
    checks: tuple[NonEmptyText, ...] = ()
    holdouts: tuple[NonEmptyText, ...] = ()
    allow: tuple[NonEmptyText, ...] = ()
    base: NonEmptyText = "HEAD"
    expect: tuple[Expectation, ...] = ()
    consult: Literal["auto", "needed", "always", "never"] | None = None
    approval: tuple[Literal["plan", "land"], ...] = ()  # The eval gives it, as a person would.
    without_checks: tuple[NonEmptyText, ...] = ()  # Project checks that do not fit this base.
    without_setup: bool = False
    shared_setup: bool = False
    commit: str | None = None  # The one that it was made from.

    def spec(self, onto: str, source: str) -> Spec:
        """Return the task as a card for the branch `onto`. Errors name `source`."""
        card = self.model_dump(include={"title", "body", "accept", "checks", "allow"})
        return Spec.read({**card, "onto": onto}, source)


def evals_folder(project: ProjectPaths) -> Path:
    """Return the folder that holds the project's eval tasks and runs."""
    return project.home / "evals"


def tasks_folder(project: ProjectPaths) -> Path:
    """Return the folder that holds one folder for each task."""
    return evals_folder(project) / "tasks"


def has_tasks(project: ProjectPaths) -> bool:
    """Tell whether the project has any eval task."""
    return any(tasks_folder(project).glob(f"[!.]*/{TASK_FILE}"))


def task_names(project: ProjectPaths) -> list[str]:
    """Return the names of the project's tasks, sorted."""
    return sorted(path.name for path in tasks_folder(project).glob("[!.]*") if path.is_dir())


def choose_tasks(project: ProjectPaths, wanted: Sequence[str]) -> list[str]:
    """Return the wanted tasks' names, or all if none is named. Raise for an unknown one."""
    names = task_names(project)
    if not names:
        raise FactoryError(
            f"There are no tasks in {tasks_folder(project)}. Make some with "
            f"`factory eval --from-history 10`, or write NAME/{TASK_FILE} there."
        )
    if stray := next((name for name in wanted if name not in names), None):
        raise FactoryError(f"There is no task '{stray}'. {suggest(stray, names)}")
    return list(dict.fromkeys(wanted)) or names


def read_task(project: ProjectPaths, name: str) -> EvalTask:
    """Return the task with this name, or raise if it is missing or gives nothing to judge by."""
    path = tasks_folder(project) / name / TASK_FILE
    if (content := read_file(path, MAX_JSON_BYTES)) is None:
        raise FactoryError(f"{path} is missing. Write it, or move its folder away.")
    task = EvalTask.read(read_json_object(content, str(path)), str(path))
    task.spec("main", str(path))
    if not (task.checks or task.holdouts or task.expect or known_patches(project, name)):
        raise FactoryError(f"{path} gives nothing to judge by. Add checks, holdouts or expect.")
    if not task.holdouts and (path.parent / "hidden").is_dir():
        raise FactoryError(f"{path}: no command would run the files in hidden/. Add `holdouts`.")
    return task


def base_of(factory: Factory, name: str) -> str:
    """Return the commit that a task starts from, or raise if git does not have it."""
    base = read_task(factory.project, name).base
    if commit := factory.git.resolve(base):
        return commit
    raise FactoryError(
        f"The task {name} starts from '{base}', which git does not have. Fix `base`."
    )


def hidden_files(project: ProjectPaths, name: str) -> dict[str, bytes]:
    """Return the content of each file in a task's `hidden/`, by its path there."""
    folder = tasks_folder(project) / name / "hidden"
    files = filter(Path.is_file, sorted(folder.rglob("*")))
    paths = [path for path in files if {"__pycache__", ".DS_Store"}.isdisjoint(path.parts)]
    if len(paths) > MAX_HIDDEN_FILES:
        raise FactoryError(
            f"{folder} holds {len(paths):,} files, over {MAX_HIDDEN_FILES:,}. Keep fewer."
        )
    return {str(p.relative_to(folder)): read_file(p, MAX_FILE_BYTES) or b"" for p in paths}


def known_patches(project: ProjectPaths, name: str) -> list[str]:
    """Return the paths of a task's right and wrong patches, within its folder."""
    folder = tasks_folder(project) / name
    paths = (path for kind in ("right", "wrong") for path in folder.glob(f"{kind}/[!.]*"))
    return sorted(str(path.relative_to(folder)) for path in paths if path.is_file())


def write_task(
    project: ProjectPaths, name: str, task: EvalTask, files: Mapping[str, bytes]
) -> None:
    """Write a task's folder, whole or not at all."""
    draft = tasks_folder(project) / ".draft"
    disk.remove(draft)
    text = json.dumps(task.model_dump(exclude_defaults=True), indent=2, ensure_ascii=False)
    for path, content in {**files, TASK_FILE: f"{text}\n".encode()}.items():
        write_file(draft / path, content)
    backup_links.protect_tree(project, draft.rename(draft.with_name(name)))
