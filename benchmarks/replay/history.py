"""A scratch clone of a repository, in which commits are read, spoiled and tried."""

import json
import os
import re
import shlex
import subprocess
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from bandit_py.gate.guard.conventions import TESTS
from benchmarks.replay.syntax import EditedFile, language_of, name_of
from tests.kit.project import GITCONFIG

Files = Mapping[str, str | bytes | None]  # New contents by path. None deletes the file.
CHECK_SECONDS = 600
CHECK_CPU_SECONDS = 30  # Wrong code may loop for ever.
RUNNER = re.compile(r".*?\b(pytest|go test|node --test|tape|vitest run|jest|mocha)\b")
is_test = GitIgnoreSpec.from_lines(TESTS).match_file


def git(folder: Path, *args: str) -> str:
    done = subprocess.run(["git", *args], cwd=folder, check=True, stdout=subprocess.PIPE)
    return done.stdout.decode(errors="replace")


def scratch_environment(folder: Path) -> dict[str, str]:
    """Return this process's environment with a new home, so that no login or setting is read."""
    home = folder / "home"
    home.mkdir(exist_ok=True)
    (home / ".gitconfig").write_text(GITCONFIG)
    kept = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    return kept | {"HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}


@dataclass(frozen=True)
class Commit:
    """A real commit that changes both code and tests."""

    id: str
    base: str
    title: str
    code: tuple[EditedFile, ...]
    tests: tuple[EditedFile, ...]
    test_paths: tuple[str, ...]  # Of those, and of changed fixtures.


class History:
    def __init__(self, source: Path, folder: Path, factory: Sequence[str]) -> None:
        self.name = source.name
        self.root = folder / source.name
        self._environment = scratch_environment(folder)
        self._checkout_lock = threading.RLock()
        self._results: dict[tuple[str, str], bool] = {}
        if not self.root.exists():
            git(folder, "clone", "--quiet", "--shared", str(source), source.name)
            git(self.root, "config", "user.name", "Replay")
            git(self.root, "config", "user.email", "replay@example.com")
        self._tip = git(source, "rev-parse", "HEAD").strip()
        settings = source / ".bandit/config.json"
        if not settings.exists():
            settings = self.root / ".bandit/config.json"
            options = {"cwd": self.root, "env": self._environment, "stdout": subprocess.DEVNULL}
            subprocess.run([*factory, "init"], stdin=subprocess.DEVNULL, check=True, **options)
        self.config = json.loads(settings.read_text(encoding="utf-8-sig"))
        checks = self.config.get("checks")
        if not checks:
            raise ValueError(f"{source} has no checks. List them in its .bandit/config.json.")
        self.suite = next((check for check in checks if "test" in check["name"]), checks[0])

    def commits(self, count: int) -> list[Commit]:
        """Return the newest first-parent commits that change both code and tests."""
        found = []
        options = ["--first-parent", "--min-parents=1", "--name-only", "--no-renames", "-z"]
        log = git(self.root, "log", *options, "--format=%x01%H %P%x00%s", self._tip)
        for entry in log.split("\x01")[1:]:
            ids, title, *names = entry.split("\0")
            commit, base = ids.split()[:2]
            paths = [name.removeprefix("\n") for name in names if name]
            tests = tuple(filter(is_test, paths))
            code = [path for path in paths if language_of(path) and path not in tests]
            if code and tests:
                edits = [self._edits(base, commit, part) for part in (code, tests)]
                found.append(Commit(commit, base, title, *edits, tests))
            if len(found) == count:
                break
        return found

    def paths(self, commit: str) -> list[str]:
        return git(self.root, "ls-tree", "-r", "--name-only", "-z", commit).split("\0")[:-1]

    def read(self, commit: str, path: str) -> str | None:
        """Return the text of a file at a commit, or None if it is not there."""
        command = ["git", "cat-file", "blob", f"{commit}:{path}"]
        done = subprocess.run(command, cwd=self.root, capture_output=True)
        return None if done.returncode else done.stdout.decode(errors="replace")

    def old_tests(self, commit: Commit) -> Files:
        return {path: self.read(commit.base, path) for path in commit.test_paths}

    def own_tests_command(self, tests: Sequence[EditedFile]) -> str:
        """Return what an actor would name: the suite's runner, on the test files that it edited."""
        runner = RUNNER.match(self.suite["command"])
        files = [file for file in tests if file.changed_tests()]
        if not (runner and files):
            return self.suite["command"]
        arguments = [file.path for file in files]
        if runner[1] == "go test":
            names = [name_of(test) for file in files for test in file.changed_tests()]
            packages = sorted({f"./{PurePosixPath(path).parent}" for path in arguments})
            arguments = ["-run", "|".join(names), *packages]
        return f"{runner[0]} {shlex.join(arguments)}"

    def write(self, commit: Commit, files: Files) -> str:
        """Check out the commit with these files changed, and return the id of that tree."""
        with self._checkout_lock:
            git(self.root, "checkout", "--quiet", "--force", "--detach", commit.id)
            git(self.root, "clean", "--quiet", "--force", "-d", "--exclude=.bandit")
            for name, content in files.items():
                path = self.root / name
                path.unlink(missing_ok=True)
                if content is not None:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content.encode() if isinstance(content, str) else content)
            git(self.root, "add", "--all")
            return git(self.root, "write-tree").strip()

    def passes(self, commit: Commit, files: Files, command: str | None = None) -> bool:
        """Tell whether the command, by default the suite, passes with these files changed."""
        command = command or self.suite["command"]
        setup = self.config.get("setup") or "true"
        script = f"({setup}) && ulimit -t {CHECK_CPU_SECONDS} && {command}"
        with self._checkout_lock:
            key = (self.write(commit, files), command)
            if key not in self._results:
                done = subprocess.run(
                    ["timeout", str(CHECK_SECONDS), "sh", "-c", script],
                    cwd=self.root,
                    env=self._environment | {"PYTHONDONTWRITEBYTECODE": "1"},
                    input=b"",
                    capture_output=True,
                )
                self._results[key] = done.returncode == 0
            return self._results[key]

    def _edits(self, base: str, commit: str, paths: Sequence[str]) -> tuple[EditedFile, ...]:
        return tuple(
            EditedFile(path, self.read(base, path) or "", self.read(commit, path) or "")
            for path in paths
            if language_of(path)
        )
