import json

import pytest

LINT = {"name": "lint", "command": "! grep -L licensed *.txt | grep ."}
# It does as it is told, for better or worse.
ACTOR = """
if grep -q 'Touch nothing' "$PROMPT"; then exit
elif grep -q 'Write the word licensed' "$PROMPT"; then echo licensed
else echo plain; fi >"$FACTORY_CARD.txt"
"""
# Fills in the events that it was shown.
REFINER = """
events=$(sed -n 's/^Event \\([0-9]*\\):$/\\1/p' "$PROMPT" | paste -sd, -)
sed "s/\\"SHOWN\\"/[$events]/g" "$CONTROL/proposal"
"""


class Shop:
    """A project whose actor keeps missing a convention."""

    def __init__(self, project):
        self.project = project
        project.commit({"0.txt": "licensed\n"})
        project.configure(refine="auto", rounds=1, checks=[LINT], pause_after_escalations=0)
        project.script(work=ACTOR, refine=REFINER, triage="echo 'TRIAGE: prerequisite'")
        self.count = 0
        self.propose()

    def propose(self, *edits):
        usual = {"signature": "red:lint", "events": "SHOWN", "reason": "Nobody told it."}
        proposal = json.dumps({"edits": [usual | edit for edit in edits]})
        (self.project.control / "proposal").write_text(f"I see.\n```json\n{proposal}\n```\n")

    def add(self, cards):
        for _ in range(cards):
            self.count += 1
            self.project.task("Add a file", "--check", f"test -s {self.count}.txt")

    def run(self, cards):
        self.add(cards)
        return self.project.drain()

    def turns(self):
        return sum("refiner" in turn for turn in self.project.turns())

    def edits(self):
        passes = json.loads(self.project.ok("refine", "--history", "--json"))
        return [edit for passed in passes for edit in passed["edits"]]

    def statuses(self):
        return [edit["status"] for edit in self.edits()]

    def files(self):
        serfs = self.project.home / "serfs"
        paths = (*serfs.glob("*/*.md"), *serfs.glob("*/memory/*"))
        return {str(path.relative_to(serfs)): path.read_bytes() for path in paths}


@pytest.fixture
def shop(project):
    return Shop(project)
