"""The chore that asks GitHub what became of each card's pull request."""

import copy
from collections.abc import Iterator

from bandit_py.core import events as e
from bandit_py.core import github, pulls
from bandit_py.core.card import Card
from bandit_py.core.pulls import Objection
from bandit_py.daemon.chores import Duty
from bandit_py.system.gh import Gh, NoGhError
from bandit_py.system.remote import Remote, RemoteError

MAX_RED_RUNS = 3  # In one round. A matrix tends to fail alike in every job.


def watch(duty: Duty) -> None:
    with duty.store.locked() as state:
        cards = [copy.copy(card) for card in state.open_cards() if card.pull and not card.merge]
        gh = Gh(Remote(duty.site.git, state.settings.remote, duty.leash))
    for card in cards:
        assert card.pull
        try:
            event = _news(duty, gh, card, card.pull)
        except NoGhError as error:
            event = pulls.hold_for_trouble(card, f"{card.pull.url} cannot be watched: {error}")
        except RemoteError as error:
            duty.store.warn(f"Card {card.id}: {error} It is asked again at the next look.")
            continue
        with duty.store.locked() as state:
            if event and pulls.is_news(card.pull, state.cards[card.id], event):
                duty.store.append(event)


def _news(duty: Duty, gh: Gh, card: Card, pushed: e.PullPushed) -> e.CardEvent | None:
    pull = gh.view(pushed.url)
    if pull.merged_as:
        return e.PullMerged(card=card.id, commit=pull.merged_as)
    if not pulls.is_waiting(card):
        return None
    if pull.state == "CLOSED":
        return pulls.hold_for_trouble(card, pulls.tell_closed(card, pushed.url))
    answered = pulls.answered(card)
    objections = [*_requests(gh, pull, answered), *_red_runs(gh, pull, pushed.commit, answered)]
    if not objections:
        return pulls.hold_for_merge(card)
    text = "\n\n".join(objection.text for objection in objections)
    return pulls.after_objections(card, objections, duty.site.blobs.put_text(text))


def _requests(gh: Gh, pull: github.PullRequest, answered: set[str]) -> Iterator[Objection]:
    """Only the words of the very person who has write access and asked for the change."""
    for login, reviews in github.requests_for_change(pull).items():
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
    gh: Gh, pull: github.PullRequest, commit: str, answered: set[str]
) -> Iterator[Objection]:
    runs = {f"run {commit} {run.label}": run for run in github.red_runs(pull, commit)}
    for place, key in enumerate(key for key in runs if key not in answered):
        run = runs[key]
        log = gh.log_of(pull.url, run) if place < MAX_RED_RUNS else ""
        text = f"CI is red: {run.label} {run.details_url or run.target_url}\n{log}"
        yield Objection((key,), f"CI is red on {commit[:8]}", text.strip())
