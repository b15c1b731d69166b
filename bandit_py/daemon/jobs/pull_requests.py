"""The job that asks GitHub what became of each card's pull request."""

from collections.abc import Iterator

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.pull_requests import github_records, rules
from bandit_py.core.pull_requests.rules import Objection
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.system.git.github_cli import GitHubCli, GitHubCliUnavailableError, NotPermittedError
from bandit_py.system.git.remote import RemoteError, Remotes

MAX_RED_RUNS = 3  # In one round. A matrix tends to fail alike in every job.


def watch(job_context: JobContext) -> None:
    """Ask GitHub once about each unmerged pull request, and record what has changed."""
    with job_context.store.locked() as state:
        watched = [
            (card.snapshot(), card.delivery.pull_request)
            for card in state.open_cards()
            if card.delivery.pull_request and not card.delivery.merge
        ]
        gh = GitHubCli(
            Remotes.of(job_context.services.git, state.settings, job_context.cancel_token)
        )
    for card, pushed in watched:
        try:
            event = _status_event(job_context, gh, card, pushed)
        except GitHubCliUnavailableError as error:
            event = rules.hold_for_missing_gh(card, str(error))
        except RemoteError as error:
            job_context.store.warn(f"Card {card.id}: {error} It is asked again at the next look.")
            continue
        with job_context.store.transaction() as transaction:
            if event and rules.changes_card(pushed, transaction.state.cards[card.id], event):
                transaction.append(event)


def _status_event(
    job_context: JobContext, gh: GitHubCli, card: Card, pushed: e.PullRequestPushed
) -> e.CardEvent | None:
    """Return the event that the pull request's state calls for: a merge, a hold or a round."""
    pull_request = gh.view(pushed.url)
    if pull_request.merged_as:
        return e.PullRequestMerged(card=card.id, commit=pull_request.merged_as)
    if not rules.is_waiting(card):
        return None
    if pull_request.state == "CLOSED":
        return rules.hold_for_closing(card)
    answered = rules.answered_objections(card)
    requests = list(_change_requests(gh, pull_request, answered))
    red_runs = _red_runs(job_context, gh, pull_request, pushed.commit)
    objections = [*requests, *_ci_objections(gh, pushed, red_runs, answered)]
    if not objections:
        return rules.hold_for_merge(card)
    requested = _store_text(job_context, requests) if requests else None
    return rules.after_objections(card, objections, _store_text(job_context, objections), requested)


def _store_text(job_context: JobContext, objections: list[Objection]) -> str:
    """Store the text of the objections, and return its blob."""
    text = "\n\n".join(objection.text for objection in objections)
    return job_context.services.blobs.put_text(text)


def _change_requests(
    gh: GitHubCli, pull_request: github_records.PullRequest, answered: set[str]
) -> Iterator[Objection]:
    """Yield an objection for each reviewer with write access who asks for a change anew.

    It quotes that reviewer's reviews and comments only.
    """
    for login, reviews in github_records.requests_for_change(pull_request).items():
        texts = {review.key: review.body for review in reviews}
        if texts.keys() <= answered or not gh.may_write(pull_request.url, login):
            continue
        for comment in gh.line_comments(pull_request.url):
            if comment.user and comment.user.login == login:
                place = f"{comment.path}:{comment.line}" if comment.line else comment.path
                texts[f"comment {comment.id}"] = f"On {place}: {comment.body}"
        keys = tuple(key for key in texts if key not in answered)
        cause = f"{login} asks for changes"
        yield Objection(keys, cause, "\n".join([f"{cause}:", *(texts[key] or "" for key in keys)]))


def _red_runs(
    job_context: JobContext, gh: GitHubCli, pull_request: github_records.PullRequest, commit: str
) -> list[github_records.CiRun]:
    """Return the failed CI runs on `commit`, and warn of those that the token cannot see."""
    if not (pull_request.hides_check_runs and pull_request.head_ref_oid == commit):
        return github_records.red_runs(pull_request, commit)
    runs = []
    for permission, read in (("Actions", gh.red_jobs), ("Commit statuses", gh.red_statuses)):
        try:
            runs += read(pull_request.url, commit)
        except NotPermittedError:
            job_context.store.warn(
                f"A red CI run may start no round, since gh's token cannot read check runs or "
                f"{permission}. Give it read access to {permission}."
            )
    return runs


def _ci_objections(
    gh: GitHubCli,
    pushed: e.PullRequestPushed,
    red_runs: list[github_records.CiRun],
    answered: set[str],
) -> Iterator[Objection]:
    """Yield an objection for each failed CI run that has not been answered yet."""
    commit = pushed.commit
    runs = {f"run {commit} {run.label}": run for run in red_runs}
    for index, key in enumerate(key for key in runs if key not in answered):
        run = runs[key]
        log = gh.log_of(pushed.url, run) if index < MAX_RED_RUNS else ""
        text = f"CI is red: {run.label} {run.details_url or run.target_url}\n{log}"
        yield Objection((key,), f"CI is red on {commit[:8]}", text.strip())
