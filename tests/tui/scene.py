"""A morning's log in which every time, pid and commit is fixed, and a way to read the screen."""

import asyncio
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

from textual.events import Paste
from textual.pilot import Pilot
from textual.strip import Strip

from bandit_py.actions.factory import factory_at
from bandit_py.core import events as e
from bandit_py.core.cards.replies import read_reply
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.settings import RunOptions, Seat, Settings
from bandit_py.core.events.results import CheckRun, GateResult, Work
from bandit_py.core.usage import Usage
from bandit_py.store.locks import daemon_lock, log_lock
from bandit_py.store.paths import ProjectPaths
from bandit_py.tui.app import Dashboard
from tests.kit.project import DEADLINE_SECONDS

DAWN = datetime(2026, 1, 30, 9, 0, tzinfo=UTC).timestamp()
SEAT = Seat(agent="claude", model="anthropic/sonnet")
BEFORE = 'def slug(title):\n    return title.replace(" ", "-")\n'
AFTER = """import re


def slug(title):
    # Only what is safe in an address.
    return "-".join(re.findall("[a-z0-9]+", title.lower()))
"""
TITLES = (
    "Count each item's quantity in the total",
    "Make slugs safe for URLs",
    "Ship orders of 50 or more for free",
    "Round prices to whole cents",
    "Page the order history",
    "Email a receipt",
)


def open_factory(project):
    return factory_at(ProjectPaths(project.root, project.root / ".git"), print)


