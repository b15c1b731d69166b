"""Gives a step the files of its card's target, and the keys that the log leaves out."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError
from bandit_py.core.faults import FaultError
from bandit_py.core.redaction import for_log, for_use
from bandit_py.core.secrets import MissingKeyError
from bandit_py.core.serf import read_serf
from bandit_py.core.settings import Settings
from bandit_py.daemon.assignment import Assignment
from bandit_py.daemon.shared_files import is_checkout_steady, shared_files
from bandit_py.store import inputs, skills
from bandit_py.store.blobs import digest
from bandit_py.store.files import decode
from bandit_py.store.project import Project
from bandit_py.store.shared import SharedFiles

# The schedule acts on these, and a step has to agree with it.
FACTORY_WIDE = ("land", "remote", "temporal")
FOLDERS = ("harnesses", "skills")


@dataclass(frozen=True)
class _ProjectOnTarget(Project):
    """A project whose profiles and skills are read from a copy."""

    copy: Path

    @cached_property
    def harnesses(self) -> Path:
        return self.copy / "harnesses"

    @cached_property
    def skills(self) -> Path:
        return self.copy / "skills"


@contextmanager
def on_target(job: Assignment) -> Iterator[Assignment]:
    """Yield the job with the shared files of its card's target, whatever is checked out."""
    project = job.site.project
    shared = shared_files(project, job.site.git, job.card.spec.onto)
    settings = _target_settings(job, shared)
    _require_target_rules(job, settings)
    kept = {name: getattr(job.settings, name) for name in FACTORY_WIDE}
    job = _with_texts(replace(job, settings=settings.model_copy(update=kept)), shared)
    names = [name for name in shared.elsewhere() if name.partition("/")[0] in FOLDERS]
    if not (names and job.started.role):
        yield job
        return
    with TemporaryDirectory(prefix="target-", dir=project.vault) as folder:
        view = _ProjectOnTarget(project.root, project.git_dir, Path(folder))
        _copy_folders(shared, names, view.copy)
        yield replace(job, site=replace(job.site, project=view), skills=view.skills)


def with_keys(job: Assignment) -> Assignment:
    """Return the job with the marked values restored in what its step runs."""
    secrets = job.site.secrets
    try:
        if job.started.step in ("work", "gate", "recheck"):
            for_use(job.card.spec, secrets)  # So that no turn is paid for that cannot be gated.
    except MissingKeyError as error:
        raise FaultError("card", str(error)) from None
    settings = for_use(job.settings.model_copy(update={"hooks": {}, "temporal": None}), secrets)
    unused: dict[str, object] = {"hooks": job.settings.hooks, "temporal": job.settings.temporal}
    if job.started.role:
        # A turn runs no check, and its prompt names them all.
        unused["checks"] = job.settings.checks
    job = replace(job, settings=settings.model_copy(update=unused))
    if job.started.step in ("gate", "recheck"):
        return replace(job, measures=for_use(job.measures, secrets))
    return job


def _target_settings(job: Assignment, shared: SharedFiles) -> Settings:
    if inputs.CONFIG not in shared.on_target:
        return job.settings
    blobs = job.site.blobs
    content = shared.read(inputs.CONFIG)
    if content is None or not is_checkout_steady(shared, job.site.git):
        content = shared.committed(inputs.CONFIG) or b""
    if job.files.get(inputs.CONFIG) in (digest(content), digest(blobs.marked(content))):
        return job.settings
    local_blob = job.files.get(inputs.LOCAL_CONFIG)
    local = blobs.get(local_blob) if local_blob else None
    try:
        settings = inputs.read_settings(content, local and blobs.restored(local))
    except FactoryError as error:
        if shared.is_on_disk(inputs.CONFIG):
            return job.settings  # It is being edited, and the last good version holds.
        raise FaultError("card", f"On the branch {job.card.spec.onto}, {error}") from None
    return for_log(settings, job.site.secrets)


def _require_target_rules(job: Assignment, target: Settings) -> None:
    """Hold a card that another branch's config would take past its own target's rules."""
    card = job.card
    step = job.started.step
    if step == "stack" and target.land != job.settings.land:
        raise _wait_for_other_targets(job, f'sets `land` to "{target.land}"')
    if (
        step == "stack"
        and "land" in target.approval
        and not (card.approved or card.is_plain_revert)
    ):
        raise FaultError(
            "card",
            f"It is green, and the config of {card.spec.onto} asks for your approval. "
            f"Run: factory approve {card.id}",
        )
    skips_plan = "plan" in target.approval and "plan" not in job.settings.approval
    is_unapproved = card.worked is None and not list(card.history(e.CardApproved))
    if step == "work" and skips_plan and is_unapproved and not card.is_plain_revert:
        raise _wait_for_other_targets(job, "asks for the approval of a plan")


def _wait_for_other_targets(job: Assignment, rule: str) -> FaultError:
    return FaultError(
        "card",
        f"The config of {job.card.spec.onto} {rule}, but the config in force is another branch's. "
        f"Once the cards for other branches have ended, run: factory retry {job.card.id}",
    )


def _with_texts(job: Assignment, shared: SharedFiles) -> Assignment:
    """Return the job with the target's plan, principles and serfs, if it has a turn to prompt."""
    if not job.started.role:
        return job
    blobs = job.site.blobs
    files = dict(job.files)
    crew = dict(job.crew)
    for name in filter(inputs.is_text, shared.on_target):
        with suppress(FactoryError):  # The last good version holds.
            content = shared.read(name, inputs.MAX_TEXT_BYTES)
            if content is None or files.get(name) == digest(blobs.marked(content)):
                continue
            text = decode(content, name)
            if name.endswith("/serf.md"):
                crew[name.split("/")[1]] = for_log(read_serf(text, name), job.site.secrets)
            files[name] = blobs.put(blobs.marked(content))
    return replace(job, files=files, crew=crew)


def _copy_folders(shared: SharedFiles, names: list[str], copy: Path) -> None:
    """Copy the profiles and skills from the disk, with the target's version of each of `names`."""
    for folder in FOLDERS:
        if (source := shared.project.home / folder).is_dir():
            shutil.copytree(source, copy / folder, ignore_dangling_symlinks=True)
    for name in names:
        if (content := shared.committed(name)) is not None:
            skills.write_files(copy, {name: (content, shared.on_target[name].is_executable)})
