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
ImportOutcome = Literal["added", "updated", "unchanged", "started"]


@dataclass(frozen=True)
class ImportedPhase:
    """A phase, its card, and what the import did to that card."""

    phase: Phase
    card: Card
    outcome: ImportOutcome


@dataclass(frozen=True)
class ImportResult:
    """The result of importing one phase document."""

    source: str
    phases: tuple[ImportedPhase, ...]  # From `start` on.
    orphans: tuple[Card, ...]  # Open cards whose phase is no longer in the document.

    @property
    def cards(self) -> list[Card]:
        """Return the card of each imported phase, in the document's order."""
        return [entry.card for entry in self.phases]


def import_phases(
    factory: Factory, path: Path, start: int | None = None, checks_approved: bool | None = None
) -> ImportResult:
    """Create or update a card for each phase from `start` on: all of them, or none.

    Unless `checks_approved` is given, the log decides whether the checks count as the user's.
    """
    source = source_name(factory, path)
    text = read_document(path)
    phases = read_phases(text, source, factory.store.warn)
    numbers = [phase.number for phase in phases]
    if start is not None and start not in numbers:
        known = ", ".join(map(str, numbers))
        raise FactoryError(f"{source} has no Phase {start} to start from. Choose from: {known}.")
    if checks_approved is None:
        checks_approved = is_users_own(factory, source, text)
    with factory.transaction() as transaction:
        state = transaction.state
        earlier = [state.cards[number] for number in state.imports.get(source, ())]
        cards = _match_cards(phases, earlier)
        intro = introduction(text, phases[0])
        context = factory.store.blobs.put_text(intro) if intro else None
        pending = _PendingImport(
            factory, state, {number: card.id for number, card in cards.items()}
        )
        first = 0 if start is None else numbers.index(start)
        outcomes = []
        for phase in phases[first:]:
            card = cards.get(phase.number)
            outcomes.append(
                (phase, pending.add_phase(phase, card, source, context, checks_approved))
            )
        pending.require_no_cycle(source)
        transaction.append(*pending.events)
        imported = tuple(
            ImportedPhase(phase, state.cards[pending.ids[phase.number]], outcome)
            for phase, outcome in outcomes
        )
        matched = pending.ids.values()
        orphans = tuple(c for c in earlier if c.id in state.open_ids and c.id not in matched)
        return ImportResult(source, imported, orphans)


def source_name(factory: Factory, path: Path) -> str:
    """Return the file's path from the project's root, or its absolute path if it is outside.

    So a file has one name, from whichever folder it is typed.
    """
    place = path.resolve()
    root = factory.project.root.resolve()
    name = str(place.relative_to(root) if place.is_relative_to(root) else place)
    return name.encode(errors="backslashreplace").decode()


def read_document(path: Path) -> str:
    """Return the text of a phase document, or raise if it is missing or too large."""
    if (content := read_file(path, MAX_DOCUMENT_BYTES)) is None:
        raise FactoryError(f"There is no file {path}. Name a Markdown file that has phases.")
    return decode(content, str(path))


def _match_cards(phases: list[Phase], earlier: list[Card]) -> dict[int, Card]:
    """Pair the phases with the cards of an earlier import, and return these by phase number.

    Titles are matched before numbers, so that an inserted phase does not take another's card.
    """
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


class _PendingImport:
    """The events of one import, which are appended together."""

    def __init__(self, factory: Factory, state: State, ids: dict[int, int]) -> None:
        self._git = factory.git
        self._state = state
        self.ids = ids  # Each phase's card, by the phase's number.
        self._branches = factory.git.branches()
        self._count = state.card_count
        self._onto: str | None = None
        self.events: list[e.CardCreated | e.CardEdited] = []

    def add_phase(
        self, phase: Phase, card: Card | None, source: str, context: str | None, is_approved: bool
    ) -> ImportOutcome:
        """Queue the event that creates or updates the phase's card, and return which it was."""
        after = [self.ids[number] for number in phase.after if number in self.ids]
        wording = digest(ascii(replace(phase, line=0, number=0, after=())).encode())
        before = card.spec.origin if card else None
        # An approval lasts for as long as the phase's wording does.
        stays_approved = before is not None and before.wording == wording and before.approved
        origin = PhaseOrigin(
            source=source,
            number=phase.number,
            title=phase.title,
            wording=wording,
            after=tuple(after),
            context=context,
            approved=is_approved or stays_approved,
        )
        fields: dict[str, object] = {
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
            self._create_card(phase, fields, place)
            return "added"
        return self._update_card(card, phase, origin, fields, place)

    def _create_card(self, phase: Phase, fields: dict[str, object], place: str) -> None:
        """Queue the event that creates the phase's card. `place` names the phase in errors."""
        if not self._onto:
            self._onto = checked_out_branch(self._git)
        spec = after_scaffold(self._state, Spec.read({**fields, "onto": self._onto}, place))
        require_target(spec, self._branches, place)
        self._count += 1
        self.ids[phase.number] = self._count
        branch = free_branch(self._count, self._branches)
        self.events.append(e.CardCreated(card=self._count, spec=spec, branch=branch))

    def _update_card(
        self, card: Card, phase: Phase, origin: PhaseOrigin, fields: dict[str, object], place: str
    ) -> ImportOutcome:
        """Queue the event that brings a card in line with its phase, unless it has started."""
        before = card.spec.origin
        assert before
        if card.column != "backlog" or card.history(e.StepStarted):
            return "unchanged" if before.wording == origin.wording else "started"
        if before == origin:
            return "unchanged"
        # A person's edits to the card stand, unless the document has changed in that respect.
        if before.wording == origin.wording:
            fields = {}
            if origin.approved and not before.approved:
                checks = tuple(dict.fromkeys(card.spec.checks + phase.checks))
                fields = {"checks": checks, "model_checks": ()}

        added_by_hand = [n for n in card.spec.after if n not in (*before.after, *origin.after)]
        fields["after"] = [*added_by_hand, *origin.after]
        spec = card.spec.changed(place, **{**fields, "origin": origin})
        if spec == card.spec:
            return "unchanged"
        self.events.append(e.CardEdited(card=card.id, spec=spec))
        return "updated"

    def require_no_cycle(self, source: str) -> None:
        """Raise if the import would make cards wait for each other."""
        after = {card.id: card.spec.after for card in self._state.open_cards()}
        after |= {event.card: event.spec.after for event in self.events}
        try:
            graphlib.TopologicalSorter(after).prepare()
        except graphlib.CycleError as error:
            cards = ", ".join(map(str, sorted(set(error.args[1]))))
            raise FactoryError(
                f"With {source}, cards {cards} would wait for each other. Change their `after`."
            ) from None
