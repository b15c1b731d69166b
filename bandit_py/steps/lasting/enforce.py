"""Runs, after a green gate, the earlier cards' checks that share a file with the change."""

from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.cards.approvals import is_approved_change, unapproved_breaks
from bandit_py.core.cards.card import Card
from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.lasting import BrokenCheck
from bandit_py.core.events.results import GateResult
from bandit_py.core.lasting.checks import LastingCheck, mentions_any, names_of
from bandit_py.core.lasting.describe import describe_breaks
from bandit_py.core.redaction import for_use
from bandit_py.core.secrets import MissingKeyError
from bandit_py.core.text import count
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.lasting import LastingRun
from bandit_py.gate.request import project_request
from bandit_py.steps.context import StepContext
from bandit_py.steps.lasting.runs import LastingRuns, binding
from bandit_py.steps.recheck import as_rechecked
from bandit_py.system.git import commits

ADVICE = (
    "A landed card's checks stay in force. If this card is meant to change what they show, say why "
    "in a TEST_CHANGE line, and a person decides."
)


def enforce_lasting_checks(context: StepContext, ended: e.StepEnded) -> e.StepEnded:
    """Return the end of a step. If that is a green gate, it gains what the lasting checks show."""
    if not (isinstance(ended, e.GateFinished) and ended.result.green and context.lasting):
        return ended
    context = as_rechecked(context)
    # The gate's own base may also hold the files that the card was given.
    stack = context.card.landing.stack if ended.step == "recheck" else None
    parent = stack.parent if stack else ended.work and ended.work.base
    if not parent or context.card.spec.outputs:
        return ended
    related = _sharing_a_file(context, parent, ended.result)
    groups = binding(context.services.git, related, parent)
    if not groups:
        return ended
    result = _ruled(context.card, ended.step, _run(context, groups, parent, ended.result))
    return ended.model_copy(update={"result": result})


def _sharing_a_file(context: StepContext, parent: str, result: GateResult) -> list[LastingCheck]:
    """Return the checks whose card or command shares a file with the change.

    A command that the gate has just run as the card's own, or as the project's, is left out.
    """
    git = context.services.git
    changes = commits.changes(git, parent, result.commit)
    changed = {commits.printable_path(change.path) for change in changes}
    names = names_of(changed, {change.path for change in changes if change.before.exists})
    own = (run for run in result.runs if run.green and run.owner in ("user", "project"))
    covered = {run.command for run in own if run.side == "candidate"}

    def shares_a_file(check: LastingCheck) -> bool:
        """Tell whether the check's card changed one of the files, or its command names one."""
        paths = check.paths
        if paths is None:
            if not git.is_ancestor(check.commit, parent):
                return False  # Its card is not ahead of this one.
            found = commits.changes(git, f"{check.commit}^", check.commit)
            paths = tuple(commits.printable_path(change.path) for change in found)
        command = check.command
        if check.is_hidden:
            command = (context.services.blobs.get(command) or b"").decode()
        return not changed.isdisjoint(paths) or mentions_any(command, names)

    needed = (c for c in context.lasting if c.command not in covered or c.repeat > 1)
    return list(filter(shares_a_file, needed))


def _run(
    context: StepContext, groups: list[list[LastingCheck]], parent: str, result: GateResult
) -> GateResult:
    """Run one check of each group, and return the result with those that the change breaks."""
    services = context.services
    card = context.card
    settings = for_use(context.settings.without_hooks_and_temporal(), services.secrets)
    builder = LastingRuns(services, settings, context.sandbox, context.cancel_token, card.spec.onto)
    runs: list[tuple[list[LastingCheck], LastingRun]] = []
    for group in groups:
        try:
            runs.append((group, builder.of(group[0])))
        except (FaultError, MissingKeyError):
            result = result.with_notes(f"A check of card {group[0].card} lacks a part to run.")
    checks = [run.check for _, run in runs]
    request = project_request(settings, result.base, result.commit, checks, landing=False)
    guarded = GuardedChanges(services.git, replace(request, allow=card.spec.allow))
    may_edit_tests = is_approved_change(card, result) or card.is_plain_revert
    green = 0
    for group, run in runs:
        outcome = run.judge(guarded, parent, may_edit_tests)
        if outcome == "green":
            green += len(group)
        elif outcome == "already red":
            result = result.with_notes(f"Before this change, {run.check.name} was red already.")
        else:
            needs_edits = outcome == "needs edits"
            edits = tuple(map(commits.printable_path, guarded.touched)) if needs_edits else ()
            broken = (
                BrokenCheck(card=c.card, name=c.name, needs_edits=needs_edits, edits=edits)
                for c in group
            )
            result = result.with_breaks((*result.breaks, *broken))
            result = result.with_runs((*result.runs, *run.last_runs.values()))
    if green:
        result = result.with_notes(f"Still green: {count(green, 'check')} of earlier cards.")
    return result


def _ruled(card: Card, step: e.StepName, result: GateResult) -> GateResult:
    """Turn the result red for the checks that it breaks, unless a person will see them or has."""
    if not result.breaks:
        return result
    turn = card.attempt.work_turn
    is_declared = bool(turn and turn.said.test_change)
    will_be_held = is_declared and step == "gate" and not card.attempt.is_approved
    refused = unapproved_breaks(card, result)
    if will_be_held or not refused:
        return result.with_notes(
            f"This takes a person's approval: {describe_breaks(result.breaks)}."
        )
    return result.turned_red(describe_breaks(refused), waivable=True).with_notes(ADVICE)
