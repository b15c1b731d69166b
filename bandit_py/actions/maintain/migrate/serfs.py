"""Reads the earlier tools' serfs, memory notes and plan."""

import re
from pathlib import Path

from bandit_py.actions.maintain.migrate.cards import read_sections
from bandit_py.actions.maintain.migrate.imported_data import ImportedData
from bandit_py.core.config.serf import NAME, Serf, render_serf
from bandit_py.core.text import one_line, slug
from bandit_py.shipped import ROLES

UNWRITTEN = ("", "# State", "# Plan\n\nThe mission and current direction.")  # As `init` left them.
UNREAD = {
    "knowledge/skills": "write them as SKILL.md folders",
    "knowledge/references": "name them in context_files",
    "knowledge/retired": "they were retired",
    "goal": "no instrument stands behind its claims; see `factory measure`",
    "refiner": "its snapshots are of the earlier prompts",
    "drafts": "drop the ones that you want into board/backlog/",
    "worktrees": "commit what you want of their edits",
    "workspaces": "commit what you want of their edits",
    "trajectory.jsonl": "nothing here reads it",
}


def read_serfs(source: Path, found: ImportedData) -> None:
    """Add the serfs, memory notes and plan in an earlier tool's folder to `found`."""
    for path in sorted(source.glob("serfs/[!.]*")):
        name = slug(path.name.removesuffix(".md"))[:40]
        if path.is_symlink() or not (
            NAME.fullmatch(name) and (path.is_dir() or path.suffix == ".md")
        ):
            found.leave(path, "it is not a serf, or its name is not of a-z, 0-9 and hyphens")
            continue
        identity = found.text(path / "serf.md" if path.is_dir() else path)
        prompt = re.sub(r"(?m)^(?>.*?\{\{).*\}\}.*\n?", "", found.text(path / "prompt.md"))
        if (ROLES / name).is_dir():
            found.leave(path, "its prompt, since this role is asked for other replies here")
        else:
            mission = one_line(read_sections(identity)[1].get("mission", ""), 500) or None
            serf = Serf(mission=mission, parent="master")
            found.files.setdefault(f"serfs/{name}/serf.md", render_serf(name, serf))
            found.files.setdefault(f"serfs/{name}/prompt.md", prompt or identity or f"# {name}\n")
        for note in (*sorted(path.glob("memory/*.md")), path / "state.md"):
            _add_note(found, name, note.stem, note)
    _add_note(found, "master", "state", source / "STATE.md")
    for kind in ("patterns", "failures"):
        for note in sorted(source.glob(f"knowledge/{kind}/*.md")):
            _add_note(found, "actor", f"{kind}-{note.stem}", note)
    plan = found.text(source / "plan.md")
    if plan.strip() not in UNWRITTEN:
        found.files.setdefault("plan.md", plan)
    for name, why in UNREAD.items():
        if (source / name).is_file() or any((source / name).glob("*")):
            found.leave(source / name, why)


def _add_note(found: ImportedData, serf: str, name: str, path: Path) -> None:
    """Add the file at `path` to `found` as the memory note `name` of a serf, unless it is blank."""
    text = found.text(path)
    place = f"serfs/{serf}/memory/{slug(name)}.md"
    if text.strip() not in UNWRITTEN and found.files.setdefault(place, text) != text:
        found.leave(path, f"another note has become {place}")
