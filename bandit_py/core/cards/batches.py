"""Decides which cards in a landing queue share one run of the checks, and splits them if it is red.

Every card of a batch is rechecked on the batch's last stack. The first card runs the project's
checks there, and the others find those results in the cache.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import Start, Stop
from bandit_py.core.events.results import GateResult, Stack

MAX_BATCH = 16


@dataclass(frozen=True)
class Sharing:
    """What the schedule knows that bears on a queue's batches."""

    is_allowed: bool = True  # False if a limit on the run could hold back part of a batch.
    expects_more: bool = False  # Other cards are on their way to this queue.


@dataclass(frozen=True)
class Stacked:
    """A card whose stack is in its right place in the queue."""

    card: Card
    stack: Stack


def own_recheck(card: Card) -> GateResult | None:
    """Return the recheck of the card's own stack. That of a batch blames or clears no one card."""
    return None if _rechecked_batch(card) else card.landing.recheck


def is_checked(entry: Stacked) -> bool:
    """Tell whether all that there is to run has run on the card's own stack.

    Its gate is not enough if it was worked ahead: the earlier cards' checks were not in force.
    """
    work = entry.card.attempt.work
    is_gated = entry.stack.gated and not (work and work.built_on)
    return is_gated or own_recheck(entry.card) is not None


def next_batches(
    stacked: Sequence[Stacked], sharing: Sharing, is_stacking: bool
) -> Iterator[Start | Stop]:
    """Yield the rechecks and the landing that the stacked cards need next.

    Cards that others could still join wait for the recheck ahead of them, and for the stack that is
    being made behind them (`is_stacking`).
    """
    place = 0
    is_behind_recheck = False
    while place < len(stacked):
        rest = stacked[place:]
        group = _begun_group(rest, sharing)
        if not group:
            group, may_grow = _new_group(rest, sharing)
            if may_grow and (is_stacking or (is_behind_recheck and sharing.expects_more)):
                yield from _stops(group, None)
                return
        batch = _batch_of(group)
        yield from _stops(group, batch)
        if unchecked := [each.card for each in group if not _has_passed(each, batch)]:
            is_behind_recheck = True
            is_first_unchecked = unchecked[0] is group[0].card
            due = unchecked[:1] if is_first_unchecked else unchecked
            yield from (Start(card.id, "recheck", batch=batch) for card in due if not card.step)
            if any(map(_red_batch, unchecked)):
                return  # A run on top of a card that may be the guilty one is likely wasted.
        elif place == 0 and not any(each.card.step for each in group):
            yield Start(group[0].card.id, "land", batch=batch)
        place += len(group)


def with_rest_of_batch(start: Start) -> list[Start]:
    """Return the step, or if it lands a batch, a `land` step for each of the batch's cards.

    They start together, so that from then on it is too late to change any of those cards.
    """
    if start.step == "land" and start.batch:
        return [replace(start, card=card) for card in start.batch.cards]
    return [start]


def without_approvals(card: Card) -> Card:
    """Return a copy of the card for a batch's recheck, where its approvals must cover nobody."""
    attempt = replace(
        card.attempt, is_approved=False, approval=None, kept_test_change=None, test_review=None
    )
    return replace(card, attempt=attempt)


def _begun_group(stacked: Sequence[Stacked], sharing: Sharing) -> Sequence[Stacked]:
    """Return the cards that the first one has set out with, if they can still land together."""
    first = stacked[0].card
    batch = first.step.batch if first.step else _rechecked_batch(first)
    if batch is None:
        return stacked[:1] if first.step or is_checked(stacked[0]) else ()
    if first.is_landing:
        return stacked[:1]  # The landing of the cards ahead of it may be in the log already.
    group = stacked[: len(batch.cards)]
    is_intact = sharing.is_allowed and _batch_of(group) == batch and all(map(_may_share, group))
    is_red = any(_red_batch(each.card) == batch for each in group)
    return group if is_intact and not is_red else ()


def _new_group(stacked: Sequence[Stacked], sharing: Sharing) -> tuple[Sequence[Stacked], bool]:
    """Return the first cards that can share a recheck, and whether later ones could join them.

    After a red batch that is at most half as many, until the guilty card is alone.
    """
    size = 0
    limit = MAX_BATCH if sharing.is_allowed else 1
    for each in stacked:
        if size >= limit or not _may_share(each) or _is_rechecked_apart(each, stacked[0]):
            return stacked[: max(min(size, limit), 1)], False
        if red := _red_batch(each.card):
            limit = min(limit, len(red.cards) // 2)
        size += 1
    return stacked[: min(size, limit)], size < limit


def _is_rechecked_apart(entry: Stacked, first: Stacked) -> bool:
    """Tell whether a later card has begun a recheck without the first, which is worth keeping."""
    if entry is first:
        return False
    step = entry.card.step
    return step is not None and not (step.batch and first.card.id in step.batch.cards)


def _may_share(entry: Stacked) -> bool:
    """Tell whether the card needs a recheck, and has no permission or fault to keep to itself."""
    spec = entry.card.spec
    gate = entry.card.attempt.gate
    if is_checked(entry) or entry.stack.commit == entry.stack.parent:
        return False
    if spec.allow or spec.reverts or spec.scaffolds or entry.card.backoff:
        return False
    return gate is not None and not (gate.guarded or gate.own_files or gate.breaks)


def _batch_of(group: Sequence[Stacked]) -> e.Batch | None:
    """Return the record of a group of cards, or None for a card that goes alone."""
    if len(group) == 1:
        return None
    works = (each.card.attempt.work for each in group)
    return e.Batch(
        cards=tuple(each.card.id for each in group),
        heads=tuple(work.head if work else "" for work in works),
        parent=group[0].stack.parent,
        commit=group[-1].stack.commit,
    )


def _stops(group: Sequence[Stacked], batch: e.Batch | None) -> Iterator[Stop]:
    """Yield a stop for each recheck that runs for another batch than the cards are in now."""
    for each in group:
        step = each.card.step
        if step and step.step == "recheck" and step.batch != batch:
            yield Stop(step.token)


def _has_passed(entry: Stacked, batch: e.Batch | None) -> bool:
    """Tell whether the card is green on the commit that it would land with."""
    if batch is None:
        return entry.card.is_landing or is_checked(entry)
    return _rechecked_batch(entry.card) == batch and not _red_batch(entry.card)


def _red_batch(card: Card) -> e.Batch | None:
    """Return the batch in which the card's recheck was red, if there is one."""
    recheck = card.landing.recheck
    return _rechecked_batch(card) if recheck and not recheck.green else None


def _rechecked_batch(card: Card) -> e.Batch | None:
    """Return the batch in which the card's stack was last rechecked, unless it was alone."""
    if card.landing.recheck is None:
        return None
    ends = [end for end in card.history(e.GateFinished) if end.step == "recheck"]
    return next(end.batch for end in reversed(ends) if end.seq not in card.discarded_results)
