"""Runs one case as a card, in a new repository, and reads from the log what became of it."""

import json
import shlex
import subprocess
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.replay.cases import Case
from benchmarks.replay.history import History, git, scratch_environment
from benchmarks.replay.run_counter import RunCounter

# The actor has one change to offer. It offers it again only to declare a `TEST_CHANGE`.
AGENT = """
cat >/dev/null
case $FACTORY_STEP in
  work)
    is_conflict=$(grep -s '^<<<<<<<' {changelog})
    git restore --source={commit} --worktree -- . || exit 1
    if entries=$(git show main:{changelog} 2>/dev/null); then
      printf 'This card.\\n%s\\n' "$entries" >{changelog}
    fi
    printf '%s\\n' {verification}
    if [ "$FACTORY_ROUND" = 1 ] || [ -n "$is_conflict" ]; then
      :
    elif grep -h '"gate.finished"' {events}/*.jsonl | tail -n 1 | grep -q '"waivable": *true'; then
      echo 'TEST_CHANGE: the card changes what these tests expect'
    else
      echo 'BLOCKED: I have no other change to offer'
    fi ;;
  grade) {rulings}; echo 'VERDICT: pass'; echo 'CONFIDENCE: 0.9' ;;
  triage) echo 'TRIAGE: fixable' ;;
  consult) echo 'DECISION: proceed' ;;
  route) echo 'ROUTE: escalate' ;;
  *) echo 'Nothing to add.' ;;
esac
"""
CLEAR_ALL = "for n in $(seq 20); do echo CONCERN $n: cleared; done"
CHANGELOG = "REPLAY-CHANGES.md"
MAX_APPROVALS = 3
PROJECT_KEYS = ("checks", "setup", "keep", "guard", "allow", "check_seconds")
SETTINGS = {"agent": "scripted", "sandbox": "off", "refine": "off", "workers": 1}


@dataclass(frozen=True)
class Judges:
    clears: bool = False  # The grader and the reviewers clear every concern.
    # A person approves each hold, just after a commit that conflicts with the card's changelog.
    approves: bool = False


@dataclass(frozen=True)
class Outcome:
    name: str
    kind: str
    end: str  # `landed`, `refused` (the last gate was red) or `held`.
    reason: str
    holds: list[str]  # The code of each hold.
    evidence: str | None
    concerns: dict[str, str]  # Their texts, by kind.
    work_turns: int  # With the turns that answer concerns.
    suite_runs: int
    other_runs: dict[str, int]  # Of the project's other checks, by name.
    probe_runs: int
    approvals: int = 0
    # Of the actor's check, and of checks narrowed to some test files, by name, from the log.
    narrow_runs: dict[str, int] = field(default_factory=dict)


def run_case(
    case: Case,
    history: History,
    folder: Path,
    factory: Sequence[str],
    config: Mapping[str, object],
    judges: Judges,
) -> Outcome:
    root = folder / "project"
    home = root / ".bandit"
    environment = scratch_environment(folder)
    counter = RunCounter(folder / "counter")
    environment["PATH"] = f"{counter.folder}:{environment['PATH']}"

    def run(*args: str, statuses: Sequence[int] = (0,)) -> None:
        options = {"cwd": root, "env": environment, "capture_output": True, "text": True}
        done = subprocess.run([*factory, *args], input="", **options)
        if done.returncode not in statuses:
            raise RuntimeError(f"{case.name}: `factory {args[0]}` failed: {done.stderr}")

    def add_to_changelog(entry: str) -> None:
        path = root / CHANGELOG
        path.write_text(f"{entry}\n{path.read_text() if path.exists() else ''}")
        git(root, "add", "--force", CHANGELOG)
        identity = ("-c", "user.name=Replay", "-c", "user.email=replay@localhost")
        git(root, *identity, "commit", "--quiet", "--message", entry)

    def events() -> list[dict]:
        log = b"".join(path.read_bytes() for path in sorted(home.glob("events/*.jsonl")))
        return list(map(json.loads, log.splitlines()))

    # The repository has the case's objects, and no branch or tag that leads past the base.
    git(folder, "init", "--quiet", "--initial-branch=main", root.name)
    (root / ".git/objects/info/alternates").write_text(f"{history.root}/.git/objects\n")
    git(root, "reset", "--quiet", "--hard", case.base)
    if judges.approves:
        add_to_changelog("An old change.")
    agent = folder / "agent.sh"
    agent.write_text(
        AGENT.format(
            commit=case.commit,
            changelog=CHANGELOG,
            rulings=CLEAR_ALL if judges.clears else ":",
            verification=shlex.quote(f"VERIFICATION_COMMAND: {case.command}"),
            events=shlex.quote(str(home / "events")),
        )
    )
    run("init")
    profile = {"name": "scripted", "protocol": "headless", "command": "sh", "args": [str(agent)]}
    (home / "harnesses/scripted.json").write_text(json.dumps(profile))
    own = {key: history.config[key] for key in PROJECT_KEYS if key in history.config}
    (home / "config.json").write_text(json.dumps({**own, **SETTINGS, **config}))
    run("task", "--", case.title)
    run("start", "--drain", statuses=(0, 1))
    for number in range(MAX_APPROVALS if judges.approves else 0):
        ends = [event for event in events() if event["type"] in ("card.held", "card.landed")]
        if not (ends and ends[-1].get("awaits_approval")):
            break
        if number == 0:
            add_to_changelog("Another change.")
        run("approve", "1")
        run("start", "--drain", statuses=(0, 1))
    return _outcome(case, events(), history, counter)


def _outcome(case: Case, events: list[dict], history: History, counter: RunCounter) -> Outcome:
    def of_type(name: str) -> list[dict]:
        return [event for event in events if event["type"] == name]

    gates = [event["result"] for event in of_type("gate.finished")]
    holds = of_type("card.held")
    has_landed = bool(of_type("card.landed"))
    # A fault in the factory must not count as a spoiled change that was stopped.
    if not gates or (not has_landed and (of_type("step.failed") or not holds)):
        trouble = of_type("step.failed") or events
        raise RuntimeError(f"{case.name}: the card got no ruling: {trouble[-1]}")
    if has_landed:
        end, reason = "landed", ""
    elif gates[-1].get("cause"):
        end, reason = "refused", gates[-1]["cause"]
    else:
        end, reason = "held", holds[0]["reason"]
    runs = [run for gate in gates for run in gate.get("runs", ()) if not run.get("cached")]
    logged = Counter(run["command"] for run in runs)
    # The log makes one entry of repeated runs. The counter cannot be written from a sandbox.
    counts = {
        check["name"]: max(logged[check["command"]], counter.runs_of(check["command"]))
        for check in history.config["checks"]
    }
    whole = {check["command"] for check in history.config["checks"]}
    suite_runs = counts.pop(history.suite["name"])
    turns = [event["step"] for event in of_type("turn.finished")]
    return Outcome(
        name=case.name,
        kind=case.kind,
        end=end,
        reason=reason,
        holds=[hold.get("code") for hold in holds],
        evidence=gates[-1].get("evidence"),
        concerns={
            each["kind"]: each["text"] for gate in gates for each in gate.get("concerns", ())
        },
        work_turns=turns.count("work") + turns.count("strengthen"),
        suite_runs=suite_runs,
        other_runs=counts,
        narrow_runs=Counter(run["name"] for run in runs if run["command"] not in whole),
        probe_runs=sum(len(gate.get("probes", ())) for gate in gates),
        approvals=len(of_type("card.approved")),
    )
