"""Recognises the folders of the two earlier tools, which only `factory migrate` may read."""

import re
from pathlib import Path

from bandit_py.core.errors import FactoryError
from bandit_py.store.log import FIRST_FILE
from bandit_py.store.paths import ProjectPaths

SERF_FOLDER = ".serf"
KEPT_FOLDER = ".bandit.old"  # Where wisbech/bandit's own folder goes, since ours needs its name.
_LEGACY_EVENT = rb'\W*\{(?!.*"v" ?:).*"type"'
_LEGACY_CARD = rb"\W*---\s+(?:\w+:.*\n)*?(column|id): "
_LEGACY_CONFIG = rb'(?s:.*)"(maxRetries|refineEveryCards|visibleSerfs|timeoutMs)" ?:'
_SIGNS = {
    "events/*.jsonl": _LEGACY_EVENT,
    "board/*/*/card.md": _LEGACY_CARD,
    "config.json": _LEGACY_CONFIG,
    # These alone are in a clone of a project that tracked only its profiles.
    "harnesses/headless.json": rb'(?s:.*)"capabilities" ?:',
}


def refuse_legacy_folders(project: ProjectPaths) -> None:
    """Raise if the project has an earlier tool's folder that must be migrated first."""
    if (project.events / FIRST_FILE).exists():
        return
    has_log = any(project.events.glob("*.jsonl")) or (project.private_dir / "events").is_dir()
    found = []
    if is_legacy_folder(project.home):
        found = [project.home]
    elif not has_log:
        found = sources(project.root)
    if found:
        raise FactoryError(
            f"{found[0]} is the folder of an earlier tool, and nothing was changed. See what would "
            "carry over with `factory migrate --dry-run`, then run `factory migrate`."
        )


def sources(root: Path) -> list[Path]:
    """Return the earlier tools' folders under `root`, which `factory migrate` reads.

    The newer layout comes first, since it may hold later copies of the older one's cards.
    """
    folders = []
    if is_legacy_folder(root / ".bandit"):
        folders.append(root / ".bandit")
    elif (root / KEPT_FOLDER).is_dir():
        folders.append(root / KEPT_FOLDER)
    if any((root / SERF_FOLDER / name).exists() for name in ("board", "config.json")):
        folders.append(root / SERF_FOLDER)
    return folders


def is_legacy_folder(home: Path) -> bool:
    """Tell whether this `.bandit/` folder was written by the earlier tool of that name."""
    if (home / "events" / FIRST_FILE).exists():
        return False
    for pattern, sign in _SIGNS.items():
        for path in filter(Path.is_file, home.glob(pattern)):
            with path.open("rb") as file:
                if re.match(sign, file.read(4096)):
                    return True
    return any(home.glob("serfs/*/origin.md"))
