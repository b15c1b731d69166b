"""What must hold at every event. Up to its `yield` each sees the state before the event."""

from bandit_py.core import events as e
from bandit_py.core.attempts.history import gates_of_borrowed_tests, without_other_attempts
from bandit_py.core.cards.consult import MAX_SUMMONS
from bandit_py.core.cards.dialogue import MAX_CRASHES, MAX_REQUEUES
from bandit_py.core.cards.landing_queue import MAX_MISSES
from bandit_py.core.cards.returns import MAX_RETURNS
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.schedule.outages import MAX_EXCUSED_CRASHES

GATES = ("gate", "recheck", "vet", "compare")
CHANGES_WORK = (e.CardApproved, e.WorkRevised, e.AttemptEnded, e.AttemptAdopted)


def only_what_was_gated_lands(world, event):
    if isinstance(event, e.StepStarted) and event.step == "land":
        card = world.state.cards[event.card]
        assert card.is_active
        assert ("green", card.attempt.work.head, card.spec.checks) in world.facts
        assert ("made of", card.landing.stack.commit, card.attempt.work.head) in world.facts
        if event.batch:
            _require_whole_batch_green(world, card, event.batch)
        else:
            assert ("green", card.landing.stack.commit) in world.facts
        assert not card.landing.stack.conflicts
        assert not card.unread
    yield


def _require_whole_batch_green(world, card, batch):
    """The target moves by these cards' stacks alone, to a commit that is green for each."""
    assert ("green in batch", card.id, batch) in world.facts
    assert not any((card.spec.reverts, card.spec.allow, card.attempt.gate.guarded))
    stacks = [world.state.cards[number].landing.stack for number in batch.cards]
    commits = [batch.parent, *(stack.commit for stack in stacks)]
    assert commits == [*(stack.parent for stack in stacks), batch.commit]


def a_batch_sets_out_to_land_whole(world, event):
    if isinstance(event, e.StepEnded) and event.step == "land":
        batch = world.state.cards[event.card].step.batch
        if batch:
            assert all(("landing", number, batch) in world.facts for number in batch.cards)
    if isinstance(event, e.StepStarted) and event.step == "land":
        world.facts.add(("landing", event.card, event.batch))
    yield


def a_card_goes_back_only_for_a_red_of_its_own(world, event):
    if isinstance(event, e.CardReturned) and event.gate:
        stack = world.state.cards[event.card].landing.stack
        assert (event.gate.base, event.gate.commit) == (stack.parent, stack.commit)
    yield


def a_grader_or_a_person_has_seen_what_lands(world, event):
    if isinstance(event, e.StepStarted) and event.step == "land":
        card = without_other_attempts(world.state.cards[event.card])
        settings = world.state.settings
        is_approved = any(
            approval.head == card.attempt.work.head for approval in card.history(e.CardApproved)
        )
        is_approved = is_approved or _was_found_the_same(card)
        is_gits_work = card.spec.reverts and any(
            made.work == card.attempt.work for made in card.history(e.RevertMade)
        )
        if not (is_approved or is_gits_work):
            gate = card.attempt.gate
            assert gate.evidence != "none"
            _require_each_edit_accepted(card)
            assert not any((card.spec.review, "land" in settings.approval))
            turns = (
                turn
                for turn in card.history(e.TurnFinished)
                if turn.seq > card.attempt.work_turn.seq
            )
            verdicts = [turn.said.verdict for turn in turns if _is_grading(turn)]
            assert "pass" in verdicts or (verdicts and gate.evidence == "proven")
            if settings.concerns == "hold":
                _require_each_concern_cleared(card)
    yield


def _was_found_the_same(card):
    approved = max((each.seq for each in card.history(e.CardApproved) if each.head), default=None)
    asks = [each for each in card.history(e.CardRetried) if each.note]
    asks += card.history(e.PullRequestReturned)
    if approved is None or any(each.seq > approved for each in asks):
        return False
    gates = (each.result for each in _counted(card, e.GateFinished, "gate") if each.seq > approved)
    head = card.attempt.work.head
    return any(gate.commit == head and gate.new_since_approval == () for gate in gates)


