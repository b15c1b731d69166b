"""A person who goes on using the repository while the soak runs."""

import json
import random
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from benchmarks.rig import Rig
from tests.kit.project import wait_until

MAX_EVENTS_BETWEEN_ACTS = 30
MAX_IDLE_SECONDS = 1.0  # The log stands still while every card waits for the person.
REBASED_COMMITS = 3


class Person:
    def __init__(self, project: Rig, seed: int) -> None:
        self._project = project
        self._chance = random.Random(seed)
        self._done = threading.Event()
        self.acts: list[str] = []
        self.commits: list[str] = []  # The subject of each, which is also its one file.
        self.amended_cards: set[int] = set()  # Each got the file note-ID.txt on its branch.

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Act on another thread, at seeded points of the log, until the block ends."""
        with ThreadPoolExecutor(1) as threads:
            working = threads.submit(self._work)
            try:
                yield
            finally:
                self._done.set()
                working.result()

    def approve(self) -> None:
        """Approve each card that waits, and add a commit to some of them first."""
        for card in json.loads(self._project.ok("board", "--json"))["review"]:
            number, head = card["id"], card["head"]
            assert "factory approve" in card["reason"], card
            if self._chance.random() < 0.5:
                seen = head
                head = self._amend(number, card["branch"])
                assert self._project.run("approve", number, "--commit", seen).returncode == 1
            self._project.ok("approve", number, "--commit", head)

    def commit(self) -> None:
        name = f"person-{len(self.commits)}.txt"
        self._project.write({name: "Mine.\n"})
        self._insist("add", name)
        self._insist("commit", "--quiet", "--message", name)
        self.commits.append(name)

    def rebase(self) -> None:
        """Rewrite the latest commits, with the editor open for long enough to meet a landing."""
        if int(self._project.git("rev-list", "--count", "HEAD")) <= REBASED_COMMITS:
            return
        editor = "sequence.editor=sleep 0.4; true"
        if self._git("-c", editor, "rebase", "--interactive", "--no-ff", f"@~{REBASED_COMMITS}"):
            return
        self._git("rebase", "--abort")

    def switch(self) -> None:
        """Visit an older branch for a while."""
        first = self._project.git("rev-list", "--max-parents=0", "main")
        self._insist("switch", "--quiet", "--force-create", "older", first)
        self._wait()
        self._insist("switch", "--quiet", "main")
        self._insist("branch", "--quiet", "--delete", "--force", "older")

    def _work(self) -> None:
        while not self._done.is_set():
            self._wait()
            act = self._chance.choice((self.commit, self.rebase, self.switch, self.approve))
            act()
            self.acts.append(act.__name__)

    def _wait(self) -> None:
        last = self._project.count_events() + self._chance.randint(0, MAX_EVENTS_BETWEEN_ACTS)
        deadline = time.monotonic() + MAX_IDLE_SECONDS
        wait_until(lambda: self._project.count_events() >= last or time.monotonic() > deadline)

    def _amend(self, number: int, branch: str) -> str:
        project = self._project
        folder = project.folder / "amending"
        project.git("worktree", "add", "--quiet", str(folder), branch)
        (folder / f"note-{number}.txt").write_text("A person's note.\n")
        project.git("-C", str(folder), "add", "--all")
        project.git("-C", str(folder), "commit", "--quiet", "--message", "Add a note")
        project.git("worktree", "remove", str(folder))
        self.amended_cards.add(number)
        return project.git("rev-parse", branch)

    def _insist(self, *args: str) -> None:
        """Repeat a git command that a landing's lock has turned away, as a person would."""
        wait_until(lambda: self._git(*args), f"git {' '.join(args)} to succeed")

    def _git(self, *args: str) -> bool:
        project = self._project
        done = subprocess.run(
            ["git", *args], cwd=project.root, env=project.env, capture_output=True
        )
        return done.returncode == 0
