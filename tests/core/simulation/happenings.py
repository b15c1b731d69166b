"""What can happen between two ticks. For a new kind of event, add a function with `@happens`."""

from contextlib import suppress

from bandit_py.actions.steer.answer import answer
from bandit_py.actions.steer.approve import approve
from bandit_py.actions.steer.cancel import cancel
from bandit_py.actions.steer.retry import retry
from bandit_py.actions.steer.strike import strike
from bandit_py.core import events as e
from bandit_py.core.attempts.ranking import in_dispute
from bandit_py.core.cards.fold import fold_card, new_card
from bandit_py.core.cards.moves import hold_for_repair
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import RunOptions, Settings
from bandit_py.core.errors import RefusedError
from bandit_py.core.pull_requests import rules
from bandit_py.core.state import State
from bandit_py.core.usage import Usage
from bandit_py.steps.context import step_event
from tests.core.simulation import steps

WEIGHTS = {}


def happens(weight):
    def register(happening):
        WEIGHTS[happening] = weight
        return happening

    return register


def begin(world):
    for name in ("critic", "architect"):
        path = f"serfs/{name}/serf.md"
        world.append(e.FileChanged(path=path, blob="b", by="factory", serf=Serf()))
    skills_are_given(world)
    settings_change(world)
    for _ in range(4):
        card_is_added(world)
    restart(world)


def skills_are_given(world):
    for name in ("actor", "grader"):
        serf = Serf(skills="free=always, banned=never, costly=ask, rare=1")
        world.append(e.FileChanged(path=f"serfs/{name}/serf.md", blob="b", by="person", serf=serf))


def something_happens(world):
    [happening] = world.chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
    with suppress(RefusedError):
        happening(world)


def _any_card(world):
    return world.state.cards[world.chance.randint(1, world.state.card_count)]


@happens(120)
def step_ends(world):
    if running := world.running():
        card = world.pick(*running)
        is_cut = card.step.token in world.stopped and world.odds(0.7)
        world.append(steps.fail(world, card, "stopped") if is_cut else steps.finish(world, card))
    else:
        world.pick(time_passes, card_is_added, hold_is_answered, resume)(world)


@happens(7)
def step_fails(world):
    if running := world.running():
        card = world.pick(*running)
        kinds = steps.OTHER_FAULTS + (steps.TURN_FAULTS if card.step.role else ())
        world.append(steps.fail(world, card, world.pick(*kinds)))


@happens(1)
def every_turn_crashes(world):
    for card in world.running():
        if card.step.role:
            world.append(steps.fail(world, card, "crash"))


@happens(3)
def turn_reports(world):
    if turns := [card for card in world.running() if card.step.role]:
        card = world.pick(*turns)
        more = Usage(input_tokens=80, cost_usd=0.08)
        usage = card.running.progress.usage + more if card.running.progress else more
        world.append(step_event(e.TurnProgressed, card.step, usage=usage, action="thinking"))


@happens(1)
def worker_reports(world):
    if running := world.running():
        waits = world.pick(None, "No worker takes gates.")
        world.append(step_event(e.StepRelayed, world.pick(*running).step, worker="w", waits=waits))


@happens(6)
def time_passes(world):
    world.now += world.pick(2, 20, 400, 2000)


@happens(1.5)
def restart(world):
    """As after `kill -9`: the state comes from a snapshot, and each card from its own events."""
    state = State.model_validate_json(world.state.model_dump_json())
    for event in world.log:
        if isinstance(event, e.CardCreated):
            state.cards[event.card] = new_card(event)
        elif isinstance(event, e.CardEvent):
            fold_card(state.cards[event.card], event)
    assert dict(state) == dict(world.state)
    world.state = state
    for card in world.running():
        has_landed = card.step.step == "land" and world.odds(0.5)
        ending = steps.finish(world, card) if has_landed else steps.fail(world, card, "stopped")
        world.append(ending)
    only = (_any_card(world).id,) * world.odds(0.08)
    run = RunOptions(only=only, max_cards=3 if world.odds(0.08) else None)
    world.append(e.DaemonStarted(pid=1, token=world.name("d"), run=run))


@happens(1)
def settings_change(world):
    pick = world.pick
    settings = Settings(
        agent="a",
        roles=pick({}, {"grader": {"agent": "b"}}),
        pool=pick((), ({"agent": "a"}, {"agent": "b"}, {"model": "small"})),
        workers=pick(1, 2, 4, 4),
        gate_workers=pick(None, 1),
        rounds=pick(1, 2, 3),
        attempts=pick(1, 1, 1, 1, 2, "auto"),
        consult=pick("auto", "auto", "always"),
        approval=pick(*[()] * 5, ("plan",), ("land",)),
        concerns=pick("hold", "hold", "hold", "note"),
        reviewers=world.odds(0.2),
        test_changes=pick("person", "reviewers"),
        work_ahead=world.odds(0.7),
        land=pick(*["merge"] * 4, "branch", "pr", "pr"),
        pause_after_escalations=pick(0, 3, 5),
        budget_usd=(world.state.spent.cost_usd or 0) + 4 if world.odds(0.1) else None,
        daily_budget_tokens=10_000 if world.odds(0.1) else None,
        card_budget_usd=1.5 if world.odds(0.2) else None,
    )
    world.append(e.SettingsChanged(settings=settings, blob=""))


