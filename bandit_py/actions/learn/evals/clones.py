"""Builds a trial's factory: a repository that ends at the task's base, with one card."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bandit_py.actions.everyday.init import initialise
from bandit_py.actions.factory import Factory
from bandit_py.actions.learn.evals import tasks
from bandit_py.actions.learn.evals.saved_runs import Plan
from bandit_py.actions.learn.evals.shared_venv import Shortcut, shortened
from bandit_py.core.cards.spec import GivenFile, Spec
from bandit_py.core.config.profile import Profile
from bandit_py.core.config.settings import Settings
from bandit_py.daemon.file_edits import create_card
from bandit_py.harness.profiles import read_profile
from bandit_py.learning.evals.trial_result import Slot
from bandit_py.store.config_files import CONFIG
from bandit_py.store.files import write_file
from bandit_py.system import disk
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.preparation import files_to_copy

BRANCH = "main"
TOOL_FOLDERS = (".venv", "venv", "node_modules")  # Checks and agents may run from them.
PATCHER = "eval-patcher"
_PATCHER_SCRIPT = (
    'if [ "$FACTORY_STEP" = work ]; then git apply --whitespace=nowarn "$0"; '
    'elif [ "$FACTORY_STEP" != strengthen ]; then echo "ROUTE: escalate"; fi'
)


def build_clone(factory: Factory, plan: Plan, slot: Slot, root: Path) -> None:
    """Make a repository at `root`, with the variant's factory and the task as its one card."""
    task = tasks.read_task(factory.project, slot.task)
    variant = plan.variants[slot.variant]
    _clone_at(factory.git, plan.bases[slot.task], root)
    if globs := variant.config.get("copy"):
        for name in files_to_copy(factory.git, globs):
            if not os.path.lexists(root / name):
                disk.place((factory.git.root / name).resolve(), root, name)
    home = root / ".bandit"
    disk.remove(home)
    profiles = list(_profiles(factory))
    config = _trial_config(
        factory.git, variant.config, task, list(_places_to_hide(factory, profiles))
    )
    spec = task.spec(BRANCH, slot.task)
    if slot.patch:
        disk.place(tasks.tasks_folder(factory.project) / slot.task / slot.patch, home, "work.patch")
        args = ("-c", _PATCHER_SCRIPT, str(home / "work.patch"))
        profiles.append(Profile(name=PATCHER, protocol="headless", command="sh", args=args))
        config |= _grading_settings(config)
        if not (spec.checks or config["checks"]):
            # Work with no check at all would go to a person, and never reach the grader.
            spec = spec.changed(slot.task, checks=("true",))
    files = variant.files | {CONFIG: json.dumps(config)}
    for number, profile in enumerate(profiles):
        files[f"harnesses/{number:04}.json"] = profile.model_dump_json(exclude_unset=True)
    for name, text in files.items():
        write_file(home / name, text.encode())
    clone, _ = initialise(root, factory.store.warn)
    with clone.transaction() as transaction:
        if not (slot.patch or variant.checks_after_landing):
            spec = with_hidden_checks(factory, clone, slot.task, spec)
        create_card(transaction, clone.git, spec)


def with_hidden_checks(factory: Factory, clone: Factory, name: str, spec: Spec) -> Spec:
    """Store the hidden checks of the task `name` in the clone, and return the spec with them."""
    blobs = clone.store.blobs
    commands = tasks.read_task(factory.project, name).holdouts
    hidden = tasks.hidden_files(factory.project, name).items()
    return spec.changed(
        name,
        holdouts=[blobs.put(command.encode()) for command in commands],
        holdout_files=[GivenFile(path=path, blob=blobs.put(data)) for path, data in hidden],
    )


def _clone_at(source: Git, base: str, root: Path) -> None:
    """Make a repository with only the history of `base`, and no trace of where it came from."""
    root.mkdir(parents=True)
    git = Git(root)
    form = source.run("rev-parse", "--show-object-format")
    git.run("init", "--template=", f"--initial-branch={BRANCH}", f"--object-format={form}")
    git.run("config", "core.logAllRefUpdates", "false")
    settings = ("-c", "protocol.version=2", "-c", "protocol.file.allow=always")
    options = ("--no-tags", "--no-write-fetch-head", "--update-shallow", "--no-recurse-submodules")
    git.run(*settings, "fetch", "--keep", *options, str(source.common_dir), base)
    git.run("update-ref", f"refs/heads/{BRANCH}", base)
    git.run("read-tree", "--reset", "-u", "HEAD")


def _trial_config(
    git: Git, carried: dict[str, Any], task: tasks.EvalTask, hidden: list[Path]
) -> dict[str, Any]:
    """Return the clone's config: the variant's settings, with what the task changes."""
    if task.without_setup or task.shared_setup:
        shortcut: Shortcut = "shared_setup" if task.shared_setup else "without_setup"
        short = shortened(git, Settings.read(carried, task.title), shortcut)
        carried = short.model_dump(mode="json", exclude_defaults=True)
    return carried | {
        "checks": [c for c in carried.get("checks", ()) if c["name"] not in task.without_checks],
        "consult": task.consult or carried.get("consult", "auto"),
        "approval": task.approval,
        "sandbox_hidden": [
            *carried.get("sandbox_hidden", ()),
            *(str(path).replace("$", "$$") for path in hidden),
        ],
        "commit_hooks": False,
        "refine": "off",
    }


def _grading_settings(config: dict[str, Any]) -> dict[str, Any]:
    """Return the settings for one round in which the grader is the only model."""
    others = dict.fromkeys(("actor", "critic", "master"), {"agent": PATCHER})  # noqa: RUF024
    alone = {"rounds": 1, "consult": "never", "approval": [], "examine": False, "reviewers": False}
    return alone | {
        "attempts": 1,
        "test_changes": "person",
        "roles": config.get("roles", {}) | others,
    }


def _profiles(factory: Factory) -> Iterator[Profile]:
    """Yield the project's profiles, with each relative command made absolute."""
    for profile in map(read_profile, sorted(factory.project.harnesses.glob("[!.]*.json"))):
        command = profile.command
        if profile.is_program and "/" in command and not command.startswith("~/"):
            yield Profile.model_validate(
                profile.model_dump(exclude_unset=True)
                | {"command": str(factory.project.root / command)}
            )
        else:
            yield profile


def _places_to_hide(factory: Factory, profiles: list[Profile]) -> Iterator[Path]:
    """Yield all that holds the later history or the tasks, less the programs that a trial runs."""
    git = factory.git
    root = git.root.resolve()
    words = (word for profile in profiles for word in (profile.command, *profile.args))
    spared = [root / name for name in TOOL_FOLDERS]
    spared += [Path(word) for word in words if word[:1] == "/" and disk.is_file(Path(word))]
    yield git.common_dir
    for line in git.fields("worktree", "list", "--porcelain", "-z"):
        if line.startswith("worktree "):
            tree = Path(line.removeprefix("worktree "))
            yield from _all_but(tree, [path for path in spared if path.exists()])


def _all_but(path: Path, spared: list[Path]) -> Iterator[Path]:
    """Yield the fewest paths that cover all under `path` except the `spared` ones."""
    if path in spared or path.is_symlink():
        return
    if any(other.is_relative_to(path) for other in spared):
        for entry in sorted(path.iterdir()):
            yield from _all_but(entry, spared)
    else:
        yield path
