"""The form that adds or edits a card."""

from aiohttp import web

from bandit_py.actions.everyday.task import add_card
from bandit_py.actions.inspect.board import read_card
from bandit_py.actions.steer.edit import edit_from_form
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.form_fields import ALL_FIELDS, form_changes, form_texts
from bandit_py.core.events import CardEdited
from bandit_py.web.routing import CARD, NO_DAEMON, Outcome, Visit, action, page


def show_new(visit: Visit) -> web.Response:
    """Return the empty form."""
    return _form(visit, None)


def show_edit(visit: Visit) -> web.Response:
    """Return the form, filled with what the card says."""
    return _form(visit, read_card(visit.factory, visit.number))


def add(visit: Visit) -> Outcome:
    """Add a card, and go to its page."""
    added = add_card(visit.factory, form_changes(None, form_texts(None), _posted(visit)))
    for warning in added.warnings:
        visit.factory.store.warn(warning)
    adopted = "".join(f"\nAdopted as a check: {check}" for check in added.adopted)
    waits = "" if added.daemon_runs else f" {NO_DAEMON}"
    return Outcome(f"Added card {added.card.id}.{waits}{adopted}", f"cards/{added.card.id}")


def edit(visit: Visit) -> Outcome:
    """Save the fields that were changed, and go to the card's page."""
    number = visit.number
    is_changed = edit_from_form(visit.factory, number, _posted(visit, "before-"), _posted(visit))
    result = "edited" if is_changed else "as it was"
    return Outcome(f"Card {number} is {result}.", f"cards/{number}")


def _form(visit: Visit, card: Card | None) -> web.Response:
    """Return the page with the form for this card, or for a new one."""
    return visit.html(
        "card_form.html",
        card=card,
        fields=ALL_FIELDS,
        texts=form_texts(card.spec if card else None),
        edits=len(card.history(CardEdited)) if card else 0,
    )


def _posted(visit: Visit, prefix: str = "") -> dict[str, str]:
    """Return the text of each field. A box that is not ticked is not sent, and so is empty."""
    return {name: visit.fields.get(prefix + name, "") for name in ALL_FIELDS}


ROUTES = (
    page("/new", show_new),
    action("/new", add),
    page(f"{CARD}/edit", show_edit),
    action(f"{CARD}/edit", edit),
)
