"""Many cards on one board, each with scripts of its own, so that one daemon plays them all."""

import json

from tests.kit.project import PASS

DONE = "touch done-$FACTORY_CARD"
# Red in another way each round, so that the rounds do not fail alike.
MISS = "echo miss $FACTORY_ROUND >why-$FACTORY_CARD"
LONG = ("--accept", "it is right") * 4


def say(*lines):
    return "\n".join(f"echo '{line}'" for line in lines)


def from_round(number, then=DONE, before=MISS):
    return f"if [ $FACTORY_ROUND -ge {number} ]; then {then}; else {before}; fi"


USUAL = {
    "examine": "true",
    "plan": say("A plan."),
    "consult": say("DECISION: proceed"),
    "work": DONE,
    "strengthen": "true",
    "triage": say("TRIAGE: fixable"),
    "grade": PASS,
    "route": say("ROUTE: escalate"),
}


class Board:
    def __init__(self, project):
        self.project, self.ids, self.drains = project, {}, []
        project.configure(pause_after_escalations=0)
        own = '"$CONTROL/$FACTORY_CARD-$FACTORY_STEP.sh"'
        project.script(**{s: f"[ -f {own} ] && exec sh {own}\n{text}" for s, text in USUAL.items()})

    def add(self, name, *flags, check="cat why-{0} 2>/dev/null; test -f done-{0}", **steps):
        number = self.ids[name] = len(self.ids) + 1
        self.project.script(**{f"{number}-{step}": text for step, text in steps.items()})
        checks = ("--check", check.format(number)) if check else ()
        assert self.project.task(name, *checks, *flags) == number

    def drain(self):
        """Runs the installed program, and keeps the cards as it left them."""
        self.project.installed = True
        done = self.project.drain()
        self.project.installed = False
        assert done.returncode in (0, 1), done.stderr
        turns = [turn.split() for turn in self.project.turns()]
        cards = {}
        for column in json.loads(self.project.ok("board", "--json")).values():
            for card in column:
                own = (f"{step}:{role}" for n, step, role, _ in turns if int(n) == card["id"])
                cards[card["title"]] = card | {"dialogue": " ".join(own)}
        self.drains.append(cards)

    def card(self, name, drain=-1):
        return self.drains[drain][name]

    def turns(self, name, drain=-1):
        """Each as STEP:ROLE."""
        return self.card(name, drain)["dialogue"]

    def prompt(self, name, step="work"):
        return self.project.prompt(step, self.ids[name])

    def file(self, name, path):
        (found,) = self.project.home.glob(f"board/*/{self.ids[name]}-*/{path}")
        return found.read_text()

    def run(self, command, name, *args):
        return self.project.run(command, self.ids[name], *args)