class Scene:
    def __init__(self, project):
        date = "2026-01-30T08:00:00Z"
        project.env |= {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        project.git("init", "--quiet", "--initial-branch=main")
        project.write({".git/info/exclude": ".bandit/\n"})
        self.project = project
        self.base = project.commit({"slugs.py": BEFORE})
        self.work = Work(base=self.base, head=project.commit({"slugs.py": AFTER}))
        self.factory = open_factory(project)
        self.now = DAWN
        self.seq = 0
        self.factory.project.events.mkdir(parents=True)
        self.factory.project.live.mkdir(parents=True)
        self.log = project.home / "events/000001.jsonl"
        self.blob = self.factory.store.blobs.put_text
        settings = Settings(agent=SEAT.agent, model=SEAT.model, budget_usd=5)
        self.add(e.SettingsChanged(settings=settings, blob=self.blob("{}")))
        for role in ("actor", "critic", "grader", "master", "reviewer"):
            self.add(e.FileChanged(path=f"serfs/{role}/prompt.md", blob="0", by="factory"))

    def dashboard(self, **options):
        return Dashboard(open_factory(self.project), clock=lambda: self.now + 83, **options)

    @contextmanager
    def daemon(self):
        """Its lock is taken as a daemon takes it, so that no look at it is in the way."""
        with ExitStack() as held:
            with log_lock(self.factory.project):
                held.enter_context(daemon_lock(self.factory.project))
            yield

    def rewrite_log(self, content):
        with log_lock(self.factory.project):
            self.log.write_bytes(content)

    def add(self, *events):
        lines = []
        for event in events:
            self.seq = self.seq + 1
            self.now = self.now + 7
            stamp = {"seq": self.seq, "ts": datetime.fromtimestamp(self.now, UTC).isoformat()}
            lines.append(event.model_copy(update=stamp).model_dump_json() + "\n")
        with log_lock(self.factory.project), self.log.open("a") as file:
            file.write("".join(lines))

    def card(self, number, title, **fields):
        spec = Spec(title=title, onto="main", **fields)
        self.add(e.CardCreated(card=number, spec=spec, branch=f"factory/{number}"))

    def begin(self, card, step, role=None, round=1):
        keys = {"card": card, "step": step, "token": f"{step}{card}"}
        self.add(e.StepStarted(**keys, round=round, role=role, seat=role and SEAT))
        return keys

    def turn(self, card, step, role, text, round=1):
        usage = Usage(input_tokens=9000, cost_usd=0.21 if step == "work" else 0.03)
        blobs = dict.fromkeys(("reply", "transcript"), self.blob(text))
        turn = e.Turn(role=role, seat=SEAT, round=round, usage=usage, **blobs)
        keys = self.begin(card, step, role, round)
        work = self.work if step == "work" else None
        self.add(e.TurnFinished(**keys, turn=turn, said=read_reply(text), work=work))

    def gate(self, card, failure=None):
        check = {"name": "check", "command": "pytest tests", "owner": "user", "seconds": 1.2}
        red = {"green": False, "summary": "exit 1", "output": self.blob(failure or "1 failed")}
        green = {"green": True, "summary": "exit 0", "output": self.blob("2 passed")}
        runs = [
            CheckRun(**check, side="base", **red),
            CheckRun(**check, side="candidate", **(red if failure else green)),
        ]
        word = {"cause": "the check failed"} if failure else {"evidence": "proven"}
        result = GateResult(base=self.base, commit=self.work.head, runs=runs, **word)
        self.add(e.GateFinished(**self.begin(card, "gate"), result=result))

    def hold(self, card, reason="It is green, and waits for your approval."):
        self.add(
            e.CardHeld(
                card=card, reason=reason, command=f"factory approve {card}", awaits_approval=True
            )
        )

    def stream(self, card, text):
        with (self.factory.project.live / f"work{card}").open("a") as file:
            file.write(text)

    def morning(self):
        """Card 1 is done, 2 in review, 3 and 4 in flight, and 5 and 6 in the backlog."""
        self.add(e.DaemonStarted(pid=0, token="daemon", run=RunOptions()))
        options = {2: {"accept": ["a slug has no punctuation"]}, 5: {"after": [4]}}
        for number, title in enumerate(TITLES, 1):
            own = options.get(number, {}) | {"priority": int(number == 6)}
            self.card(number, title, checks=["pytest tests"], **own)
        self.turn(1, "work", "actor", "Done.")
        self.gate(1)
        self.add(e.CardLanded(**self.begin(1, "land"), commit=self.work.head))
        self.turn(2, "plan", "actor", "I will lower the title's case.")
        self.turn(2, "consult", "critic", "Punctuation needs handling too.\nDECISION: amend")
        self.turn(2, "work", "actor", "[Edit: slugs.py]\nSlugs are in lower case now.")
        self.gate(2, "AssertionError: 'tea-&-cake!' != 'tea-cake'\n1 failed, 1 passed")
        self.add(e.MessageSent(card=2, role="actor", text="Use no new dependency."))
        self.turn(2, "work", "actor", "[Edit: slugs.py]\n[Bash: pytest]\nBoth pass.", round=2)
        self.gate(2)
        verdict = "It keeps letters and digits.\nCRITERION 1: met\nVERDICT: pass\nCONFIDENCE: 0.9"
        self.turn(2, "grade", "grader", verdict, round=2)
        self.hold(2)
        self.turn(4, "work", "actor", "Done.")
        self.begin(4, "gate")
        keys = self.begin(3, "work", "actor")
        spent = Usage(input_tokens=4000, cost_usd=0.08)
        self.add(e.TurnProgressed(**keys, usage=spent, action="thinking"))
        self.add(e.MessageSent(card=3, role="critic", text="Is 50 before tax, or after?"))
        self.stream(3, "[Read: shipping.py]\nThe fee ignores the total.\n[Edit: shipping.py]\n")
        return self


def text_of(app):
    update = app.screen._compositor.render_full_update()
    return "\n".join(Strip.join(strips).text.rstrip() for strips in update.strips)


async def until(pilot, wanted):
    """Waits for these words on the screen, or for a condition."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (wanted() if callable(wanted) else wanted in text_of(pilot.app)):
        assert time.monotonic() < deadline, f"gave up waiting for {wanted}\n{text_of(pilot.app)}"
        await asyncio.sleep(0.02)


async def settle(pilot):
    """Textual's pause goes by CPU time, so it misses an action that waits for git or a lock."""
    app = pilot.app
    calm = 0
    deadline = time.monotonic() + DEADLINE_SECONDS
    while calm < 2:  # What the last round has handled may have caused more.
        assert time.monotonic() < deadline, f"it does not come to rest\n{text_of(app)}"
        await pilot.pause(0.005)
        nodes = (app, *app.screen.walk_children(with_self=True))
        is_busy = any(not worker.is_finished for worker in app.workers)
        calm = 0 if is_busy or any(node.message_queue_size for node in nodes) else calm + 1


class PatientPilot(Pilot):
    """Each key and click has its whole effect before the next."""

    async def press(self, *keys):
        for key in keys:
            await super().press(key)
            await settle(self)

    async def click(self, *args, **options):
        await super().click(*args, **options)
        await settle(self)


def drive(app, steps, size=(80, 24), **options):
    async def run():
        async with app.run_test(size=size, **options):
            await settle(pilot := PatientPilot(app))
            await steps(pilot)

    asyncio.run(run())


async def type_in(pilot, text):
    """As one paste, which is quicker than key by key."""
    await until(pilot, lambda: pilot.app.focused)
    pilot.app.post_message(Paste(text))
    await settle(pilot)


async def click(pilot, words):
    await until(pilot, words)
    await settle(pilot)
    lines = enumerate(text_of(pilot.app).split("\n"))
    await pilot.click(offset=next((line.index(words), y) for y, line in lines if words in line))
