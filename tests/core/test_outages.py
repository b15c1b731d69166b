"""Unknown words that hit several cards alike, on a made-up clock."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.schedule.agenda import schedule
from bandit_py.core.schedule.outages import blame_provider
from tests.core.test_schedule import HOUR, Scenario


class Outage(Scenario):
    def log(self, event):
        super().log(blame_provider(self.state, event, self.now))

    def crash_for(self, seconds, fingerprint):
        """Have every turn crash for so long. Returns the numbers of the cards in review."""
        end = self.now + seconds
        while self.now < end:
            agenda = schedule(self.state, self.now)
            for event in agenda.events:
                self.log(event)
            if agenda.starts:
                self.fail("crash", fingerprint=fingerprint())
            elif not agenda.events:
                self.now = min((wait.resume_at for wait in agenda.waits.values()), default=end)
        return [card.id for card in self.state.open_cards() if card.hold]


@pytest.mark.parametrize("workers", [1, 3])
def test_an_outage_in_unknown_words_is_waited_out_but_not_for_ever(workers):
    outage = Outage(workers=workers, pause_after_escalations=0)
    assert outage.crash_for(HOUR, lambda: "same") == []
    assert outage.backoff.stopped
    assert "failed alike" in outage.backoff.fault.message
    assert outage.crash_for(5 * HOUR, lambda: "same") == [1, 2, 3]
    assert {card.rounds for card in outage.state.open_cards()} == {0}


def test_the_cards_go_on_after_the_outage():
    outage = Outage()
    outage.crash_for(600, lambda: "same")
    outage.wait()
    assert outage.start()


@pytest.mark.parametrize(("cards", "words"), [(1, "aaa"), (2, "abcdef"), (2, [None] * 6)])
def test_other_crashes_are_the_cards_own(cards, words):
    outage = Outage(cards, workers=1, pause_after_escalations=0)
    assert len(outage.crash_for(60, iter(words).__next__)) == cards


def test_an_old_crash_excuses_no_new_one():
    outage = Outage(1)
    outage.crash_for(2 * HOUR, lambda: "same")
    outage.log(e.CardCreated(card=2, spec=outage.state.cards[1].spec, branch="factory/2"))
    assert outage.crash_for(60, lambda: "same") == [1, 2]
