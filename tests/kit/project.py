"""A real repository with a factory and a scripted agent, driven as a user would drive it."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.kit.forks import Fork
from tests.kit.search_path import without_agents

PROGRAMS = Path(sys.executable).parent
FACTORY = str(PROGRAMS / "factory")
DEADLINE_SECONDS = 90
# A project's pytest would load this checkout's plugins, and collect garbage on its way out.
NO_PLUGINS = (
    "anyio hypothesispytest platformdirs syrupy textual-snapshot timeout unraisableexception"
)
# It clears each concern that the prompt asks about.
PASS = (
    r"""sed -n 's/^\(CONCERN [0-9]*:\).*/\1 cleared/p' "${PROMPT:-/dev/null}"; """
    "echo 'VERDICT: pass'; echo 'CONFIDENCE: 0.9'"
)
# A newer git's upkeep goes on in the background, and changes .git under a test's eyes.
GITCONFIG = "[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n"
# Runs the shell script for its step. With the sandbox on it cannot keep a record of its prompts.
AGENT = """
folder=$(dirname "$0")
export PROMPT=$(mktemp) CONTROL="$folder"
cat >"$PROMPT"
{ cat "$PROMPT" >"$folder/prompt-$FACTORY_CARD-$FACTORY_STEP"
  echo "$FACTORY_CARD $FACTORY_STEP $FACTORY_ROLE $FACTORY_ROUND" >>"$folder/turns"; } 2>/dev/null
exec sh "$folder/$FACTORY_STEP.sh"
"""


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


class Project:
    def __init__(self, folder, zygote, name="project"):
        self.folder, self._zygote = folder, zygote
        self.root, self.control = folder / name, folder / "control"
        self.home = self.root / ".bandit"
        self.installed = False  # True runs each command through the installed program.
        self._daemons = []
        for path in (self.root, self.control, folder / "home", folder / "tmp"):
            path.mkdir(parents=True, exist_ok=True)
        self.env = {
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "tmp"),
            "PATH": without_agents(f"{PROGRAMS}:{Path(shutil.which('git')).parent}:/usr/bin:/bin"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            # The secret scanner would take seconds to compile its rules for each new HOME.
            "KF_RULE_CACHE_DIR": str(PROGRAMS.parent / "secret-rules"),
            "PYTEST_ADDOPTS": " ".join(f"-p no:{name}" for name in NO_PLUGINS.split()),
        }
        if sys.platform == "darwin":
            self.installed = True  # Apple's libraries may abort in a fork that does not exec.
            self.env["XDG_CACHE_HOME"] = str(folder / "home/.cache")  # Where tests look for it.
        (folder / "home/.gitconfig").write_text(GITCONFIG)
        (self.control / "agent.sh").write_text(AGENT)
        self.script(work="true", strengthen="true", grade=PASS, triage="echo 'TRIAGE: fixable'")
        self.script(plan="echo 'A plan.'", consult="echo 'DECISION: proceed'")
        self.script(route="echo 'ROUTE: escalate'")

    def create(self, files=None, **config):
        """git init, a first commit, factory init, and the scripted agent in every seat."""
        self.git("init", "--quiet", "--initial-branch=main")
        self.commit(files or {"README.md": "A project.\n"})
        self.ok("init")
        self.add_profile("scripted", command="sh", args=[str(self.control / "agent.sh")])
        base = {"agent": "scripted", "sandbox": "off", "refine": "off"}
        (self.home / "config.json").write_text(json.dumps(base | config))
        return self

    def script(self, **steps):
        """Shell scripts by step. They can read the file $PROMPT, and use the folder $CONTROL."""
        for step, text in steps.items():
            self._replace(self.control / f"{step}.sh", text + "\n")

    def add_profile(self, name, **keys):
        profile = {"name": name, "protocol": "headless", **keys}
        self._replace(self.home / "harnesses" / f"{name}.json", json.dumps(profile))

    def configure(self, **values):
        path = self.home / "config.json"
        self._replace(path, json.dumps(json.loads(path.read_text()) | values))

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(content)

    def commit(self, files, message="A commit"):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def git(self, *args):
        done = subprocess.run(
            ["git", *args], cwd=self.root, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def run(self, *args, cwd=None, stdin=""):
        args, cwd = [str(arg) for arg in args], str(cwd or self.root)
        if self.installed:
            options = {"capture_output": True, "text": True}
            done = subprocess.run([FACTORY, *args], cwd=cwd, env=self.env, input=stdin, **options)
        else:
            done = self._fork(args, cwd, stdin)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def ok(self, *args, **options):
        done = self.run(*args, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def task(self, title="A card", *args):
        return json.loads(self.ok("task", title, *args, "--json"))["id"]

    def drain(self, *args):
        return self.run("start", "--drain", *args)

    def card(self, number=1):
        return json.loads(self.ok("card", number, "--json"))

    def board(self):
        columns = json.loads(self.ok("board", "--json"))
        return {name: [card["id"] for card in cards] for name, cards in columns.items()}

    def events(self, kind=None, **fields):
        lines = b"".join(path.read_bytes() for path in sorted(self.home.glob("events/*.jsonl")))
        wanted = fields | ({"type": kind} if kind else {})
        events = map(json.loads, lines.split(b"\n")[:-1])
        return [e for e in events if all(e.get(key) == value for key, value in wanted.items())]

    def turns(self):
        """What the scripted agent was asked so far, each as "CARD STEP ROLE ROUND"."""
        path = self.control / "turns"
        return path.read_text().splitlines() if path.exists() else []

    def prompt(self, step="work", card=1):
        """The latest prompt of that step."""
        return (self.control / f"prompt-{card}-{step}").read_text()

    def spawn(self, *args):
        """Start a command in the background. Its output goes to `process.output`."""
        args = [str(arg) for arg in args]
        output = self.folder / f"output-{self.root.name}-{len(self._daemons)}"
        output.write_text("")
        if self.installed:
            with output.open("w") as file:
                streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
                process = subprocess.Popen(
                    [FACTORY, *args], cwd=self.root, env=self.env, start_new_session=True, **streams
                )
        else:
            streams = {"stdin": os.devnull, "stdout": str(output), "stderr": str(output)}
            request = {"args": args, "cwd": str(self.root), "env": self.env} | streams
            process = Fork(self._zygote, request, output.with_suffix(".status"))
        process.output = output
        self._daemons.append(process)
        return process

    def close(self):
        for process in self._daemons:
            process.terminate()
            process.wait(DEADLINE_SECONDS)

    def _replace(self, path, text):
        """In one step, since a daemon or a script may be reading the file."""
        (draft := self.folder / "draft").write_text(text)
        draft.replace(path)

    def _fork(self, args, cwd, stdin):
        streams = {name: self.folder / name for name in ("stdin", "stdout", "stderr")}
        for name, path in streams.items():
            path.write_text(stdin if name == "stdin" else "")
        request = {"args": args, "cwd": cwd, "env": self.env}
        status = self._zygote.ask(request | {name: str(path) for name, path in streams.items()})
        output = (streams[name].read_text() for name in ("stdout", "stderr"))
        return subprocess.CompletedProcess(args, status, *output)
