"""Recognises the folders of the two earlier tools, which only `factory migrate` may read."""

import re
from pathlib import Path

from bandit_py.core.errors import FactoryError
from bandit_py.store.log import FIRST_FILE
from bandit_py.store.paths import ProjectPaths

SERF_FOLDER = ".serf"
KEPT_FOLDER = ".bandit.old"  # Where wisbech/bandit's own folder goes, since ours needs its name.
_THEIR_EVENT = re.compile(rb'\W*\{(?!.*"v" ?:).*"type"')
_THEIR_CARD = re.compile(rb"\W*---\s+(?:\w+:.*\n)*?(column|id): ")
_THEIR_CONFIG = re.compile(rb'(?s:.*)"(maxRetries|refineEveryCards|visibleSerfs|timeoutMs)" ?:')
_SIGNS = {
    "events/*.jsonl": _THEIR_EVENT,
    "board/*/*/card.md": _THEIR_CARD,
    "config.json": _THEIR_CONFIG,
    # These alone are in a clone of a project that tracked only its profiles.
    "harnesses/headless.json": re.compile(rb'(?s:.*)"capabilities" ?:'),
}


def refuse_legacy_folders(project: ProjectPaths) -> None:
    if (project.events / FIRST_FILE).exists():
        return
    is_ours = any(project.events.glob("*.jsonl")) or (project.vault / "events").is_dir()
    found = [project.home] if is_theirs(project.home) else [] if is_ours else sources(project.root)
    if found:
        raise FactoryError(
            f"{found[0]} is the folder of an earlier tool, and nothing was changed. See what would "
            "carry over with `factory migrate --dry-run`, then run `factory migrate`."
        )


def sources(root: Path) -> list[Path]:
    """The newer layout first, since it may hold later copies of the older one's cards."""
    kept = [root / KEPT_FOLDER] if (root / KEPT_FOLDER).is_dir() else []
    is_serf = any((root / SERF_FOLDER / name).exists() for name in ("board", "config.json"))
    newer = [root / ".bandit"] if is_theirs(root / ".bandit") else kept
    return newer + [root / SERF_FOLDER] * is_serf


def is_theirs(home: Path) -> bool:
    if (home / "events" / FIRST_FILE).exists():
        return False
    for pattern, sign in _SIGNS.items():
        for path in filter(Path.is_file, home.glob(pattern)):
            with path.open("rb") as file:
                if sign.match(file.read(4096)):
                    return True
    return any(home.glob("serfs/*/origin.md"))
