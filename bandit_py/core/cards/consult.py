"""One consult: the critic speaks, may call in other voices, and decides."""

from collections.abc import Mapping

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import Start
from bandit_py.core.cards.replies import Decision
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import Settings

MAX_ASKS = 3  # For one answer, from a seat that gives none.
MAX_SUMMONS = 3  # On one card.
TRIVIAL_CRITERIA = 3
TRIVIAL_CHARACTERS = 500


def wants_consult(card: Card, settings: Settings) -> bool:
    if settings.consult != "auto":
        return settings.consult == "always"
    spec = card.spec
    size = len(spec.title) + len(spec.body) + sum(map(len, spec.accept))
    size += len(spec.issue.text) if spec.issue else 0
    return len(spec.accept) > TRIVIAL_CRITERIA or size > TRIVIAL_CHARACTERS


def summonable(card: Card, crew: Mapping[str, Serf]) -> dict[str, Serf]:
    guests = [t for t in card.history(e.TurnFinished) if t.step == "consult" and _is_guest(t)]
    known = {name: serf for name, serf in crew.items() if serf.summonable and name != "critic"}
    return known if len(guests) < MAX_SUMMONS else {}


def after_consult(card: Card, crew: Mapping[str, Serf]) -> Start | e.CardEvent | Decision | None:
    """The consult's next move, or else its decision. None: the critic never gave one."""
    last = card.dialogue.turns[-1]
    said, occasion = last.said, last.turn.occasion
    ask_critic = Start(card.id, "consult", "critic", occasion=occasion)
    if _is_guest(last):
        return ask_critic
    guests = [turn.turn.role for turn in card.dialogue.turns if _is_guest(turn)]
    if said.summon == "specialist" and occasion == "wall":
        return e.SpecialistCalled(card=card.id, mission=said.mission)
    if said.summon and not (said.decision and said.summon in guests):
        if said.summon in summonable(card, crew):
            return Start(card.id, "consult", said.summon, occasion=occasion)
        if not card.dialogue.has_note:
            return e.SummonRefused(card=card.id, text=_refusal(card, said.summon, crew))
    unanswered = len(card.dialogue.turns) - 2 * len(guests)
    # A plan or an objection needs the critic's word; elsewhere its advice is not waited for.
    if said.decision is None and occasion in ("plan", "word") and unanswered < MAX_ASKS:
        return ask_critic
    return said.decision


def _is_guest(turn: e.TurnFinished) -> bool:
    return turn.turn.role != "critic"


def _refusal(card: Card, name: str, crew: Mapping[str, Serf]) -> str:
    if known := summonable(card, crew):
        return f"'{name}' is not a role that can be summoned. Choose from: {', '.join(known)}."
    return f"'{name}' was not summoned: a card has {MAX_SUMMONS} summons at most. Decide without."
