"""The chore that asks GitHub what became of each card's pull request."""

from collections.abc import Iterator

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.pull_requests import github_records, rules
from bandit_py.core.pull_requests.rules import Objection
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.system.git.github_cli import Gh, NoGhError
from bandit_py.system.git.remote import Remote, RemoteError

MAX_RED_RUNS = 3  # In one round. A matrix tends to fail alike in every job.


def watch(job_context: JobContext) -> None:
    with job_context.store.locked() as state:
        cards = [
            card.snapshot()
            for card in state.open_cards()
            if card.delivery.pull_request and not card.delivery.merge
        ]
        gh = Gh(Remote(job_context.services.git, state.settings.remote, job_context.cancel_token))
    for card in cards:
        assert card.delivery.pull_request
        try:
            event = _news(job_context, gh, card, card.delivery.pull_request)
        except NoGhError as error:
            event = rules.hold_for_trouble(
                card, f"{card.delivery.pull_request.url} cannot be watched: {error}"
            )
        except RemoteError as error:
            job_context.store.warn(f"Card {card.id}: {error} It is asked again at the next look.")
            continue
        with job_context.store.locked() as state:
            if event and rules.is_news(card.delivery.pull_request, state.cards[card.id], event):
                job_context.store.append(event)


def _news(
    job_context: JobContext, gh: Gh, card: Card, pushed: e.PullRequestPushed
) -> e.CardEvent | None:
    pull = gh.view(pushed.url)
    if pull.merged_as:
        return e.PullRequestMerged(card=card.id, commit=pull.merged_as)
    if not rules.is_waiting(card):
        return None
    if pull.state == "CLOSED":
        return rules.hold_for_trouble(card, rules.describe_closed(card, pushed.url))
    answered = rules.answered(card)
    objections = [*_requests(gh, pull, answered), *_red_runs(gh, pull, pushed.commit, answered)]
    if not objections:
        return rules.hold_for_merge(card)
    text = "\n\n".join(objection.text for objection in objections)
    return rules.after_objections(card, objections, job_context.services.blobs.put_text(text))


def _requests(gh: Gh, pull: github_records.PullRequest, answered: set[str]) -> Iterator[Objection]:
    """Only the words of the very person who has write access and asked for the change."""
    for login, reviews in github_records.requests_for_change(pull).items():
        said = {review.key: review.body for review in reviews}
        if said.keys() <= answered or not gh.may_write(pull.url, login):
            continue
        for comment in gh.line_comments(pull.url):
            if comment.user and comment.user.login == login:
                place = f"{comment.path}:{comment.line}" if comment.line else comment.path
                said[f"comment {comment.id}"] = f"On {place}: {comment.body}"
        keys, cause = tuple(key for key in said if key not in answered), f"{login} asks for changes"
        yield Objection(keys, cause, "\n".join([f"{cause}:", *(said[key] or "" for key in keys)]))


def _red_runs(
    gh: Gh, pull: github_records.PullRequest, commit: str, answered: set[str]
) -> Iterator[Objection]:
    runs = {f"run {commit} {run.label}": run for run in github_records.red_runs(pull, commit)}
    for place, key in enumerate(key for key in runs if key not in answered):
        run = runs[key]
        log = gh.log_of(pull.url, run) if place < MAX_RED_RUNS else ""
        text = f"CI is red: {run.label} {run.details_url or run.target_url}\n{log}"
        yield Objection((key,), f"CI is red on {commit[:8]}", text.strip())
