"""Finds new files that look like leftovers: reproduction scripts, backups, dumps and copies."""

import posixpath
import re
from collections import Counter, defaultdict
from itertools import islice

from bandit_py.core.events.strength import Concern
from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.guard.guarded_files import compile_globs, import_pattern
from bandit_py.gate.guard.scripts import SOURCE_FILE
from bandit_py.gate.run.check import Check
from bandit_py.gate.strength.changed_tests import is_test_file
from bandit_py.gate.strength.defined_tests import defined_tests
from bandit_py.gate.strength.source_text import language_of
from bandit_py.gate.strength.wording import list_names, stored_names

MAX_FILES_READ = 100
MAX_NEIGHBOURS_READ = 5
MIN_COPIED_FILES = 2
COPIED_SHARE = 0.7  # Of a file's lines, or of a folder's files.

_TEMPORARY_NAME = re.compile(
    r"(?<![a-z])(repro(duc(e|er|tion))?|debug|scratch|te?mp|old|backup|dump)(?![a-z])"
    r"|[_-](summary|notes)\.(md|txt)$",
    re.IGNORECASE,
)
# What editors, `patch`, merges and shells leave behind.
_LEFTOVER_SUFFIX = re.compile(r"(~|\.(bak|backup|old|orig|rej|sw[op]|tmp))$")
_OUTPUT_NAME = re.compile(
    r"(?!requirements|constraints)[a-z].*\.(txt|log|out|json|csv|diff|patch)$"
)
_PROGRAM = re.compile(
    r"""^(if __name__ ==|print\(|assert\b|console\.\w+\(|(async )?(func|fn) main\(|#!/)""",
    re.MULTILINE,
)


def scratch_concern(guarded: GuardedChanges, checks: list[Check]) -> Concern | None:
    """Return the concern about new files that look like leftovers, if there are any."""
    commands = " ".join(check.command for check in checks if check.owner != "actor")
    new_files = NewFiles(guarded, commands)
    reasons = new_files.leftovers()
    if not reasons:
        return None
    names = list_names([f"{path} ({reason})" for path, reason in reasons.items()])
    return Concern(
        kind="scratch",
        text=f"The change adds files that look like leftovers: {names}. "
        "Delete them, or say why the project needs them.",
        subjects=stored_names(reasons),
    )