def _require_each_edit_accepted(card):
    gate = card.attempt.gate
    for path in (*gate.guarded, *gate.own_files):
        if gate.new_since_approval is not None and path not in gate.new_since_approval:
            shown = (each.result for each in card.history(e.GateFinished)[:-1])
            if any(path in (*result.guarded, *result.own_files) for result in shown):
                continue
        assert path in gate.expectations
        turns = _counted(card, e.TurnFinished, "grade")
        turns = [each for each in turns if each.seq > card.attempt.work_turn.seq]
        last = {each.turn.chair: each.said.verdict for each in turns if not _is_grading(each)}
        assert last == {0: "pass", 1: "pass"}


def _is_grading(turn):
    return turn.step == "grade" and turn.turn.occasion is None


def _require_each_concern_cleared(card):
    gradings = _gradings_of_latest_gate(card)
    for number in range(1, len(card.attempt.gate.concerns) + 1):
        for chair in {0, *(each.turn.chair for each in gradings)}:
            replies = [each.said for each in gradings if each.turn.chair == chair]
            rulings = [said.concerns[number] for said in replies if number in (said.concerns or {})]
            assert rulings[-1:] == ["cleared"]


def _counted(card, kind, step):
    ends = (each for each in card.history(kind) if each.seq not in card.discarded_results)
    return [each for each in ends if each.step == step]


def _gradings_of_latest_gate(card):
    card = without_other_attempts(card)
    gates = {each.seq for each in _counted(card, e.GateFinished, "gate")}
    gated = max(gates - gates_of_borrowed_tests(card))  # Those add only tests that were graded.
    turns = _counted(card, e.TurnFinished, "grade")
    return [each for each in turns if each.seq > gated and _is_grading(each)]


def green_work_is_graded_before_it_waits_for_a_person(world, event):
    codes = ("own_files", "guarded_files", "unproven", "landing_approval")
    if isinstance(event, e.CardHeld) and event.code in codes:
        card = world.state.cards[event.card]
        assert _gradings_of_latest_gate(card) or card.counters.failures[-1].step == "grade"
    yield


def the_actor_strengthens_once_and_it_is_no_round(world, event):
    if getattr(event, "step", None) != "strengthen":
        return
    card = world.state.cards[event.card]
    if isinstance(event, e.StepStarted):
        own = without_other_attempts(card)
        by_people = card.history(e.CardRetried | e.CardEdited | e.AttemptChosen)
        since = max((each.seq for each in by_people), default=0)
        turns = _counted(own, e.TurnFinished, "strengthen")
        assert all(each.seq < since or each.said.question for each in turns)
        assert _counted(own, e.GateFinished, "gate")[-1].result.concerns
        assert not _counted(own, e.TurnFinished, "work")[-1].said.no_test
        assert (world.state.settings.concerns, event.draw) == ("hold", None)
    counts = (card.rounds, card.counters.tries)
    yield
    assert (card.rounds, card.counters.tries) == counts


def a_question_costs_nothing_and_is_put_once(world, event):
    is_put = isinstance(event, e.CardHeld) and event.code == "question"
    if is_put or (isinstance(event, e.TurnFinished) and event.said.question):
        state = world.state
        card = state.cards[event.card]
        if is_put and card.attempts.stage != "comparing":
            assert event.subject not in [hold.subject for hold in card.history(e.CardHeld)]

        def costs():
            arms = {name: (*arm.wins, *arm.losses, arm.pulls) for name, arm in state.arms.items()}
            return card.rounds, card.counters.tries, state.escalations, arms

        before = costs()
        yield
        assert costs() == before


def a_pull_request_is_done_only_by_its_merge(world, event):
    if isinstance(event, e.CardLanded):
        card = world.state.cards[event.card]
        assert not (card.landing.stack and card.landing.stack.push)
        assert event.step == "land" or event.commit == card.delivery.merge.commit
    if isinstance(event, e.StepStarted):
        assert (event.step == "fetch") == bool(world.state.cards[event.card].delivery.merge)
    yield


