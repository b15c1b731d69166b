"""What `gh` says of a pull request, and which of it asks for more work."""

import re
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from bandit_py.core.record import Record
from bandit_py.core.text import printable, without_colour

MAX_LOG_CHARACTERS = 4_000
RED = ("FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE")
PULL_URL = r"https?://([^/\s]+)/([\w.-]+/[\w.-]+)/pull/(\d+)"
# In the words of curl, ssh, git and gh.
_OUTAGE = re.compile(
    r"could(n.t| not) (resolve (host|proxy)|connect to)|failed to connect|error connecting to"
    r"|connection (refused|reset|closed)|network is unreachable|no route to host|no such host"
    r"|timed out|(i/o|handshake) timeout|empty reply from server|early eof|check the network"
    r"|(http|returned error:) (5\d\d|429)\b|rate limit",
    re.IGNORECASE,
)

Text = Annotated[str | None, AfterValidator(lambda text: printable(text or ""))]


class GitHubRecord(Record):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class GitHubUser(GitHubRecord):
    login: str = ""


class Commit(GitHubRecord):
    oid: str = Field(pattern="^[0-9a-f]+$")


class PullRequestReview(GitHubRecord):
    id: str = ""  # An older gh leaves it empty.
    submitted_at: str | None = None
    author: GitHubUser | None = None
    state: str
    body: Text = ""

    @property
    def key(self) -> str:
        return f"review {self.id or self.submitted_at}"


class Comment(GitHubRecord):
    """On a line of the diff."""

    id: int
    user: GitHubUser | None = None
    path: Text = ""
    line: int | None = None
    body: Text = ""


class CiRun(GitHubRecord):
    """A check run has a name and a conclusion; a commit status has a context and a state."""

    name: Text = ""
    workflow_name: Text = ""
    context: Text = ""
    conclusion: Text = ""
    state: Text = ""
    started_at: Text = ""
    details_url: Text = ""
    target_url: Text = ""

    @property
    def label(self) -> str:
        return " / ".join(filter(None, (self.workflow_name, self.name, self.context)))


class PullRequest(GitHubRecord):
    url: str = Field(pattern=f"^{PULL_URL}$")
    state: str
    head_ref_oid: str = Field(pattern="^[0-9a-f]+$")
    is_cross_repository: bool = False
    merge_commit: Commit | None = None
    reviews: tuple[PullRequestReview, ...] | None = None
    status_check_rollup: tuple[CiRun, ...] | None = None

    @property
    def merged_as(self) -> str | None:
        if self.state != "MERGED":
            return None
        return self.merge_commit.oid if self.merge_commit else self.head_ref_oid


class IssuePage(GitHubRecord):
    url: Text
    title: Text
    body: Text = ""


def requests_for_change(pull: PullRequest) -> dict[str, list[PullRequestReview]]:
    """By login. An approval takes back what its author had asked for."""
    standing: dict[str, list[PullRequestReview]] = {}
    for review in pull.reviews or ():
        login = review.author.login if review.author else ""
        if review.state == "CHANGES_REQUESTED" and re.fullmatch(r"\w[\w-]*", login, re.ASCII):
            standing.setdefault(login, []).append(review)
        elif review.state == "APPROVED":
            standing.pop(login, None)
    return standing


def red_runs(pull: PullRequest, commit: str) -> list[CiRun]:
    """Those on this commit. Of a job that ran again, the last run counts."""
    runs = sorted(pull.status_check_rollup or (), key=lambda run: run.started_at or "")
    latest = {run.label: run for run in runs if pull.head_ref_oid == commit}
    return [run for run in latest.values() if (run.conclusion or run.state) in RED]


def end_of_log(log: str) -> str:
    """Up to the last error of an Actions job: what follows is its cleaning up."""
    lines = re.sub(r"(?m)^\ufeff?\d{4}-\S+Z ", "", without_colour(log))
    errors = [match.end() for match in re.finditer(r"##\[error\].*", lines)]
    return printable(lines[: errors[-1] if errors else None][-MAX_LOG_CHARACTERS:])


def is_outage(complaint: str) -> bool:
    """Whether it may pass by itself. A hook that rejects a push can say anything."""
    return "rejected]" not in complaint and bool(_OUTAGE.search(complaint))


def repository_in(url: str) -> str | None:
    """HOST/OWNER/NAME of a remote, without the password that its address may hold."""
    place = r"(?:\w+://(?:[^/]*@)?([\w.-]+)(?::\d+)?/|(?:[^/@]+@)?([\w.-]+):/?)"
    match = re.fullmatch(place + r"([\w.-]+/[\w.-]+?)(?:\.git)?/?", url)
    return match and f"{match[1] or match[2]}/{match[3]}"