class NewFiles:
    """Compares the files that a change adds with the files that the project has."""

    def __init__(self, guarded: GuardedChanges, commands: str) -> None:
        """Take the commands of the user's checks too: a file that they name is wanted."""
        self._guarded = guarded
        self._candidate = guarded.candidate
        self._commands = commands
        self._had_code = any(map(SOURCE_FILE.fullmatch, guarded.base.files))  # To compare with.
        moved = {change.before.object for change in guarded.changes if not change.after.exists}
        self._paths = [
            change.path
            for change in guarded.changes
            if not (change.before.exists or change.after.object in moved)
            and not guarded.may_edit(change.path)
        ]
        self._old_files: defaultdict[str, list[str]] = defaultdict(list)  # By folder.
        for path in guarded.base.files:
            if path in self._candidate.files:
                self._old_files[posixpath.dirname(path)].append(path)

    def leftovers(self) -> dict[str, str]:
        """Return each file or folder that looks like a leftover, with the reason."""
        copies = self._copied_folders()
        paths = [path for path in self._paths if not path.startswith(tuple(copies))]
        paths.sort(key=lambda path: path.count("/"))
        odd = {path: why for path in paths[:MAX_FILES_READ] if (why := self._why_odd(path))}
        unused = {path: why for path, why in odd.items() if not self._is_used(path, set(odd))}
        if len(unused) == len(self._guarded.changes):
            return {}  # They are the whole change, so they are what the card asked for.
        return dict.fromkeys(copies, "a copy of other files of the project") | unused

    def _copied_folders(self) -> list[str]:
        """Return the new folders that mostly hold files which the project already has."""
        old = {
            (posixpath.basename(path), files[path].object)
            for paths in self._old_files.values()
            for path in paths
            for files in (self._guarded.base.files, self._candidate.files)
        }
        old_folders = {f for path in self._guarded.base.files for f in _folders_above(path)}
        totals: Counter[str] = Counter()
        copied: Counter[str] = Counter()
        for path in self._paths:
            folder = next((f for f in _folders_above(path) if f not in old_folders), None)
            if folder and not is_test_file(folder):
                totals[folder] += 1
                if (posixpath.basename(path), self._candidate.files[path].object) in old:
                    copied[folder] += 1
        return [
            f for f, n in copied.items() if n >= max(MIN_COPIED_FILES, COPIED_SHARE * totals[f])
        ]

    def _why_odd(self, path: str) -> str | None:
        """Say how a new file is unlike the files beside it, or return None."""
        folder, name = posixpath.split(path)
        suffix = posixpath.splitext(name)[1]
        neighbours = self._old_files[folder]
        alike = [other for other in neighbours if posixpath.splitext(other)[1] == suffix]
        if _LEFTOVER_SUFFIX.search(name) and not alike:
            return "a backup or a temporary file"
        if name.startswith((".", "__")) or _is_setting(path) or not self._had_code:
            return None
        text = self._candidate.text(path) or ""
        if is_test_file(path) and not self._is_stray_test(path, text):
            return None  # A runner finds tests, and tests find their data, without naming them.
        if original := self._original(path, text, alike):
            return f"nearly a copy of {original}"
        if SOURCE_FILE.fullmatch(path) and _PROGRAM.search(text):
            if self._is_stray_script(path, alike):
                return "a script that nothing refers to"
        elif neighbours and not alike and self._is_output(path, text):
            return "output that nothing refers to"
        # Inside an old folder, and in Go, code is found by where it lies and needs no reference.
        is_placed = bool(folder and neighbours) or suffix == ".go"
        if not is_placed and _TEMPORARY_NAME.search(path.partition("/")[0]):
            return "a temporary name, and nothing refers to it"
        return None

    def _is_stray_test(self, path: str, text: str) -> bool:
        """Tell whether source with a test's name is unlike the project's tests in its language.

        It is a plain script and they are for a runner, or it is temporary and lies apart from them.
        """
        base = self._guarded.base
        if not (language := language_of(path)):
            return False
        others = [old for old in base.files if language_of(old) == language and is_test_file(old)]
        if defined_tests(path, text):
            is_apart = "/" not in path and bool(others) and all("/" in old for old in others)
            return is_apart and bool(_TEMPORARY_NAME.search(path))
        return any(
            defined_tests(old, base.text(old) or "") for old in others[-MAX_NEIGHBOURS_READ:]
        )

    def _is_stray_script(self, path: str, alike: list[str]) -> bool:
        """Tell whether a program has a temporary name, or lies at the root or among modules."""
        if _TEMPORARY_NAME.search(path):
            return True
        if _stem(path) == "main":
            return False
        texts = (self._candidate.text(other) or "" for other in alike[:MAX_NEIGHBOURS_READ])
        return "/" not in path or (bool(alike) and not any(map(_PROGRAM.search, texts)))

    def _is_output(self, path: str, text: str) -> bool:
        """Tell whether a file is named like saved output, or is binary and no image or font."""
        import mimetypes

        name = posixpath.basename(path)
        kind = mimetypes.MimeTypes().guess_type(f"/{name}")[0] or "application"
        is_binary = "\0" in text or path in self._candidate.unread
        return bool(_OUTPUT_NAME.match(name)) or (is_binary and kind.startswith("application"))

    def _original(self, path: str, text: str, alike: list[str]) -> str | None:
        """Return the neighbour whose name is part of this file's and that has most of its lines."""
        lines = set(text.split("\n")) - {""}
        namesakes = (other for other in alike if _stem(other) in _stem(path))
        for other in islice(namesakes, MAX_NEIGHBOURS_READ):
            versions = (side.text(other) or "" for side in (self._guarded.base, self._candidate))
            known = set("\n".join(versions).split("\n"))
            if len(lines & known) > COPIED_SHARE * len(lines):
                return other
        return None

    def _is_used(self, path: str, odd: set[str]) -> bool:
        """Tell whether a check, or a file that is not `odd` itself, names or imports this file."""
        name = posixpath.basename(path)
        if name in self._commands:
            return True
        stem = re.sub(r"\W", ".", _stem(path))
        patterns = [rf"(^|[^A-Za-z0-9_.-]){re.sub(r'[^A-Za-z0-9_-]', '.', name)}"]
        if SOURCE_FILE.fullmatch(path):
            patterns += [import_pattern(path), f"(mod|-m) {stem}([^A-Za-z0-9_]|$)", f'[."]{stem}:']
        elif "." not in name:
            patterns = [f"[/\"']{stem}[\"']"]  # A bare word such as `core` is in any text.
        return not odd.issuperset(self._candidate.mentioning("|".join(patterns)))


def _is_setting(path: str) -> bool:
    """Tell whether a tool finds the file by its name, as it does its settings and manifests."""
    is_manifest = posixpath.basename(path) in (*conventions.SECTIONS, "setup.py", "build.rs")
    is_listed = compile_globs(*conventions.SETTINGS, *conventions.CI).match_file(path)
    return is_manifest or is_listed or path.endswith("-lock.json")


def _stem(path: str) -> str:
    """Return a file's name without its folder and suffix."""
    return posixpath.splitext(posixpath.basename(path))[0]


def _folders_above(path: str) -> list[str]:
    """Return the folders that hold a file, outermost first, each with a closing slash."""
    return [path[: slash.end()] for slash in re.finditer("/", path)]
