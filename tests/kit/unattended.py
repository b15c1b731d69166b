"""What the tests of unattended running share."""

import json
import shlex

import psutil

from tests.kit.project import wait_until

OWN_FILE = "echo done > $FACTORY_CARD.txt"


def add(project, *args):
    """A card that `OWN_FILE` does."""
    number = len(project.events("card.created")) + 1
    return project.task(f"Add {number}", "--check", f"test -f {number}.txt", *args)


def flag(project, name):
    """A file by which a test and a script signal to each other, quoted for the script."""
    return shlex.quote(str(project.control / name))


def until(condition):
    return f"until {condition}; do sleep 0.02; done"


def once(project, script):
    return f"if mkdir {flag(project, 'once')} 2>/dev/null; then {script}; fi"


def signal_daemon(project, name):
    log = shlex.quote(str(project.home / "events"))
    pid = f"""$(sed -n 's/.*"daemon.started".*"pid":\\([0-9]*\\).*/\\1/p' {log}/* | tail -1)"""
    return f"kill -{name} {pid}"


def logged(project, text, times=1):
    """A shell condition."""
    log = shlex.quote(str(project.home / "events"))
    return f"[ $(cat {log}/* | grep -c {shlex.quote(text)}) -ge {times} ]"


def install(project, name, script):
    folder = project.folder / "bin"
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"


def works(project):
    """The work turns so far, as (card, round)."""
    turns = map(str.split, project.turns())
    return [(int(card), int(round_)) for card, step, _, round_ in turns if step == "work"]


def subjects(project, branch="main"):
    """Oldest first, less the first commit."""
    return project.git("log", "--reverse", "--format=%s", f"refs/heads/{branch}").split("\n")[1:]


def finish(project, *args, status=0):
    done = project.drain(*args)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def start_daemon(project, *args):
    daemon = project.spawn("start", *args)
    wait_until(lambda: project.events("daemon.started", pid=daemon.pid), "the daemon")
    return daemon


def most_at_once(project, *steps):
    running = most = 0
    for event in project.events():
        if event.get("step") in steps and event["type"] != "turn.progressed":
            running += 1 if event["type"] == "step.started" else -1
            most = max(most, running)
    return most


def is_alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def emit(*events):
    return "printf '%s\\n' " + " ".join(shlex.quote(json.dumps(event)) for event in events)


def message(text="", cost=None, tokens=100):
    """One answer of the model, in pi's stream."""
    usage = {"input": tokens, "output": 0} | ({"cost": {"total": cost}} if cost else {})
    content = [{"type": "text", "text": text}]
    fields = {"role": "assistant", "provider": "test", "model": "tiny", "usage": usage}
    return {"type": "message_end", "message": fields | {"content": content}}


SETTLED = {"type": "agent_settled"}


def meter(project, stream="pi", **keys):
    """The actor's script now prints a real agent's stream, and the rest stay plain."""
    args = [str(project.control / "agent.sh")]
    project.add_profile("metered", command="sh", args=args, stream=stream, **keys)
    project.configure(roles={"actor": {"agent": "metered"}})
