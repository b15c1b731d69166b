"""Describes what people and rules do to a card between its steps."""

from bandit_py.core import events as e
from bandit_py.core.cards.spec import Spec, Trigger
from bandit_py.core.text import list_some, one_line


def describe_card_event(event: e.CardEvent) -> str | None:
    """Return one line on an event of a card, or None if it has no wording here."""
    return _describe_request(event) or _describe_move(event) or _describe_git_news(event)


def _describe_request(event: e.CardEvent) -> str | None:
    """Return the line for what a person did or was answered, or None for any other event."""
    match event:
        case e.CardCreated(spec=Spec(trigger=Trigger(kind=kind))):
            return f"added by the {kind} source: {one_line(event.spec.title)}"
        case e.CardCreated():
            return f"added: {one_line(event.spec.title)}"
        case e.CardEdited():
            return "edited by a person"
        case e.CardRetried(note=str(note), question=str()):
            return f"answered by a person: {one_line(note)}"
        case e.CardRetried(note=note) if note:
            return f"retried by a person: {one_line(note)}"
        case e.CardRetried():
            return "retried by a person"
        case e.CardApproved():
            return "approved by a person"
        case e.CardClosed():
            return f"closed. {one_line(event.reason)}"
        case e.CardCancelled():
            return "cancelled by a person"
        case e.ExamStruck():
            return f"a person struck the examiner's {list_some(event.paths)}"
        case e.FollowUpDecided(new_card=None):
            return f"a person dismissed follow-up {event.card}.{event.number}"
        case e.FollowUpDecided():
            return f"a person made card {event.new_card} of follow-up {event.card}.{event.number}"
        case e.MessageSent():
            return f"a person, to the {event.role}: {one_line(event.text)}"
        case e.MessageAnswered():
            return f"the {event.role} answered in the chat"
    return None


def _describe_move(event: e.CardEvent) -> str | None:
    """Return the line for what the factory did with a card, or None for any other event."""
    match event:
        case e.CardMigrated():
            origin = f"it was {event.origin}, and its files are in earlier/"
            return f"migrated, in {event.column}; {origin}"
        case e.CardMirrored():
            landed = f", as commit {event.commit[:8]}" if event.commit else ""
            return f"card {event.twin} of the child factory: {event.column}{landed}"
        case e.CardHeld():
            return f"to review: {' '.join(event.reason.splitlines())} Next: {event.command}"
        case e.CardReturned() | e.PullRequestReturned():
            return f"back to the actor: {event.cause}"
        case e.CardRequeued(route="specialist") if event.mission:
            return f"requeued by the master: specialist ({event.mission})"
        case e.CardRequeued():
            return f"requeued by the master: {event.route}"
        case e.SpecialistCalled():
            return f"a specialist takes over: {event.mission or 'as the critic asked'}"
        case e.SkillAnswered() if event.refusal:
            return f"the skill {event.name} is refused: {event.refusal}"
        case e.SkillAnswered():
            return f"the skill {event.name} is granted"
        case e.Note():
            return f"noted: {event.text}"
    return None


def _describe_git_news(event: e.CardEvent) -> str | None:
    """Return the line for news of a card's branch or commit, or None for any other event."""
    match event:
        case e.BranchChanged():
            return f"someone else uses the branch {event.previous}, so it takes {event.branch}"
        case e.PullRequestMerged():
            return f"its pull request was merged, as {event.commit[:8]}"
        case e.LandingResumed():
            return "your work is out of the way, so the landing goes on"
        case e.CommitLost():
            return f"its commit {event.commit[:8]} is no longer on its target"
        case e.CommitFound() if event.holder == event.commit:
            return f"its commit {event.commit[:8]} is back on its target"
        case e.CommitFound():
            return f"the change of its commit {event.commit[:8]} is in commit {event.holder[:8]}"
    return None
