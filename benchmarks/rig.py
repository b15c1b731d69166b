"""Scratch projects for the installed program, with an agent that costs next to nothing."""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.cards.spec import AttemptCount, Spec
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.store import Store
from tests.kit.project import FACTORY, Project, wait_until

AGENT = """
case $FACTORY_STEP in
  work) {work} ;;
  grade) echo 'VERDICT: pass'; echo 'CONFIDENCE: 0.9' ;;
  consult) echo 'DECISION: proceed' ;;
  *) echo 'Nothing to add.' ;;
esac
"""
WORK = 'echo done >"card-$FACTORY_CARD.txt"'
CHECK = "test -f card-{number}.txt"
# Runs many commands in one process, to save a start of Python for each.
MANY_COMMANDS = """
import json, os, sys
sys.path.insert(0, os.path.dirname(sys.argv[1]))
from bandit_py.cli.main import main
for sys.argv[1:] in json.load(sys.stdin):
    try:
        main()
    except SystemExit as end:
        if end.code:
            raise
"""


@dataclass(frozen=True)
class Comparison:
    """What a benchmark runs: today's program, then the released one unless it is left out."""

    programs: Sequence[str]
    is_small: bool = False


class Rig(Project):
    def __init__(self, folder: Path, program: str = FACTORY) -> None:
        super().__init__(folder, zygote=None)
        self.installed = True
        self.program = program
        self.agent = self.control / "agent.sh"

    def run(self, *args: object) -> subprocess.CompletedProcess[str]:
        return self._execute(self.program, *args)

    def add_tasks(self, tasks: Iterable[Sequence[str]]) -> None:
        """Add cards as a user does, with these arguments for `task`. Any release can do this."""
        commands = json.dumps([["task", *arguments] for arguments in tasks])
        done = self._execute(sys.executable, "-c", MANY_COMMANDS, self.program, stdin=commands)
        assert done.returncode == 0, done.stderr

    def set_work(self, script: str) -> None:
        self.agent.write_text(AGENT.format(work=script))

    def store(self) -> Store:
        return Store(ProjectPaths(self.root, self.root / ".git"), print)

    def count_events(self) -> int:
        return sum(log.read_bytes().count(b"\n") for log in self.home.glob("events/*.jsonl"))

    def add_cards(
        self,
        count: int,
        reviewed: Container[int] = (),
        once: bool = True,
        attempts: Mapping[int, AttemptCount] | None = None,
    ) -> None:
        """With `once`, a figure does not grow with the checks of the cards before it.

        A card in `attempts` has no check of its own, since a proof would end them at the first.
        """
        store = self.store()
        with store.transaction() as transaction:
            state = transaction.state
            for number in range(state.card_count + 1, state.card_count + count + 1):
                check = CHECK.format(number=number)
                review = number in reviewed
                spec = Spec(
                    title=f"Card {number}", checks=(check,), onto="main", review=review, once=once
                )
                if attempts and number in attempts:
                    spec = spec.changed("", checks=(), once=False, attempts=attempts[number])
                transaction.append(
                    e.CardCreated(card=number, spec=spec, branch=f"factory/{number}")
                )

    def seconds(self, *argv: object) -> float:
        began = time.perf_counter()
        done = self._execute(*argv)
        assert done.returncode == 0, (shlex.join(map(str, argv)), done.stdout[-2000:], done.stderr)
        return time.perf_counter() - began

    def seconds_to_land(self, count: int, once: bool = True) -> float:
        """The whole life of `factory start --drain`, with that many cards waiting."""
        before = len(self.events("card.landed"))
        self.add_cards(count, once=once)
        seconds = self.seconds(self.program, "start", "--drain")
        assert len(self.events("card.landed")) == before + count, self.ok("board")
        return seconds

    @contextmanager
    def daemon(self) -> Iterator[subprocess.Popen[bytes]]:
        process = self.spawn("start")
        wait_until(lambda: "started" in process.output.read_text().lower(), "the daemon")
        try:
            yield process
        finally:
            self.close()

    def _execute(self, *argv: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
        options = {"cwd": self.root, "env": self.env, "capture_output": True, "text": True}
        done = subprocess.run(list(map(str, argv)), input=stdin, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done


@contextmanager
def rig(
    files: Mapping[str, str] | None = None, program: str = FACTORY, **config: object
) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="factory-benchmark-") as folder:
        project = Rig(Path(folder), program)
        with (project.folder / "home/.gitconfig").open("a") as file:
            file.write("[gc]\nauto = 0\n")  # It would run in the background, during a timing.
        project.create(files, **{"workers": 1, **config})
        project.git("repack", "-adq")
        project.set_work(WORK)
        try:
            yield project
        finally:
            project.close()
