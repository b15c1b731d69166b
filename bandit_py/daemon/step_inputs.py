"""Gives a step the config, serfs, profiles and skills of its card's target branch."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from bandit_py.core import events as e
from bandit_py.core.config.serf import read_serf
from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import FaultError
from bandit_py.core.redaction import for_log
from bandit_py.daemon.shared_files import is_checkout_steady, shared_files
from bandit_py.steps.context import StepContext
from bandit_py.store import config_files, skills
from bandit_py.store.blobs import digest
from bandit_py.store.files import decode
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.shared_files import SharedFiles

FOLDERS = ("harnesses", "skills")


@dataclass(frozen=True)
class _ProjectOnTarget(ProjectPaths):
    """A project whose profiles and skills are read from a copy."""

    copy: Path

    @cached_property
    def harnesses(self) -> Path:
        """Return the folder of the copied harness profiles."""
        return self.copy / "harnesses"

    @cached_property
    def skills(self) -> Path:
        """Return the folder of the copied skills."""
        return self.copy / "skills"


@contextmanager
def on_target(context: StepContext) -> Iterator[StepContext]:
    """Yield the context with the shared files of its card's target, whatever is checked out."""
    project = context.services.project
    shared = shared_files(project, context.services.git, context.card.spec.onto)
    settings = _target_settings(context, shared)
    _require_target_rules(context, settings)
    settings = settings.with_factory_wide_keys_of(context.settings)
    context = _with_texts(replace(context, settings=settings), shared)
    names = [name for name in shared.names_not_on_disk() if name.partition("/")[0] in FOLDERS]
    if not (names and context.started.role):
        yield context
        return
    with TemporaryDirectory(prefix="target-", dir=project.private_dir) as folder:
        view = _ProjectOnTarget(project.root, project.git_dir, Path(folder))
        _copy_folders(shared, names, view.copy)
        yield replace(context, services=replace(context.services, project=view), skills=view.skills)


def _target_settings(context: StepContext, shared: SharedFiles) -> Settings:
    """Return the settings that the config on the card's target branch gives."""
    if config_files.CONFIG not in shared.on_target:
        return context.settings
    blobs = context.services.blobs
    content = shared.read(config_files.CONFIG)
    if content is None or not is_checkout_steady(shared, context.services.git):
        content = shared.committed(config_files.CONFIG) or b""
    if context.files.get(config_files.CONFIG) in (digest(content), digest(blobs.marked(content))):
        return context.settings
    local_blob = context.files.get(config_files.LOCAL_CONFIG)
    local = blobs.get(local_blob) if local_blob else None
    try:
        if local:
            local = blobs.restored(local)
        settings = config_files.read_settings(content, local)
    except FactoryError as error:
        if shared.is_on_disk(config_files.CONFIG):
            return context.settings  # It is being edited, and the last good version holds.
        raise FaultError("card", f"On the branch {context.card.spec.onto}, {error}") from None
    return for_log(settings, context.services.secrets)


def _require_target_rules(context: StepContext, target: Settings) -> None:
    """Raise a card fault if another branch's config would skip a rule of the card's target."""
    card = context.card
    step = context.started.step
    if step == "stack" and target.land != context.settings.land:
        raise _wait_for_other_targets(context, f'sets `land` to "{target.land}"')
    if (
        step == "stack"
        and "land" in target.approval
        and not (card.attempt.is_approved or card.is_plain_revert)
    ):
        raise FaultError(
            "card",
            f"The checks passed, and the config of {card.spec.onto} asks for your approval. "
            f"Run: factory approve {card.id}",
        )
    skips_plan = "plan" in target.approval and "plan" not in context.settings.approval
    is_unapproved = card.attempt.work_turn is None and not list(card.history(e.CardApproved))
    if step == "work" and skips_plan and is_unapproved and not card.is_plain_revert:
        raise _wait_for_other_targets(context, "asks for the approval of a plan")


def _wait_for_other_targets(context: StepContext, rule: str) -> FaultError:
    """Return the fault of a card whose target has a `rule` that the config in force lacks."""
    return FaultError(
        "card",
        f"The config of {context.card.spec.onto} {rule}, but the config in "
        "force is another branch's. "
        f"Once the cards for other branches have ended, run: factory retry {context.card.id}",
    )


def _with_texts(context: StepContext, shared: SharedFiles) -> StepContext:
    """Return the context with the target's plan, principles and serfs, if the step has a turn."""
    if not context.started.role:
        return context
    blobs = context.services.blobs
    files = dict(context.files)
    crew = dict(context.crew)
    for name in filter(config_files.is_plan_or_serf_file, shared.on_target):
        with suppress(FactoryError):  # The last good version holds.
            content = shared.read(name, config_files.MAX_TEXT_BYTES)
            if content is None or files.get(name) == digest(blobs.marked(content)):
                continue
            text = decode(content, name)
            if name.endswith("/serf.md"):
                crew[name.split("/")[1]] = for_log(read_serf(text, name), context.services.secrets)
            files[name] = blobs.put(blobs.marked(content))
    return replace(context, files=files, crew=crew)


def _copy_folders(shared: SharedFiles, names: list[str], copy: Path) -> None:
    """Copy the profiles and skills from the disk, with the target's version of each of `names`."""
    for folder in FOLDERS:
        if (source := shared.project.home / folder).is_dir():
            shutil.copytree(source, copy / folder, ignore_dangling_symlinks=True)
    for name in names:
        if (content := shared.committed(name)) is not None:
            skills.write_files(copy, {name: (content, shared.on_target[name].is_executable)})
