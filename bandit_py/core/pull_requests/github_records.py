"""What `gh` says of a pull request, and which of it asks for more work."""

import re
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from bandit_py.core.record import Record
from bandit_py.core.text import printable, without_colour

MAX_LOG_CHARACTERS = 4_000
RED_STATES = ("FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE")
PULL_REQUEST_URL = r"https?://([^/\s]+)/([\w.-]+/[\w.-]+)/pull/(\d+)"
ISSUE_OR_PULL_URL = r"https?://([^/\s]+)/([\w.-]+/[\w.-]+)/(?:issues|pull)/(\d+)"
# In the words of curl, ssh, git and gh.
_OUTAGE = re.compile(
    r"could(n.t| not) (resolve (host|proxy)|connect to)|failed to connect|error connecting to"
    r"|connection (refused|reset|closed)|network is unreachable|no route to host|no such host"
    r"|timed out|(i/o|handshake) timeout|empty reply from server|early eof|check the network"
    r"|failure in name resolution|unexpected eof|\": eof\b|went wrong while executing your query"
    r"|(http|returned error:|status code:) 5\d\d\b",
    re.IGNORECASE,
)
_RATE_LIMIT = re.compile(
    r"(http|returned error:|status code:) 429\b|rate limit|submitted too quickly|abuse detection",
    re.IGNORECASE,
)

Text = Annotated[str | None, AfterValidator(lambda text: printable(text or ""))]


class GitHubRecord(Record):
    """JSON from `gh`, whose keys are in camel case."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class GitHubUser(GitHubRecord):
    login: str = ""


class Commit(GitHubRecord):
    oid: str = Field(pattern="^[0-9a-f]+$")


class PullRequestReview(GitHubRecord):
    """One review: an approval, a request for changes or a comment."""

    id: str = ""  # An older gh leaves it empty.
    submitted_at: str | None = None
    author: GitHubUser | None = None
    state: str
    body: Text = ""

    @property
    def key(self) -> str:
        """Return a name for the review that stays the same each time that it is fetched."""
        return f"review {self.id or self.submitted_at}"


class LineComment(GitHubRecord):
    """A reviewer's comment on a line of the diff."""

    id: int
    user: GitHubUser | None = None
    path: Text = ""
    line: int | None = None
    body: Text = ""


class CiRun(GitHubRecord):
    """One CI result: a check run (name and conclusion) or a commit status (context and state)."""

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
        """Return the run's name as GitHub shows it, such as `CI / test`."""
        return " / ".join(filter(None, (self.workflow_name, self.name, self.context)))

    @property
    def is_red(self) -> bool:
        """Tell whether it has failed. GraphQL says so in capitals, and the REST API does not."""
        return (self.conclusion or self.state or "").upper() in RED_STATES


class ActionsRun(GitHubRecord):
    """A run of a workflow, or one of its jobs, as the REST API has it."""

    id: int
    name: Text = ""
    conclusion: Text = ""
    html_url: Text = ""

    @property
    def is_red(self) -> bool:
        """Tell whether it has failed."""
        return (self.conclusion or "").upper() in RED_STATES


class RestPage(GitHubRecord):
    """A page of the REST API's workflow runs, jobs or commit statuses."""

    workflow_runs: tuple[ActionsRun, ...] = ()
    jobs: tuple[ActionsRun, ...] = ()
    statuses: tuple[CiRun, ...] = ()


class PullRequest(GitHubRecord):
    """A pull request, with its reviews and its CI results."""

    url: str = Field(pattern=f"^{PULL_REQUEST_URL}$")
    state: str
    head_ref_oid: str = Field(pattern="^[0-9a-f]+$")
    is_cross_repository: bool = False
    head_repository_owner: GitHubUser | None = None
    merge_commit: Commit | None = None
    reviews: tuple[PullRequestReview, ...] | None = None
    status_check_rollup: tuple[CiRun, ...] | None = None
    hides_check_runs: bool = False  # Ours, not GitHub's: the token may not read them.

    def comes_from(self, fork_owner: str | None) -> bool:
        """Tell whether its branch is in this owner's fork or, with None, in its own repository."""
        if not self.is_cross_repository:
            return fork_owner is None
        owner = self.head_repository_owner
        return bool(fork_owner and owner and owner.login.lower() == fork_owner.lower())

    @property
    def merged_as(self) -> str | None:
        """Return the commit that the pull request was merged as, or None if it is not merged."""
        if self.state != "MERGED":
            return None
        return self.merge_commit.oid if self.merge_commit else self.head_ref_oid


