"""Which of the actor's commands the gate is asked to run."""

from bandit_py.core import events as e
from bandit_py.core.config.settings import Settings
from bandit_py.core.secrets import Secrets
from bandit_py.steps.card_checks import card_request
from bandit_py.store.blobs import Blobs
from bandit_py.store.paths import ProjectPaths
from tests.core.cards.test_dialogue import card_after, gate, work
from tests.core.cards.test_questions import answered


def test_the_actors_check_outlives_a_question_about_a_conflict(tmp_path):
    returned = [e.CardReturned(card=1, cause="it conflicts")]
    card = card_after(
        work(verification_command="test -f a") + gate() + returned + answered() + work()
    )
    blobs = Blobs(ProjectPaths(tmp_path, tmp_path / ".git"), Secrets())
    request = card_request(card, Settings(), blobs, "base", "head", landing=False)
    assert "test -f a" in [check.command for check in request.checks]
