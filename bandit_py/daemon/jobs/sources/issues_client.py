"""What the jobs of the `issues` source share: `gh`, who may write, and the rate limit."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from bandit_py.core.pull_requests.github_records import is_rate_limit
from bandit_py.core.sources.issues.labels import MayWrite
from bandit_py.core.sources.issues.timing import postponement
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.system.git.github_issues import GitHubIssues
from bandit_py.system.git.remote import RemoteError, Remotes


@contextmanager
def github(job_context: JobContext) -> Iterator[GitHubIssues]:
    """Give a client. A rate limit ends the block, and is logged so that it outlasts a restart."""
    with job_context.store.locked() as state:
        remotes = Remotes.of(job_context.services.git, state.settings, job_context.cancel_token)
    try:
        yield GitHubIssues(remotes)
    except RemoteError as error:
        if not is_rate_limit(str(error)):
            raise
        with job_context.store.transaction() as transaction:
            transaction.append(postponement(transaction.state, time.time()))


def permissions(gh: GitHubIssues, url: str) -> MayWrite:
    """Return a test for write permission on the issue's repository, which asks once per person."""
    ask = cache(lambda login: gh.may_write(url, login))
    return lambda actor: bool(actor and actor.person and ask(actor.person))
