"""The rules of a consult, in which the critic speaks, may summon other roles, and decides."""

from collections.abc import Mapping

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.card_scope import is_vague, is_wide
from bandit_py.core.cards.moves import Start
from bandit_py.core.cards.replies import Decision
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import Settings

MAX_ASKS = 3  # For one answer, from a seat that gives none.
MAX_SUMMONS = 3  # On one card.
TRIVIAL_CRITERIA = 3
TRIVIAL_CHARACTERS = 500


def wants_consult(card: Card, settings: Settings) -> bool:
    """Tell whether the critic reviews a plan before the work."""
    if settings.consult == "needed":
        return is_vague(card.spec) or is_wide(card.spec)
    if settings.consult != "auto":
        return settings.consult == "always"
    spec = card.spec
    size = len(spec.title) + len(spec.body) + sum(map(len, spec.accept))
    if spec.issue:
        size += len(spec.issue.text)
    return len(spec.accept) > TRIVIAL_CRITERIA or size > TRIVIAL_CHARACTERS


def summonable_serfs(card: Card, crew: Mapping[str, Serf]) -> dict[str, Serf]:
    """Return the serfs that the critic may call in, by name: none once the card is at its limit."""
    consults = [turn for turn in card.history(e.TurnFinished) if turn.step == "consult"]
    if sum(map(_is_guest, consults)) >= MAX_SUMMONS:
        return {}
    return {name: serf for name, serf in crew.items() if serf.summonable and name != "critic"}


def after_consult(card: Card, crew: Mapping[str, Serf]) -> Start | e.CardEvent | Decision | None:
    """Return the consult's next turn or event, or the critic's decision once it is over.

    None means that the consult is over and the critic gave no decision.
    """
    last = card.dialogue.turns[-1]
    said = last.said
    occasion = last.turn.occasion
    ask_critic = Start(card.id, "consult", "critic", occasion=occasion)
    if _is_guest(last):
        return ask_critic
    guests = [turn.turn.role for turn in card.dialogue.turns if _is_guest(turn)]
    if said.summon == "specialist" and occasion == "wall":
        return e.SpecialistCalled(card=card.id, mission=said.mission)
    if said.summon and not (said.decision and said.summon in guests):
        if said.summon in summonable_serfs(card, crew):
            return Start(card.id, "consult", said.summon, occasion=occasion)
        if not card.dialogue.has_note:
            return e.SummonRefused(card=card.id, text=_refusal(card, said.summon, crew))
    # Each summons took two turns: the critic's call and the guest's answer.
    unanswered = len(card.dialogue.turns) - 2 * len(guests)
    # A plan or an objection needs the critic's decision; elsewhere it is not waited for.
    if said.decision is None and occasion in ("plan", "word") and unanswered < MAX_ASKS:
        return ask_critic
    return said.decision


def _is_guest(turn: e.TurnFinished) -> bool:
    """Tell whether a consult's turn was taken by a role other than the critic."""
    return turn.turn.role != "critic"


def _refusal(card: Card, name: str, crew: Mapping[str, Serf]) -> str:
    """Return the sentence that tells the critic why the role `name` was not summoned."""
    if known := summonable_serfs(card, crew):
        return f"'{name}' is not a role that can be summoned. Choose from: {', '.join(known)}."
    return f"'{name}' was not summoned: a card has {MAX_SUMMONS} summons at most. Decide without."