@happens(3)
def card_is_added(world, **fields):
    number = world.state.card_count + 1
    odds = world.odds
    usual = {
        "onto": "topic" if odds(0.1) else "main",
        "after": (_any_card(world).id,) if number > 1 and odds(0.2) else (),
        "priority": world.pick(0, 0, 5),
        "review": odds(0.1),
        "examine": odds(0.2),
        "outputs": ("report.md",) * odds(0.1),
    }
    if not usual["outputs"]:
        usual["attempts"] = world.pick(None, None, None, None, 2, 2, 3, "auto")
    spec = Spec(title="A card", **(fields or usual))
    world.append(e.CardCreated(card=number, spec=spec, branch=f"factory/{number}"))


@happens(3)
def card_is_added_behind_a_hold(world):
    if held := [card for card in world.state.open_cards() if card.hold and card.grading]:
        card = world.pick(*held)
        card_is_added(world, onto=card.spec.onto, after=(card.id,))
        card_is_added(world, onto=card.spec.onto, after=(world.state.card_count,))


@happens(1)
def prerequisites_are_dropped(world):
    if later := [c for c in world.state.open_cards() if c.spec.after and not c.is_landing]:
        card = world.pick(*later)
        world.append(e.CardEdited(card=card.id, spec=card.spec.changed("", after=())))


@happens(2)
def card_is_reverted(world):
    if (card := _any_card(world)).delivery.commit:
        card_is_added(
            world, onto=card.spec.onto, reverts=card.delivery.commit, reverts_card=card.id
        )


@happens(1.5)
def card_is_edited(world):
    card = _any_card(world)
    change = world.pick({"checks": (world.name("check"),)}, {"priority": 9}, {"review": True})
    if not card.is_landing:
        world.append(e.CardEdited(card=card.id, spec=card.spec.changed("", **change)))


@happens(4)
def hold_is_answered(world):
    """The command that a card in review names is never refused."""
    if held := [card for card in world.state.open_cards() if card.hold]:
        card = world.pick(*held)
        if card.hold.command.startswith("gh "):
            pull_has_news(world)
            return
        _, verb, _, *note = card.hold.command.split()
        action, *arguments = {
            "answer": (answer, _any_answer(world, card)),
            "approve": (approve,),
            "cancel": (cancel,),
            "retry": (retry, "".join(note), {}),
            "strike": (strike, ()),
        }[verb]
        try:
            action(world, card.id, *arguments)
        except RefusedError as refusal:
            raise AssertionError(f"{card.hold} but: {refusal}") from None


def _any_answer(world, card):
    options = in_dispute(card.attempts) if card.attempts.stage == "comparing" else ()
    number = world.pick(*options or [2])
    return world.pick(f"{number}", f"{number}", f"{number}, and log it", "Neither.")


@happens(4)
def person_decides(world):
    card = _any_card(world)
    match world.pick("approve", "approve", "commit", "retry", "note", "cancel", "strike", "move"):
        case "approve":
            approve(world, card.id)
        case "commit" if card.hold and card.attempt.work:
            world.tips[card.branch] = world.name("w")
            approve(world, card.id)
            del world.tips[card.branch]
        case "retry":
            retry(world, card.id, None, {})
        case "note":
            retry(world, card.id, "A note.", {})
        case "cancel":
            cancel(world, card.id)
        case "strike":
            strike(world, card.id, ())
        case "move" if card.is_active and not card.is_landing:
            world.append(hold_for_repair(card, "A person moved it to review."))


@happens(4)
def pull_has_news(world):
    """For any card that ever had one, since the watcher's knowledge may be old."""
    if offered := [card for card in world.state.cards.values() if card.delivery.pull_request]:
        card = world.pick(*offered)
        objection = rules.Objection((world.name("review"),), "CI is red", "")
        news = world.pick(
            e.PullRequestMerged(card=card.id, commit=world.name("m")),
            rules.after_objections(card, [objection], ""),
            rules.hold_for_closing(card),
            rules.hold_for_merge(card),
        )
        if rules.changes_card(card.delivery.pull_request, card, news):
            world.append(news)


@happens(3)
def message_is_sent(world):
    card = _any_card(world)
    role = world.pick("actor", "actor", "critic", "grader", "architect")
    if not card.is_landing:
        world.append(e.MessageSent(card=card.id, role=role, text="No.", now=world.odds(0.3)))


@happens(2)
def message_is_delivered(world):
    for card in world.running():
        for message in card.unread if card.step.role else ():
            world.append(step_event(e.MessageDelivered, card.step, message=message.seq))


@happens(2)
def person_commits(world):
    world.tips["main"] = world.name()


@happens(0.5)
def pause(world):
    world.append(e.RunPaused(reason="a person asked for it", by="person"))


@happens(2)
def resume(world):
    world.append(e.RunResumed())
