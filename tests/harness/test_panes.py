"""Turns in panes, with shell scripts for agents."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue

import psutil
import pytest

from bandit_py.actions.agents.panes import show_live_pane
from bandit_py.actions.factory import open_factory
from bandit_py.core.config.profile import Profile
from bandit_py.harness.panes import turn as pane_turn
from bandit_py.harness.panes.file_follower import FileFollower
from bandit_py.harness.panes.panes import Panes
from bandit_py.harness.protocol import Delivered, Message
from bandit_py.system.process.runner import new_cancel_token
from tests.harness.contract.tmux import START, hook, profile
from tests.harness.multiplexers import multiplexer
from tests.harness.turn import confined, run_turn
from tests.kit.project import FACTORY, wait_until
from tests.system.bubblewrap import need_sandbox

KEY = "sk-a-dummy-key-0123456789"
REPLY = 'echo Done. >"$FACTORY_REPORT"; sleep 600'


@pytest.fixture
def workspace(tmp_path):
    (folder := tmp_path / "pool/tree").mkdir(parents=True)
    return folder


@pytest.fixture
def panes(workspace, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", KEY)
    with multiplexer("tmux", workspace.parent):
        yield Panes(workspace.parent)


@pytest.fixture
def threads():
    with ThreadPoolExecutor() as pool:
        yield pool


def plain(script, *args):
    return Profile(name="plain", protocol="herdr", command="sh", args=["-c", script, *args])


def tmux(*args):
    (folder,) = Path(os.environ["XDG_CACHE_HOME"]).glob("factory/panes/*")
    argv = ["tmux", "-S", "tmux.sock", *args]
    return subprocess.run(argv, cwd=folder, capture_output=True, text=True, check=True).stdout


def shows(panes, text):
    return panes.all() and text in tmux("capture-pane", "-p")


def test_a_person_watches_types_and_resizes_through_the_sandbox(
    panes, workspace, threads, bare, monkeypatch
):
    need_sandbox()
    bare.git("init", "--quiet")
    monkeypatch.chdir(bare.root)
    monkeypatch.setattr(pane_turn, "TYPING_SECONDS", 0.1)
    script = f"""echo "$MY_API_KEY" >key; ls "$XDG_CACHE_HOME/factory/panes" >seen
        echo 'What now?' >/dev/tty; read answer; echo "$answer" >answer
        until [ "$(stty size)" = "30 90" ]; do sleep 0.1; done; {REPLY}"""
    agent = plain(script, "{prompt}")
    turn = threads.submit(run_turn, agent, workspace, env=dict(os.environ), **confined(workspace))

    wait_until(lambda: shows(panes, "What now?"))
    tmux("send-keys", "Carry on", "Enter", ";", "resize-window", "-x", "90", "-y", "30")

    assert (turn.result().fault, turn.result().reply) == (None, "Done.")
    files = {path.name: path.read_text().strip() for path in workspace.iterdir()}
    assert files == {"key": KEY, "seen": "", "answer": "Carry on"}
    holder = psutil.Process(panes.all()[0].pid)
    for process in (holder, holder.parent()):
        assert KEY not in str([process.environ(), process.cmdline()])


def test_a_message_is_pasted_as_text_and_every_answer_is_kept(panes, workspace, threads):
    inbox = SimpleQueue()
    updates = []
    script = f"printf '\\033[?2004hReady'; {START} head -n 1 >heard\n"
    script += hook("Stop", last_assistant_message="VERDICT: pass") + START
    script += hook("Stop", last_assistant_message="You are welcome.")

    turn = threads.submit(run_turn, profile(script), workspace, updates.append, inbox=inbox)
    wait_until(lambda: shows(panes, "Ready"))
    inbox.put(Message(7, "/exit\x1b[201~\x03\r!ls"))
    result = turn.result()

    assert (result.fault, result.reply) == (None, "VERDICT: pass\n\nYou are welcome.")
    assert Delivered(7) in updates
    heard = (workspace / "heard").read_text()
    assert heard.startswith("\x1b[200~A message")
    assert heard.endswith(r": /exit\x1b[201~\x03\r!ls" + "\x1b[201~\n")


def test_a_command_with_no_place_for_the_prompt_has_it_typed(panes, workspace):
    script = 'printf "> "; read line; echo "$line" >"$FACTORY_REPORT"'

    result = run_turn(plain(script), workspace, prompt="Two\nlines")

    assert result.reply.startswith("Task: Two lines When you have finished")


def test_a_prompt_too_long_for_an_argument_goes_by_file(panes, workspace):
    script = 'wc -c <"${0##*: }" >size\n' + START + hook("Stop")

    assert run_turn(profile(script), workspace, prompt="é" * 100_000).fault is None
    assert int((workspace / "size").read_text()) == len("Task:\n") + 200_000


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ('printf "\\033[1mTrust $MY_API_KEY?"; sleep 600', "showed: Trust ${MY_API_KEY}?"),
        (
            "echo No such flag; exit 3",
            "status 3 before it had replied. Its screen last showed: No such flag",
        ),
        ("echo 'Done. VERDICT: pass'", "before it had replied"),
    ],
)
def test_an_agent_that_never_starts_is_a_launch_fault(panes, workspace, script, words):
    limits = {"pulse": lambda: shows(panes, "Trust"), "stall_seconds": 4}
    result = run_turn(profile(script), workspace, env=dict(os.environ), **limits)
    assert (result.fault.kind, result.reply) == ("launch", "")
    assert words in result.fault.message


def test_a_stop_after_the_final_reply_keeps_the_turn(panes, workspace):
    cancel_token = new_cancel_token()
    script = START + hook("Stop", last_assistant_message="Done.") + "sleep 600"
    result = run_turn(
        profile(script),
        workspace,
        lambda update: cancel_token.stop.set(),
        cancel_token=cancel_token,
    )
    assert (result.fault, result.reply) == (None, "Done.")


def test_turns_at_once_get_a_pane_each_and_later_ones_reuse_them(panes, threads):
    with panes.borrow("actor", "1") as first, panes.borrow("actor", "2") as second:
        assert (first.name, second.name) == ("actor", "actor.2")
        assert panes.running_card(second) == "2"
    panes.close(first)

    with panes.borrow("actor", "3") as third:
        assert third == second
    assert sorted(threads.map(panes.open, ["critic"] * 3)) == [False, False, True]
    assert tmux("list-windows", "-F", "#W").split() in (
        ["critic", "actor.2"],
        ["actor.2", "critic"],
    )


def test_attaching_shows_the_pane_until_the_person_leaves(project):
    with multiplexer("tmux", project.root) as env:
        project.env |= env | {"TERM": "xterm"}
        project.ok("panes", "open", "actor", "critic")
        master, slave = os.openpty()
        with subprocess.Popen(
            [FACTORY, "panes", "attach", "critic"],
            cwd=project.root,
            env=project.env,
            stdin=slave,
            stdout=slave,
        ) as client:
            seen = b""
            while b"critic waits for a turn." not in seen:
                seen += os.read(master, 4096)
            tmux("detach-client")
        os.close(master)
        os.close(slave)

    assert client.returncode == 0


def test_without_a_multiplexer_the_fault_says_what_to_install(panes, workspace, monkeypatch):
    monkeypatch.setenv("PATH", str(workspace))

    fault = run_turn(plain(REPLY), workspace).fault

    assert fault.kind == "launch"
    assert "needs herdr or tmux" in fault.message


def test_a_link_or_a_pipe_is_no_report(tmp_path):
    (tmp_path / "private").write_text("hidden")
    (tmp_path / "link").symlink_to(tmp_path / "private")
    os.mkfifo(tmp_path / "pipe")

    assert [FileFollower(tmp_path / name).read_new() for name in ("link", "pipe")] == [b"", b""]


def test_a_pane_outlives_the_daemon_and_closing_it_keeps_the_edits(project):
    script = f"""if [ -f half ]; then echo done >whole; else echo begun >half; fi
        echo turn >>'{project.control}/begun'; sleep 600"""
    keys = {"agent": "scripted", "command": "sh", "args": ["-c", script, "{prompt}"]}
    project.add_profile("scripted-herdr", protocol="herdr", **keys)
    project.configure(visible=["actor"], consult="never")
    project.task("A card", "--check", "test -f whole")
    begun = project.control / "begun"

    with multiplexer("tmux", project.root) as env:
        project.env |= env
        daemon = project.spawn("start")
        wait_until(lambda: begun.exists() and begun.read_text())
        before = Panes(project.root).all()
        daemon.send_signal(signal.SIGKILL)
        daemon.wait()
        project.spawn("start")
        wait_until(lambda: len(begun.read_text().split()) == 2)

        assert Panes(project.root).all() == before
        (pane,) = json.loads(project.ok("panes", "--json"))["panes"]
        assert (pane["name"], pane["live"], pane["card"]) == ("actor", True, 1)
        assert project.run("panes", "close").returncode == 1
        tmux("kill-window")
        wait_until(lambda: "pane was closed" in json.dumps(project.events("step.failed")))
        project.close()

    assert project.git("show", "factory/1:half", "factory/1:whole").split() == ["begun", "done"]


def test_herdr_gets_one_workspace_and_a_person_can_walk_in(project):
    with multiplexer("herdr", project.root) as env:
        project.env |= env
        assert "actor: opened" in project.ok("panes", "open")
        assert "actor: already open\ncritic: opened" in project.ok("panes", "open", "Actor,critic")
        for words in (["open", "actr"], ["clos"], ["attach"]):
            assert project.run("panes", *words).returncode == 2
        factory = open_factory(project.root, print)
        assert not show_live_pane(factory, "critic", None)
        with Panes(project.root).borrow("critic", "4") as pane:
            assert not show_live_pane(factory, "critic", 5)
            assert show_live_pane(factory, "critic", 4)
        assert project.ok("panes", "close", "critic") == "critic: closed\n"
        assert project.ok("panes").split()[:3] == ["actor", "idle", "herdr"]
        log = Path(env["HERDR_SOCKET_PATH"]).with_name("requests.jsonl").read_text()

    requests = [json.loads(line) for line in log.splitlines()]
    assert [request["method"] for request in requests] == [
        *("workspace.list", "workspace.create", "layout.apply", "workspace.list", "layout.apply"),
        *("pane.focus", "attach"),
    ]
    assert requests[4]["params"]["workspace_id"] == pane.id.partition(":")[0] != "w1"
    assert requests[5]["params"] == {"pane_id": pane.id}
