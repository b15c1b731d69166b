"""The installed program in real tmux."""

import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.kit.counterparts import need_program
from tests.kit.project import FACTORY, wait_until

WORK = """
echo "Reading the card."
while [ ! -e "$CONTROL/go" ]; do sleep 0.05; done
if grep -q "in French" "$PROMPT"; then echo bonjour; else echo hello; fi >greeting.txt
"""


class Tmux:
    def __init__(self, project, socket):
        self.project = project
        self.argv = ["tmux", "-u", "-f", "/dev/null", "-S", socket]

    def run(self, *args):
        options = {"cwd": self.project.root, "env": self.project.env, "text": True}
        return subprocess.run([*self.argv, *args], capture_output=True, **options).stdout

    def open(self, command):
        script = f'{FACTORY} {command}; echo "status $?"; read _'
        self.run("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script)

    def see(self, words):
        try:
            wait_until(lambda: words in self.run("capture-pane", "-pJ"), words)
        except AssertionError:
            pytest.fail(f"no '{words}' in:\n{self.run('capture-pane', '-p')}")

    def press(self, *keys, then):
        self.run("send-keys", *keys)
        self.see(then)

    def close_box(self, key, title):
        """The board behind a box may change before the box is gone, which takes keys till then."""
        self.run("send-keys", key)
        wait_until(lambda: title not in self.run("capture-pane", "-p"), f"{title} to close")

    def next_field(self):
        """Only the colours show it. Keys that come sooner may go to the last field."""
        before = self.run("capture-pane", "-pe")
        self.run("send-keys", "Tab")
        wait_until(lambda: self.run("capture-pane", "-pe") != before, "the next field")


@pytest.fixture
def tmux(bare):
    need_program("tmux")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path must be short.
        tmux = Tmux(bare, f"{folder}/socket")
        yield tmux
        tmux.run("kill-server")
    for root in (bare.root, *Path(bare.env["TMPDIR"]).glob("factory-demo-*")):
        bare.run("stop", cwd=root)


def test_a_card_is_added_steered_and_approved_by_keys(tmux):
    project = tmux.project.create(approval=["land"])
    project.script(work=WORK, chat="echo Noted.")
    tmux.open("watch")
    tmux.see("The board is empty")
    tmux.press("n", then="New card")
    tmux.press("Greet the visitor", then="Greet the visitor")
    tmux.next_field()
    tmux.press("test -f greeting.txt", then="test -f greeting.txt")
    tmux.close_box("C-s", "New card")
    tmux.see("Backlog 1")
    tmux.press("s", then="Reading the card.")
    tmux.press("c", then="The critic reads")
    tmux.press("BTab", then="The actor reads")
    tmux.press("/now Say it in French", then="Say it in French")
    tmux.press("Enter", then="starts again")
    (project.control / "go").touch()
    tmux.see("you  read")
    tmux.close_box("Escape", "Chat about")
    tmux.see("↵ open  a approve")
    tmux.press("a", then="Done 1")
    tmux.press("p", then="‖ paused")
    tmux.press("p", then="● daemon")
    tmux.press("q", then="status 0")
    assert project.git("show", "main:greeting.txt") == "bonjour"
    assert project.card()["approved"]
    assert "A daemon is running" in project.ok("board")


def test_the_demo_runs_in_the_dashboard_and_no_color_means_none(tmux):
    tmux.project.env["NO_COLOR"] = "1"
    tmux.open("demo")
    tmux.see("The actor asks")
    (root,) = Path(tmux.project.env["TMPDIR"]).glob("factory-demo-*")
    tmux.project.ok("answer", 2, 2, cwd=root)
    tmux.see("✓ proven")
    codes = ";".join(re.findall(r"\x1b\[([\d;]*)m", tmux.run("capture-pane", "-pe")))
    assert "1" in codes.split(";")
    assert not re.search(r"\b(3[0-8]|4[0-8]|9[0-7])\b", codes)
    tmux.press("q", then="status 0")
    tmux.see("morning.html")
    assert '" and "' in (root / "slugs.py").read_text()
    assert "No daemon is running" in tmux.project.ok("board", cwd=root)