def work_is_kept_and_a_fault_costs_no_round(world, event):
    if card := world.state.cards.get(getattr(event, "card", None)):
        work = card.attempt.work
        rounds = card.rounds
        tries = card.counters.tries
        was_done = card.column == "done"
        has_landed = was_done or card.delivery.commit  # A landed card can be cancelled, too.
        yield
        if left := getattr(event, "work", None):
            assert card.attempt.work == left
        elif not (has_landed or isinstance(event, CHANGES_WORK)):
            assert card.attempt.work == work
        if isinstance(event, e.StepFailed | e.SkillCalled):
            assert (card.rounds, card.counters.tries) == (rounds, tries)
        if was_done and not isinstance(event, e.CardRetried | e.CardCancelled | e.AttemptChosen):
            assert card.column == "done"
            assert not isinstance(event, e.CardLanded)


def a_wait_costs_nothing_and_a_landed_commit_is_not_forgotten(world, event):
    if card := world.state.cards.get(getattr(event, "card", None)):
        counts = (card.rounds, card.counters.tries, card.counters.misses, card.counters.returns)
        present = {commit for commit, holder in card.holders.items() if holder}
        yield
        if isinstance(event, e.LandingDeferred | e.LandingResumed):
            assert (
                card.rounds,
                card.counters.tries,
                card.counters.misses,
                card.counters.returns,
            ) == counts
        assert present <= card.holders.keys()
        if present and card.column == "done":
            assert card.delivery.commit


def counters_are_bounded(world, event):
    yield
    if isinstance(event, e.CardEvent):
        card = world.state.cards[event.card]
        assert card.counters.requeues <= MAX_REQUEUES
        assert card.counters.returns <= MAX_RETURNS
        assert card.counters.misses <= MAX_MISSES
        assert sum(f.fault.kind == "crash" for f in card.counters.failures) <= MAX_CRASHES
        assert (card.column == "review") == bool(card.hold and card.hold.reason)
        assert not card.hold or card.hold.awaits_approval == ("approve" in card.hold.command)
        if isinstance(event, e.StepStarted) and event.step == "consult":
            heard = (t for t in card.history(e.TurnFinished) if t.step == "consult")
            guests = sum(turn.turn.role != "critic" for turn in heard)
            is_addressed = any(message.role == event.role for message in card.unread)
            assert event.role == "critic" or is_addressed or guests < MAX_SUMMONS


def a_step_starts_only_within_the_limits(world, event):
    if isinstance(event, e.StepStarted):
        state = world.state
        card = world.state.cards[event.card]
        settings = state.settings
        running = [other.step.step for other in world.running()]
        assert card.is_active
        assert card.step is None
        assert not any(state.cards[number].is_lost for number in card.spec.after)
        assert not (event.step == "land" and card.landing.deferral)
        assert not state.pause or card.spec.reverts
        assert card.id in (state.run.only or [card.id])
        assert len(state.run_cards | {card.id}) <= (state.run.max_cards or state.card_count)
        if event.step in WORK_STEPS:
            assert sum(map(running.count, WORK_STEPS)) < settings.workers
        if event.step in GATES:
            assert sum(map(running.count, GATES)) < (settings.gate_workers or settings.workers)
        if event.role:
            assert card.history(e.MessageSent) or not card.is_plain_revert
            assert (state.spent.cost_usd or 0) < (settings.budget_usd or 1e9)
            assert (card.charged.cost_usd or 0) < (settings.card_budget_usd or 1e9)
            backoff = state.backoffs.get(event.seat.label)
            assert not backoff or world.now >= (backoff.fault.resets_at or 0)
    yield


