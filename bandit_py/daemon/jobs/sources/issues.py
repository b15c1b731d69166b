"""The job that looks at the labelled issues, to add, answer, cancel and bring back their cards."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.config.sources import IssuesSource
from bandit_py.core.errors import FactoryError
from bandit_py.core.pull_requests.github_records import is_outage
from bandit_py.core.sources.issues import comments, labels
from bandit_py.core.sources.issues.records import LabelledIssue
from bandit_py.core.sources.issues.state import is_from, is_same_issue, issues_sources
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.daemon.jobs.sources.adding import add_card
from bandit_py.daemon.jobs.sources.issues_client import github, permissions
from bandit_py.system.git.github_issues import GitHubIssues
from bandit_py.system.git.remote import RemoteError


def look(job_context: JobContext) -> None:
    """Take one look for the source that the job is about."""
    with job_context.store.locked() as state:
        sources = {source.name: source for source in issues_sources(state.settings)}
    if source := sources.get(job_context.subject):
        with github(job_context) as gh:
            _Look(job_context, source, gh).run()


@dataclass(frozen=True)
class _Look:
    """One look of one source. No lock is held while GitHub is asked."""

    job_context: JobContext
    source: IssuesSource
    gh: GitHubIssues

    def run(self) -> None:
        """Follow the issues of the open cards, and then judge the new labellings."""
        listed = {issue.number: issue for issue in self.gh.labelled(self.source.label)}
        with self.job_context.store.locked() as state:
            cards = [c.snapshot() for c in state.open_cards() if is_from(c.spec, self.source)]
        for card in cards:
            assert card.spec.issue
            url = card.spec.issue.url
            issue = listed.get(card.spec.issue.number)
            with self._warning_for(url):
                if issue is None or not is_same_issue(card.spec.issue, issue):
                    self._cancel_if_withdrawn(card, url)
                elif self.source.comment and comments.may_have_reply(card, issue):
                    self._take_answer(card, url)
        for issue in listed.values():
            url = str(issue.url)
            with self.job_context.store.locked() as state:
                is_new = labels.is_new_request(state, self.source, issue, time.time())
            if is_new and not self.job_context.cancel_token.stop.is_set():
                with self._warning_for(url):
                    self._judge(self.gh.read(url))

    def _judge(self, issue: LabelledIssue) -> None:
        """Give a newly labelled issue its card, or record why it gets none."""
        source = self.source
        url = str(issue.url)
        if labels.withdrawal(issue, source.label):
            return
        may_write = permissions(self.gh, url)
        reason = labels.refusal(issue, source.label, may_write)
        labelling = issue.labelling(source.label)
        if reason or not (labelling and labelling.actor):
            with self.job_context.store.transaction() as transaction:
                transaction.append(labels.skip(source, issue, str(reason)))
            return
        fields = labels.card_fields(issue, labelling, may_write)
        with self.job_context.store.transaction() as transaction:
            state = transaction.state
            if state.pause or not labels.is_new_request(state, source, issue, time.time()):
                return
            if number := state.issues.card_for(issue):
                transaction.append(*labels.revival(state.cards[number], fields))
                return
        origin = f"Issue #{issue.number}, which {labelling.actor.login} labelled '{source.label}'"
        add_card(self.job_context, source, url, origin, fields)

    def _cancel_if_withdrawn(self, card: Card, url: str) -> None:
        """Cancel the card if its issue itself says so. A listing may have left it out wrongly."""
        if not labels.may_cancel(card):
            return
        issue = self.gh.read(url)
        cause = labels.withdrawal(issue, self.source.label)
        pushed = card.delivery.pull_request
        # The merge of the card's own pull request closes the issue too.
        if not cause or (pushed and self.gh.view(pushed.url).merged_as):
            return
        skipped = labels.skip(self.source, issue, f"Card {card.id} was cancelled.")
        with self.job_context.store.transaction() as transaction:
            state = transaction.state
            # If it was cancelled for this before, a person has brought it back.
            is_repeat = state.issues.is_skipped(self.source, issue.number, skipped.labelling)
            if labels.may_cancel(state.cards[card.id]) and not is_repeat:
                transaction.append(e.CardClosed(card=card.id, reason=cause), skipped)

    def _take_answer(self, card: Card, url: str) -> None:
        """Answer the card's question with maintainers' replies, if it still waits for them."""
        if answer := comments.answer(card, self.gh.read(url), permissions(self.gh, url)):
            with self.job_context.store.transaction() as transaction:
                if transaction.state.cards[card.id].hold == card.hold:
                    transaction.append(answer)

    @contextmanager
    def _warning_for(self, url: str) -> Iterator[None]:
        """Keep one issue's trouble from stopping the others. An outage ends the look."""
        try:
            yield
        except FactoryError as error:
            is_down = isinstance(error, RemoteError) and is_outage(str(error))
            if is_down or self.job_context.cancel_token.stop.is_set():
                raise
            self.job_context.store.warn(f"{url}: {error} It is tried again at the next look.")
