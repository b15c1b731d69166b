"""When a schedule is due, what the board says of it, and which configs are refused."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.spec import Spec, Trigger
from bandit_py.core.config.cron import time_after
from bandit_py.core.config.settings import RunOptions, Settings
from bandit_py.core.errors import FactoryError
from bandit_py.core.fold import fold
from bandit_py.core.schedule.jobs import due_jobs
from bandit_py.core.sources.describe import outlooks
from bandit_py.core.sources.schedule import due_time
from bandit_py.core.state import State

MINUTE = 60
START = datetime(2026, 1, 5, 12, 0, 30, tzinfo=UTC).timestamp()
SCHEDULE = {"kind": "schedule", "cron": "*/5 * * * *", "title": "Hunt"}


def at(minutes):
    """The time at which the clock reads so many minutes past noon."""
    return START - 30 + minutes * MINUTE


class Log:
    def __init__(self, **options):
        self.state = State()
        self.configure(START, **options)

    def append(self, event, moment):
        stamp = {"seq": self.state.seq + 1, "ts": datetime.fromtimestamp(moment, UTC).isoformat()}
        fold(self.state, event.model_copy(update=stamp))

    def configure(self, moment, **options):
        settings = Settings.read({"sources": [SCHEDULE | options]}, "config.json")
        self.source = settings.sources[0]
        self.append(e.SettingsChanged(settings=settings, blob="b"), moment)

    def due(self, moment):
        return due_time(self.state, self.source, moment)

    def fire(self, moment):
        key = str(self.due(moment))
        trigger = Trigger(kind="schedule", source=self.source.name, key=key, text="A schedule")
        spec = Spec(title="Hunt", onto="main", trigger=trigger)
        self.append(e.CardCreated(card=self.state.card_count + 1, spec=spec, branch="b"), moment)

    def close(self, moment):
        self.append(e.CardCancelled(card=self.state.card_count), moment)

    def outlook(self, moment):
        return outlooks(self.state, moment, daemon_runs=True)[0]


def test_the_first_time_is_after_the_source_was_set_up():
    log = Log()
    assert log.due(at(5) - 1) is None
    assert log.outlook(at(1)).next_look == log.due(at(5)) == at(5)


def test_missed_times_give_one_card():
    log = Log()
    assert log.due(at(1001)) == at(5)
    log.fire(at(1001))
    log.close(at(1002))
    assert log.due(at(1004)) is None
    assert log.due(at(1005)) == at(1005)


def test_a_time_that_passes_while_the_last_card_is_open_is_skipped():
    log = Log()
    log.fire(at(5))
    assert log.due(at(21)) is None
    assert "while its card 1 is open" in log.outlook(at(21)).line
    log.close(at(22))
    assert log.due(at(24)) is None
    log.append(e.MessageSent(card=1, role="actor", text="Why?"), at(26))
    assert log.due(at(27)) == at(25)


def test_a_clock_that_is_set_back_repeats_no_time():
    log = Log()
    log.fire(at(5))
    log.close(at(2))
    assert log.due(at(6)) is None


def test_only_a_new_cron_line_starts_the_schedule_again():
    log = Log(cron="0 0 29 2 *")
    log.configure(at(31))
    assert log.due(at(34)) is None
    log.configure(at(36), body="Look harder.")
    assert log.due(at(36)) == at(35)


def test_the_daily_limit_holds_a_card_back_and_is_shown():
    log = Log(daily_limit=1)
    log.fire(at(5))
    log.close(at(6))
    assert log.due(at(600)) is None
    outlook = log.outlook(at(600))
    assert (outlook.is_at_limit, outlook.next_look) == (True, at(5 + 24 * 60))
    assert log.due(at(6 + 24 * 60))


@pytest.mark.parametrize(
    "event",
    [
        e.RunPaused(reason="a person asked for it", by="person"),
        e.DaemonStarted(pid=1, token="t", run=RunOptions(only=(1,))),
    ],
    ids=["a pause", "--only"],
)
def test_no_card_is_added_under(event):
    log = Log()
    assert [job.name for job in due_jobs(log.state, at(6))] == ["schedule"]
    log.append(event, at(1))
    assert not list(due_jobs(log.state, at(6)))
    assert "adds no card" in log.outlook(at(6)).line


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("30 2 * * *", "2026-03-29T00:00+01:00", ["03-29 03:00 CEST", "03-30 02:30 CEST"]),
        ("30 2 * * *", "2026-10-25T00:00+02:00", ["10-25 02:30 CEST", "10-26 02:30 CET"]),
        ("30 2 * * *", "2026-10-25T02:15+01:00", ["10-26 02:30 CET"]),
        ("30 * * * *", "2026-10-25T02:00+02:00", ["10-25 02:30 CEST", "10-25 02:30 CET"]),
    ],
    ids=["a skipped hour", "a repeated hour", "within its second pass", "hourly"],
)
def test_clock_changes(cron, after, expected):
    zone = ZoneInfo("Europe/Berlin")
    moment = datetime.fromisoformat(after).timestamp()
    for text in expected:
        moment = time_after(cron, moment, zone)
        assert f"{datetime.fromtimestamp(moment, zone):%m-%d %H:%M %Z}" == text


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (SCHEDULE | {"cron": "@daily"}, "cron: '@daily' must have five fields"),
        (SCHEDULE | {"cron": "0 0 3 * * 1"}, "must have five fields"),
        (SCHEDULE | {"cron": "0 25 * * *"}, "'0 25 * * *' names no time: bad hour. For example"),
        (SCHEDULE | {"cron": "0 0 31 2 *"}, "names no time: bad day-of-month"),
        (SCHEDULE | {"cron": "0 0 */31 2 1#5"}, "names no time: no date fits"),
        (SCHEDULE | {"title": "x" * 1001}, "title: is over 1,000 characters"),
        (SCHEDULE | {"Cron": "0 3 * * 1"}, "unknown key 'Cron'. Did you mean 'cron'?"),
        ({"kind": "Schedule"}, "no kind 'Schedule'. Did you mean 'schedule'?"),
        ({"kind": "red_target"}, "Did you mean 'red-target'?"),
        ({"kind": ["jira"]}, "Choose from: issues, red-target, schedule."),
        ({"Kind": "issues"}, "sources.0: needs the key 'kind', in lower case"),
        ("issues", 'must be an object such as {"kind": "red-target"}, not \'issues\''),
    ],
)
def test_a_bad_source_is_refused(entry, words):
    with pytest.raises(FactoryError) as refusal:
        Settings.read({"sources": [entry]}, "config.json")
    assert words in str(refusal.value)
