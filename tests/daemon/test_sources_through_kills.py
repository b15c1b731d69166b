"""Each trigger gives one card through 50 kills, with the real `gh` against a stand-in API."""

import math
import random
import signal
import sys
import time
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

import pytest

from tests.kit.forks import Zygote
from tests.kit.github_issues import LIMITS, IssueTracker
from tests.kit.project import Project, wait_until
from tests.kit.unattended import install

HOUR = 3600
DAY = 24 * HOUR
# Where two days pass at once, their two times give one card.
DAYS = (1, 2, 4, 5, 6, 8, 9, 10, 11, 12)
EDITED = (3, 6, 9)  # These issues change after their first label, and meet a rate limit.
SOURCES = [
    {"kind": "schedule", "cron": "0 3 * * *", "title": "Nightly"},
    {"kind": "issues", "comment": True, "poll_seconds": 0.1},
    {"kind": "red-target"},
]

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="The clock moves only in forks.")


class Nights:
    """A project whose daemon is killed at the moments that the test chooses."""

    def __init__(self, project, tracker):
        self.project, self.tracker, self.kills = project, tracker, 0
        self.noon = time.time() // DAY * DAY + DAY + 12 * HOUR
        self._chance = random.Random(0)
        self._file = project.folder / "clock"
        project.env |= {"CLOCK_AHEAD": str(self._file), "TZ": "UTC"}
        self.move_clock(self.noon)

    def move_clock(self, moment):
        self.now = moment
        (draft := self._file.with_suffix(".new")).write_text(str(moment - time.time()))
        draft.replace(self._file)

    def wait_out_rate_limit(self):
        limits = self.project.events("issues.postponed")
        if limits and (end := self._time(limits[-1]) + limits[-1]["seconds"]) > self.now:
            self.move_clock(end)

    def kill_at_random(self, meanwhile=lambda: None):
        """After a few calls of GitHub or a few events, whichever comes first."""
        calls = len(self.tracker.calls) + self._chance.randint(2, 14)
        events = len(self.project.events()) + self._chance.randint(2, 6)
        self.kill(lambda: len(self.project.events()) >= events, calls, meanwhile)

    def kill(self, is_time, calls=math.inf, meanwhile=lambda: None):
        """A daemon is also killed whenever GitHub has taken a comment and not yet said so."""
        seen = len(self.project.events())
        daemon = self.project.spawn("start")

        def on_call(call):
            if call == "comments" or len(self.tracker.calls) >= calls:
                daemon.kill()

        self.tracker.after = on_call
        wait_until(lambda: len(self.project.events()) > seen or daemon.poll())
        meanwhile()
        wait_until(lambda: self.wait_out_rate_limit() or daemon.poll() or is_time())
        daemon.kill()
        assert daemon.wait() == -signal.SIGKILL, daemon.output.read_text()
        assert "Traceback" not in daemon.output.read_text()
        self.tracker.after = lambda call: None
        self.kills += 1

    def live_through(self, number, day):
        """Fire a trigger of each kind, or mend the target, and kill five daemons."""
        self.kill_at_random(lambda: self._fire(number, day))
        self.kill_at_random()
        self.kill(lambda: self._is_judged(number))
        self.kill_at_random(lambda: self._label_again(number))
        self.kill(lambda: self.tracker.told(number))
        self.wait_out_rate_limit()
        self.project.drain()

    def cards(self, kind):
        created = self.project.events("card.created")
        return [event for event in created if event["spec"]["trigger"]["kind"] == kind]

    def _fire(self, number, day):
        tracker = self.tracker
        self.move_clock(self.noon + day * DAY)
        self.project.commit({"health": "bad\n" if number % 2 else "good\n"})
        with tracker.lock:
            tracker.open(number, body="As first written.", by=None)
            for login in ("tom", "maya", "tom"):
                tracker.say(number, login, "A remark.")
            tracker.label(number)
            if number in EDITED:
                tracker.edit(number, "As edited.")
                tracker.before = partial(self._limit_until_logged, EDITED.index(number))

    def _limit_until_logged(self, index, call):
        if call == "LabelledIssues" and len(self.project.events("issues.postponed")) <= index:
            return LIMITS[index]
        return None

    def _label_again(self, number):
        with self.tracker.lock:
            self.tracker.unlabel(number)
            self.tracker.label(number)

    def _is_judged(self, number):
        skipped = self.project.events("issue.skipped", number=number)
        return skipped or len(self.cards("issues")) >= number

    def _time(self, event):
        return datetime.fromisoformat(event["ts"]).timestamp()


@pytest.fixture
def nights(tmp_path):
    with (
        closing(Zygote("moved_clock.py")) as zygote,
        closing(Project(tmp_path / "nights", zygote)) as project,
    ):
        install(project, "caffeinate", "exec cat")
        project.create({"health": "good\n"}, consult="never")
        project.script(work="echo 'QUESTION: Which one?'")
        with closing(IssueTracker(project)) as tracker:
            nights = Nights(project, tracker)
            checks = [{"name": "health", "command": "grep -q good health"}]
            project.configure(sources=SOURCES, checks=checks)
            project.drain()
            yield nights


@pytest.mark.timeout(900)
def test_each_trigger_gives_one_card_through_fifty_kills(nights):
    project, tracker = nights.project, nights.tracker
    for number, day in enumerate(DAYS, 1):
        nights.live_through(number, day)
        counts = [len(nights.cards(kind)) for kind in ("schedule", "issues", "red-target")]
        assert counts == [number, number, (number + 1) // 2], f"on day {day}"
        assert [len(tracker.told(each)) for each in tracker.issues] == [1] * number
        project.ok("cancel", nights.cards("schedule")[-1]["card"])

    assert nights.kills == 50
    firsts = [nights.noon + day * DAY + 15 * HOUR for day in (0, *DAYS[:-1])]
    times = [datetime.fromtimestamp(moment, UTC).isoformat() for moment in firsts]
    assert [card["spec"]["trigger"]["key"] for card in nights.cards("schedule")] == times
    issues = [card["spec"]["issue"] for card in nights.cards("issues")]
    assert [issue["number"] for issue in issues] == list(tracker.issues)
    assert tuple(issue["number"] for issue in issues if "As edited." in issue["text"]) == EDITED
    assert tuple(event["number"] for event in project.events("issue.skipped")) == EDITED
    assert len(project.events("issues.postponed")) == len(LIMITS)
