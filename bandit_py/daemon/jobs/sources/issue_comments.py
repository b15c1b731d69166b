"""The job that tells a card's question, pull request or landing on its issue."""

from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.secrets import without_markers
from bandit_py.core.sources.issues import comments
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.daemon.jobs.sources.issues_client import github
from bandit_py.system.git.github_issues import IssueGoneError


def tell(job_context: JobContext) -> None:
    """Post the next news of the job's card, unless a daemon that was killed has posted it."""
    with job_context.store.locked() as state:
        card = state.cards[int(job_context.subject)].snapshot()
        event = comments.untold(state, card)
    if not (event and card.spec.issue):
        return
    url = card.spec.issue.url
    text = _public(job_context, comments.comment_text(card, event))
    with github(job_context) as gh:
        told = e.IssueTold(card=card.id, about=event.seq)
        try:
            if comments.comments_after(gh.read(url), event) is None:
                gh.post(url, f"{comments.marker(event)}\n\n{text}")
        except IssueGoneError:
            told = e.IssueTold(card=card.id, about=event.seq, is_gone=True)
        with job_context.store.transaction() as transaction:
            transaction.append(told)


def _public(job_context: JobContext, text: str) -> str:
    """Return the text without keys, and without paths of this machine."""
    folders = [job_context.services.git.root, Path.home(), *Path("/").iterdir()]
    redacted = without_markers(job_context.store.secrets.redact(text))
    return comments.without_local_paths(redacted, map(str, folders))
