"""A card's checks: each run of the gate, from the base to the candidate, with the outputs."""

from functools import partial

from aiohttp import web

from bandit_py.actions.inspect.board import read_blob, read_card
from bandit_py.actions.inspect.card_files import attachments, where_worked
from bandit_py.core import events as e
from bandit_py.core.attempts.views import own_attempt_first
from bandit_py.core.describe.findings import gate_findings
from bandit_py.core.describe.receipt import is_only_on_base, runs_by_check
from bandit_py.core.describe.step_events import describe_gate
from bandit_py.core.text import clip
from bandit_py.web.routing import CARD, Visit, page


def show_checks(visit: Visit) -> web.Response:
    """Return the gate's runs, the latest first, and the tests that the examiner wrote."""
    card = read_card(visit.factory, visit.number)
    factory, worked = where_worked(visit.factory, card)
    return visit.html(
        "card_checks.html",
        card=card,
        gates=own_attempt_first(worked, e.GateFinished),
        exam=() if factory.store.refusal else worked.attempt.exam or (),
        is_full="full" in visit.fields,
        read=partial(read_blob, factory),
        attachments=partial(attachments, factory),
        clip=clip,
        describe_gate=describe_gate,
        gate_findings=gate_findings,
        is_only_on_base=is_only_on_base,
        runs_by_check=runs_by_check,
    )


ROUTES = (page(CARD + "/checks", show_checks),)