def work_ahead_rests_on_green_work_and_never_lands_first(world, event):
    if isinstance(event, e.StepStarted):
        cards = world.state.cards
        card = cards[event.card]
        unlanded = {number for number in card.spec.after if cards[number].column != "done"}
        assert unlanded <= {each.card for each in event.built_on}
        if event.built_on:
            assert world.state.settings.work_ahead
            assert event.step not in ("stack", "recheck", "land", "fetch")
        for each in event.built_on:
            earlier = cards[each.card]
            assert earlier.column in ("backlog", "in-progress", "review")
            assert earlier.spec.onto == card.spec.onto
            assert ("green", each.head, earlier.spec.checks) in world.facts
            assert earlier.grading or earlier.attempt.is_approved or earlier.is_plain_revert
        if event.step == "grade":
            assert set(event.built_on) <= set(card.attempt.work.built_on)
        if event.step == "land" and card.attempt.work.built_on:
            assert card.landing.recheck.green
    yield


def only_a_blocked_landing_leaves_review_by_itself(world, event):
    if isinstance(event, e.LandingResumed):
        card = world.state.cards[event.card]
        assert not card.hold or card.hold.code == "landing_blocked"
        assert card.attempt.gate.green
        yield
        assert card.is_active


def the_governor_learns_from_results_alone(world, event):
    def evidence():
        return {n: (*a.wins, *a.losses) for n, a in world.state.arms.items() if a.pulls}

    card = world.state.cards.get(getattr(event, "card", None))
    before = evidence()
    is_overtaken = card and not card.running.is_wanted and not isinstance(event, e.CardLanded)
    yield
    if not isinstance(event, e.TurnFinished | e.GateFinished | e.CardLanded):
        assert evidence() == before
    elif is_overtaken:  # Evidence may fade, but none is added.
        assert all(sum(own) <= sum(before.get(name, ())) for name, own in evidence().items())
    assert all(0 <= arm.landed <= arm.pulls <= arm.draws for arm in world.state.arms.values())


def a_skill_is_granted_only_by_its_policy(world, event):
    if isinstance(event, e.SkillAnswered) and not event.refusal:
        card = world.state.cards[event.card]
        earlier = [(a.role, a.name) for a in card.history(e.SkillAnswered) if not a.refusal]
        is_first = (event.role, event.name) not in earlier
        assert {"free": True, "costly": card.hold, "rare": is_first}.get(event.name)
        assert (card.dialogue.skill_call.seq, card.step) == (event.call, None)
    yield


def a_crash_is_excused_only_by_another_cards_and_not_for_ever(world, event):
    def is_excused(failure):
        return failure.fault.kind == "server" and failure.fault.fingerprint

    if isinstance(event, e.StepFailed) and is_excused(event):
        others = (each for each in world.log if isinstance(each, e.StepFailed))
        alike = (each for each in others if each.fault.fingerprint == event.fault.fingerprint)
        assert any(each.card != event.card and each.turn.seat == event.turn.seat for each in alike)
        yield
        failures = world.state.cards[event.card].counters.failures
        assert len(list(filter(is_excused, failures))) <= MAX_EXCUSED_CRASHES
        assert event.turn.seat.label in world.state.backoffs


INVARIANTS = (
    a_crash_is_excused_only_by_another_cards_and_not_for_ever,
    a_question_costs_nothing_and_is_put_once,
    a_skill_is_granted_only_by_its_policy,
    the_governor_learns_from_results_alone,
    only_what_was_gated_lands,
    a_batch_sets_out_to_land_whole,
    a_card_goes_back_only_for_a_red_of_its_own,
    green_work_is_graded_before_it_waits_for_a_person,
    the_actor_strengthens_once_and_it_is_no_round,
    a_grader_or_a_person_has_seen_what_lands,
    a_pull_request_is_done_only_by_its_merge,
    work_is_kept_and_a_fault_costs_no_round,
    a_wait_costs_nothing_and_a_landed_commit_is_not_forgotten,
    counters_are_bounded,
    a_step_starts_only_within_the_limits,
    work_ahead_rests_on_green_work_and_never_lands_first,
    only_a_blocked_landing_leaves_review_by_itself,
)
