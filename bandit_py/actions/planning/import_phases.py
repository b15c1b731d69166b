"""Makes cards from a phase document, and keeps the unstarted ones in step with it."""

import graphlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from bandit_py.actions.factory import Factory
from bandit_py.actions.planning.approvals import is_users_own
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.spec import PhaseOrigin, Spec
from bandit_py.core.errors import FactoryError
from bandit_py.core.phases.document import Phase, introduction, read_phases
from bandit_py.core.schedule.prerequisites import after_scaffold
from bandit_py.core.state import State
from bandit_py.daemon.file_edits import checked_out_branch, require_target
from bandit_py.steps.branch.names import free_branch
from bandit_py.store.blobs import digest
from bandit_py.store.files import decode, read_file

MAX_DOCUMENT_BYTES = 4_000_000
# `started`: the phase has changed, but its card is under way or over, and is left as it is.
Outcome = Literal["added", "updated", "unchanged", "started"]


@dataclass(frozen=True)
class ImportedPhase:
    phase: Phase
    card: Card
    outcome: Outcome


@dataclass(frozen=True)
class Imported:
    source: str
    phases: tuple[ImportedPhase, ...]  # From `start` on.
    orphans: tuple[Card, ...]  # Open cards whose phase is no longer in the document.

    @property
    def cards(self) -> list[Card]:
        return [entry.card for entry in self.phases]


def import_phases(
    factory: Factory, path: Path, start: int | None = None, checks_approved: bool | None = None
) -> Imported:
    """All or nothing. Unless `checks_approved` says, the log tells whose the checks are."""
    source = source_name(factory, path)
    text = read_document(path)
    phases = read_phases(text, source, factory.store.warn)
    numbers = [phase.number for phase in phases]
    if start is not None and start not in numbers:
        known = ", ".join(map(str, numbers))
        raise FactoryError(f"{source} has no Phase {start} to start from. Choose from: {known}.")
    if checks_approved is None:
        checks_approved = is_users_own(factory, source, text)
    with factory.session() as state:
        earlier = [state.cards[number] for number in state.imports.get(source, ())]
        cards = _match(phases, earlier)
        words = introduction(text, phases[0])
        context = factory.store.blobs.put_text(words) if words else None
        draft = _Draft(factory, state, {number: card.id for number, card in cards.items()})
        outcomes = [
            (phase, draft.take(phase, cards.get(phase.number), source, context, checks_approved))
            for phase in phases[0 if start is None else numbers.index(start) :]
        ]
        draft.require_no_cycle(source)
        factory.store.append(*draft.events)
        return Imported(
            source,
            tuple(ImportedPhase(p, state.cards[draft.ids[p.number]], how) for p, how in outcomes),
            tuple(c for c in earlier if c.id in state.open_ids and c.id not in draft.ids.values()),
        )


def source_name(factory: Factory, path: Path) -> str:
    """One name for the file, from whichever folder it is typed."""
    place, root = path.resolve(), factory.project.root.resolve()
    name = str(place.relative_to(root) if place.is_relative_to(root) else place)
    return name.encode(errors="backslashreplace").decode()


def read_document(path: Path) -> str:
    if (content := read_file(path, MAX_DOCUMENT_BYTES)) is None:
        raise FactoryError(f"There is no file {path}. Name a Markdown file that has phases.")
    return decode(content, str(path))


def _match(phases: list[Phase], earlier: list[Card]) -> dict[int, Card]:
    """By title before number, so that a phase put in between does not take another's card."""
    free = [(card.spec.origin, card) for card in earlier if card.spec.origin]
    cards: dict[int, Card] = {}
    for keys in (("title", "number"), ("title",), ("number",)):
        for phase in (phase for phase in phases if phase.number not in cards):
            for origin, card in free:
                if all(getattr(origin, key) == getattr(phase, key) for key in keys):
                    cards[phase.number] = card
                    free.remove((origin, card))
                    break
    return cards


class _Draft:
    """The events of one import, which are appended together."""

    def __init__(self, factory: Factory, state: State, ids: dict[int, int]) -> None:
        self._git, self._state, self.ids = factory.git, state, ids
        self._branches, self._count = factory.git.branches(), state.card_count
        self._onto: str | None = None
        self.events: list[e.CardCreated | e.CardEdited] = []

    def take(
        self, phase: Phase, card: Card | None, source: str, context: str | None, is_approved: bool
    ) -> Outcome:
        after = [self.ids[number] for number in phase.after if number in self.ids]
        wording = digest(ascii(replace(phase, line=0, number=0, after=())).encode())
        origin = PhaseOrigin(
            source=source,
            number=phase.number,
            title=phase.title,
            wording=wording,
            after=tuple(after),
            context=context,
            approved=is_approved,
        )
        fields = {
            "title": phase.title,
            "body": phase.body,
            "accept": phase.accept,
            "checks": phase.checks if is_approved else (),
            "model_checks": () if is_approved else phase.checks,
            "after": after,
            "origin": origin,
        }
        place = f"{source}, line {phase.line}"
        if card is None:
            self._onto = self._onto or checked_out_branch(self._git)
            spec = after_scaffold(self._state, Spec.read({**fields, "onto": self._onto}, place))
            require_target(spec, self._branches, place)
            number = self.ids[phase.number] = self._count = self._count + 1
            branch = free_branch(number, self._branches)
            self.events.append(e.CardCreated(card=number, spec=spec, branch=branch))
            return "added"
        before = card.spec.origin
        assert before
        if card.column != "backlog" or card.history(e.StepStarted):
            return "unchanged" if before.wording == wording else "started"
        if before == origin:
            return "unchanged"
        # A person's edits to the card stand, unless the document has changed in that respect.
        if before.wording == wording:
            is_newly_approved = is_approved and not before.approved
            checks = tuple(dict.fromkeys(card.spec.checks + phase.checks))
            fields = {"checks": checks, "model_checks": ()} if is_newly_approved else {}
            origin = origin.model_copy(update={"approved": is_approved or before.approved})
        fields["after"] = [
            *(n for n in card.spec.after if n not in (*before.after, *after)),
            *after,
        ]
        spec = card.spec.changed(place, **{**fields, "origin": origin})
        if spec == card.spec:
            return "unchanged"
        self.events.append(e.CardEdited(card=card.id, spec=spec))
        return "updated"

    def require_no_cycle(self, source: str) -> None:
        after = {card.id: card.spec.after for card in self._state.open_cards()}
        after |= {event.card: event.spec.after for event in self.events}
        try:
            graphlib.TopologicalSorter(after).prepare()
        except graphlib.CycleError as error:
            cards = ", ".join(map(str, sorted(set(error.args[1]))))
            raise FactoryError(
                f"With {source}, cards {cards} would wait for each other. Change their `after`."
            ) from None