class IssuePage(GitHubRecord):
    """A GitHub issue, from which a card can be made."""

    url: Text
    title: Text
    body: Text = ""
    id: str | None = None


def requests_for_change(pull_request: PullRequest) -> dict[str, list[PullRequestReview]]:
    """Return the reviews that ask for changes, by login, unless their author later approved."""
    requests: dict[str, list[PullRequestReview]] = {}
    for review in pull_request.reviews or ():
        login = review.author.login if review.author else ""
        if review.state == "CHANGES_REQUESTED" and re.fullmatch(r"\w[\w-]*", login, re.ASCII):
            requests.setdefault(login, []).append(review)
        elif review.state == "APPROVED":
            requests.pop(login, None)
    return requests


def red_runs(pull_request: PullRequest, commit: str) -> list[CiRun]:
    """Return the failed CI runs of `commit`. Of a job that ran again, the last run counts."""
    if pull_request.head_ref_oid != commit:
        return []
    runs = sorted(pull_request.status_check_rollup or (), key=lambda run: run.started_at or "")
    latest = {run.label: run for run in runs}
    return [run for run in latest.values() if run.is_red]


def red_workflows(page: RestPage) -> list[ActionsRun]:
    """Return the failed workflow runs. Of a workflow that ran again, the last run counts."""
    runs = sorted(page.workflow_runs, key=lambda run: run.id)
    latest = {run.name: run for run in runs}
    return [run for run in latest.values() if run.is_red]


def as_check_run(workflow: ActionsRun, job: ActionsRun) -> CiRun:
    """Return the check run that stands for a job of Actions."""
    return CiRun(
        workflow_name=workflow.name,
        name=job.name,
        conclusion=job.conclusion,
        details_url=job.html_url,
    )


def end_of_log(log: str) -> str:
    """Return the end of an Actions job's log, up to its last error. The rest is cleanup."""
    lines = re.sub(r"(?m)^\ufeff?\d{4}-\S+Z ", "", without_colour(log))
    errors = [match.end() for match in re.finditer(r"##\[error\].*", lines)]
    if errors:
        lines = lines[: errors[-1]]
    return printable(lines[-MAX_LOG_CHARACTERS:])


def is_outage(complaint: str) -> bool:
    """Tell whether an error of git or `gh` is a network failure that may pass by itself.

    A rejected push never is, since the hook that rejects it can say anything.
    """
    is_down = "rejected]" not in complaint and bool(_OUTAGE.search(complaint))
    return is_down or is_rate_limit(complaint)


def is_rate_limit(complaint: str) -> bool:
    """Tell whether an error of git or `gh` says that requests came too fast."""
    return "rejected]" not in complaint and bool(_RATE_LIMIT.search(complaint))


def is_ssh(url: str) -> bool:
    """Tell whether git reaches the remote at this address through ssh."""
    scheme, has_scheme, _ = url.partition("://")
    return "ssh" in scheme if has_scheme else ":" in url


def host_in_ssh_config(config: str, alias: str) -> str:
    """Return the host of GitHub's API, given what `ssh -G` prints for `alias`."""
    match = re.search(r"(?m)^hostname (\S+)", config)
    host = match[1] if match else alias
    return "github.com" if host == "ssh.github.com" else host  # That is its ssh on port 443.


def repository_in(url: str) -> str | None:
    """Return HOST/OWNER/NAME from a remote's address, without any password, or else None."""
    place = r"(?:\w+://(?:[^/]*@)?([\w.-]+)(?::\d+)?/|(?:[^/@]+@)?([\w.-]+):/?)"
    match = re.fullmatch(place + r"([\w.-]+/[\w.-]+?)(?:\.git)?/?", url)
    if not match:
        return None
    host = match[1] or match[2]  # Of a URL, or of an address in the style of scp.
    return f"{host}/{match[3]}"
