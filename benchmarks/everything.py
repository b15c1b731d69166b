"""Turns on every local protocol and feature for the soak run, with the tests' stand-ins."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from bandit_py.core import events as e
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.profile import Profile
from benchmarks.rig import CHECK, Rig
from tests.harness import acp_agent, api_kit
from tests.harness.contract import tmux
from tests.kit import bridge_host, model_server, uhp_host
from tests.kit.project import Project

ARMS = ("scripted", "acp", "api", "uhp", "bridge", "pane")
LINT = {"name": "lint", "command": "! grep -s careless card-*.txt"}
# Every fifth card is done badly until its triage, which gives the refiner a failure that recurs.
WORK = """
sleep 900 >/dev/null 2>&1 &
if [ $(($1 % 5)) = 2 ] && [ ! -e "$(dirname "$0")/told-$1" ]
then echo careless; else echo done; fi >"card-$1.txt"
"""
AGENT = r"""
prompt=$(cat)
number=$(echo "$prompt" | sed -n 's/.*test -f card-\([0-9]*\).txt.*/\1/p' | head -1)
case $FACTORY_STEP in
  work) sh "$(dirname "$0")/work.sh" "$number" ;;
  grade) echo 'VERDICT: pass'; echo 'CONFIDENCE: 0.9' ;;
  triage) touch "$(dirname "$0")/told-$FACTORY_CARD"; echo 'TRIAGE: fixable' ;;
  consult) echo "$prompt" | grep -q 'Weigh it' && echo 'DECISION: proceed' || echo 'SKILL: scales';;
  examine) printf 'TEST_FILE: tests/%s.sh\nTEST_COMMAND: sh tests/%s.sh\n```\n%s\n```\n' \
    "$FACTORY_CARD" "$FACTORY_CARD" "grep done card-$FACTORY_CARD.txt" ;;
  refine) events=$(echo "$prompt" | sed -n 's/^Event \([0-9]*\):$/\1/p' | paste -sd, -)
    echo '{"edits": [{"signature": "red:lint", "events": ['"$events"'], "reason": "It recurs.",
      "path": "serfs/actor/memory/lessons.md", "add": "Take care."}]}' ;;
  *) echo 'Nothing to add.' ;;
esac
"""
SKILL = "---\nname: scales\ndescription: Weighs a plan.\n---\nWeigh it.\n"
EXPECTED = (
    *("exam.set", "skill.called", "lever.pulled", "message.sent", "card.mirrored"),
    *("refiner.passed", "permission.answered"),
)


@contextmanager
def everything(project: Rig, cards: int) -> Iterator[Project]:
    """Adds the cards, and yields the child factory, which does every tenth."""
    child = Project(project.folder, None, "child")
    child.git("init", "--quiet", "--initial-branch=main")
    child.commit({"README.md": "A child.\n"})
    project.agent.write_text(AGENT)
    (project.control / "work.sh").write_text(WORK)
    project.configure(checks=[LINT], sandbox="on", sandbox_writable=[str(project.control)])
    project.ok("spawn", "kid", "--path", child.root)
    project.write({".bandit/skills/scales/SKILL.md": SKILL})
    project.ok("skill", "give", "scales", "critic", "--policy", "always")
    project.ok("measure", "add", "files", "ls | wc -l", "--repeat", 1)
    project.ok("lever", "add", "more", "--measure", "files")
    with ExitStack() as hosts:
        for name, profile in _profiles(project, cards, hosts).items():
            keys = profile.model_dump(mode="json", exclude_unset=True)
            project.add_profile(**keys | {"name": name})
        hook = f'echo "$FACTORY_CARD" >>{shlex.quote(str(project.control / "hooked"))}'
        pool = [{"agent": arm} for arm in ARMS]
        project.configure(pool=pool, refine="auto", hooks={"card.landed": hook})
        _add_cards(project, cards)
        try:
            yield child
        finally:
            project.close()
            project.ok("panes", "close", "--force")


def interject(project: Rig) -> None:
    """A word to the actor of a card in flight. The card may land meanwhile, and refuse it."""
    if busy := [number for number in project.board()["in-progress"] if number % 10]:
        project.run("chat", "actor", "Mind the name.", "--card", busy[0], "--agent", "scripted")


def require_all_used(project: Rig) -> str:
    events = project.events()
    assert not (unused := {*EXPECTED} - {event["type"] for event in events}), unused
    turns = (event["turn"] for event in project.events("turn.finished"))
    arms = Counter(turn["seat"]["agent"] for turn in turns if turn["role"] == "actor")
    assert set(arms) == set(ARMS), arms
    hooked = (project.control / "hooked").read_text().split()
    assert len(hooked) == len(set(hooked)), hooked
    return f"The actor's turns: {json.dumps(arms)}. Hooks run: {len(hooked)}."


def _profiles(project: Rig, cards: int, hosts: ExitStack) -> dict[str, Profile]:
    work = f"sh {shlex.quote(str(project.control / 'work.sh'))}"

    def hosted(kind: Any) -> Any:
        """What is left running on a host is not the factory's to end."""
        quiet = project.control / "hosted.sh"
        quiet.write_text(WORK.replace("sleep 900", "true"))
        return lambda turn: kind.obedient(
            f"sh {quiet} {re.findall(r'test -f card-([0-9]+)', turn.prompt)[0]}"
        )(turn)

    steps = {n: {"tool": "bash", "input": {"command": f"{work} {n}"}} for n in range(cards + 1)}
    rules = [{"match": CHECK.format(number=n), "steps": [step]} for n, step in steps.items()]
    model = hosts.enter_context(model_server.serving(rules, project.folder / "requests"))
    uhp = hosts.enter_context(uhp_host.UhpHost(project.folder / "host", hosted(uhp_host)).serving())
    bridge = hosts.enter_context(bridge_host.BridgeHost(hosted(bridge_host)).serving())
    project.env |= {"HOUSE_PASS": api_kit.KEY, "HOST_KEY": uhp_host.KEY, "FACTORY_PANES": "tmux"}
    project.env |= {"BRIDGE_LOGIN": bridge_host.LOGIN}
    own = f'test "$FACTORY_STEP" != work || {work} "$FACTORY_CARD"\n'
    turn = [
        acp_agent.permission(kind="edit"),
        {"shell": own},
        acp_agent.say("Done."),
        acp_agent.END,
    ]
    return {
        "acp": acp_agent.stand_in(project.control, turn),
        "api": api_kit.profile(model),
        "uhp": Profile(name="uhp", protocol="uhp", command=uhp.url, key_env="HOST_KEY"),
        "bridge": Profile(name="b", protocol="acp", command=bridge.url, key_env="BRIDGE_LOGIN"),
        "pane": tmux.profile(tmux.START + own + tmux.hook("Stop", last_assistant_message="Done.")),
    }


def _add_cards(project: Rig, count: int) -> None:
    store = project.store()
    with store.transaction() as transaction:
        for number in range(1, count + 1):
            own = {
                "body": "Long enough to be argued over. " * 20 * (number % 4 == 1),
                "examine": number % 5 == 1,
                "reviewers": number % 6 == 3,
                "lever": "more" if number % 4 == 3 else None,
                "holdouts": [store.blobs.put_text(f"test -s card-{number}.txt")] * (number % 2),
            }
            spec = Spec(
                title=f"Card {number}",
                accept=("The file is there.",),
                checks=(CHECK.format(number=number),),
                onto="main",
                **own if number % 10 else {"to": "kid"},
            )
            transaction.append(e.CardCreated(card=number, spec=spec, branch=f"factory/{number}"))
