"""Reads and writes GitHub's issues and pull requests through the user's own `gh`."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from bandit_py.core.pull_requests import github_records
from bandit_py.core.text import one_line
from bandit_py.system.git.remote import RemoteError, Remotes

NEEDS_SIGN_IN = 4  # See `gh help exit-codes`.
_SIGNED_OUT = re.compile(r"(HTTP|status code:) 401")
_PLAIN_OUTPUT = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "NO_COLOR": "1",
    "GH_FORCE_TTY": "",
    "CLICOLOR_FORCE": "0",
    "GH_DEBUG": "0",
}
_STATUS_FIELDS = "url,state,headRefOid,mergeCommit,isCrossRepository"
_REVIEWERS_QUERY = """
query Reviewers($url: URI!) {
  resource(url: $url) {
    ... on PullRequest {
      reviews(last: 100) { nodes { author { login } mayWrite: authorCanPushToRepository } }
    }
  }
}"""

T = TypeVar("T")


class GitHubCliUnavailableError(RemoteError):
    """`gh` is missing or signed out, which only a person can fix."""


class NotPermittedError(RemoteError):
    """The token that `gh` uses lacks a permission."""


@dataclass(frozen=True)
class GitHubCli:
    """Runs `gh`, GitHub's command line, on the repository that takes the pull requests."""

    remotes: Remotes

    def require_access(self) -> None:
        """Raise RemoteError unless `gh` can list the repository's pull requests."""
        self._run("pr", "list", *self._repository_flags(), "--limit=1", "--json=url")

    def issue(self, number: int) -> github_records.IssuePage:
        """Return the id, URL, title and body of the GitHub issue with this number."""
        found = self._run(
            "issue", "view", str(number), *self._repository_flags(), "--json=id,url,title,body"
        )
        return parse_answer(github_records.IssuePage, found)

    def pull_requests_from(self, branch: str) -> list[github_records.PullRequest]:
        """Return the pull requests from `branch` in any state, newest first.

        Those from others' forks are left out, since they may have a branch of the same name.
        """
        flags = (f"--head={branch}", "--state=all", f"--json={_STATUS_FIELDS},headRepositoryOwner")
        answer = self._run("pr", "list", *self._repository_flags(), *flags)
        found = parse_answer(list[github_records.PullRequest], answer)
        owner = self.remotes.fork_owner()
        return [request for request in found if request.comes_from(owner)]

    def open(self, branch: str, onto: str, title: str, body: str) -> str:
        """Open a pull request from `branch` into `onto`, and return its URL."""
        owner = self.remotes.fork_owner()
        head = f"{owner}:{branch}" if owner else branch
        flags = (f"--head={head}", f"--base={onto}", f"--title={title}", "--body-file=-")
        answer = self._run("pr", "create", *self._repository_flags(), *flags, stdin=body)
        if match := re.search(github_records.PULL_REQUEST_URL, answer):
            return match[0]
        raise RemoteError(f"gh named no pull request: '{one_line(answer)}'. See `gh pr list`.")

    def comment(self, url: str, body: str) -> None:
        """Post a comment on the pull request at `url`."""
        self._run("pr", "comment", url, "--body-file=-", stdin=body)

    def view(self, url: str) -> github_records.PullRequest:
        """Return the pull request at `url`, with its state, reviews and CI checks.

        A fine-grained token cannot read check runs, and `gh` then gives no other field either.
        """
        command = ("pr", "view", url, f"--json={_STATUS_FIELDS},reviews")
        with suppress(NotPermittedError):
            answer = self._run(*command, "--json=statusCheckRollup")
            return parse_answer(github_records.PullRequest, answer)
        pull_request = parse_answer(github_records.PullRequest, self._run(*command))
        return pull_request.model_copy(update={"hides_check_runs": True})

    def red_jobs(self, url: str, commit: str) -> list[github_records.CiRun]:
        """Return the failed jobs of Actions on `commit`, without reading check runs."""
        runs = self._page(url, "actions/runs", f"--raw-field=head_sha={commit}")
        return [
            github_records.as_check_run(workflow, job)
            for workflow in github_records.red_workflows(runs)
            for job in self._page(url, f"actions/runs/{workflow.id}/jobs").jobs
            if job.is_red
        ]

    def red_statuses(self, url: str, commit: str) -> list[github_records.CiRun]:
        """Return the failed statuses that other CI services have set on `commit`."""
        return [run for run in self._page(url, f"commits/{commit}/status").statuses if run.is_red]

    def may_write(self, url: str, login: str) -> bool:
        """Tell whether the user `login` has write access to the repository of the page at `url`.

        Being a member or a collaborator is not enough: either may have read access alone.
        """
        try:
            answer = self._api(url, f"collaborators/{login}/permission")
        except RemoteError as error:
            if "HTTP 404" in str(error):
                return False
            if "Must have push access" not in str(error):
                raise
            if "/pull/" in url:
                return login in self._reviewers_who_may_write(url)
            raise no_write_access(url) from None
        return parse_answer(dict[str, object], answer).get("permission") in (
            "admin",
            "maintain",
            "write",
        )

    def _reviewers_who_may_write(self, url: str) -> list[str]:
        """Return a pull request's reviewers with write access. A fork's owner may ask this too."""
        host, _, _ = re.findall(github_records.PULL_REQUEST_URL, url)[0]
        logins = "[.data.resource.reviews.nodes[] | select(.mayWrite) | .author.login // empty]"
        fields = (f"--raw-field=query={_REVIEWERS_QUERY}", f"--raw-field=url={url}")
        answer = self._run("api", "graphql", f"--hostname={host}", *fields, f"--jq={logins}")
        return parse_answer(list[str], answer)

    def line_comments(self, url: str) -> list[github_records.LineComment]:
        """Return the review comments on lines of the pull request at `url`."""
        path = f"pulls/{url.rpartition('/')[2]}/comments"
        return parse_answer(list[github_records.LineComment], self._api(url, path, "--paginate"))

    def log_of(self, url: str, run: github_records.CiRun) -> str:
        """Return the end of a CI run's log, or why it cannot be read.

        Only a job of GitHub Actions has a log here, until that expires. Any other run gives "".
        """
        job = re.search(r"/actions/runs/\d+/job/(\d+)", run.details_url or "")
        if not job:
            return ""
        try:
            # A newer gh prints colours only with this flag, and an older one does not know it.
            flags = re.findall("--allow-escape-sequences", self._run("api", "--help"))[:1]
            return github_records.end_of_log(self._api(url, f"actions/jobs/{job[1]}/logs", *flags))
        except RemoteError as error:
            return f"Its log cannot be read: {error}"

    def _page(self, url: str, path: str, *flags: str) -> github_records.RestPage:
        """Return the first hundred entries of a list of the REST API."""
        answer = self._api(url, path, "--method=GET", "--raw-field=per_page=100", *flags)
        return parse_answer(github_records.RestPage, answer)

    def _api(self, url: str, path: str, *flags: str) -> str:
        """Return the REST API's answer for `path` in the repository of the page at `url`."""
        host, repository, _ = re.findall(github_records.ISSUE_OR_PULL_URL, url)[0]
        return self._run("api", f"repos/{repository}/{path}", f"--hostname={host}", *flags)

    def _repository_flags(self) -> list[str]:
        """Return a `--repo` flag if `gh` might choose another remote than the upstream."""
        upstream = self.remotes.upstream
        if upstream != self.remotes.own:
            upstream.require()  # Or else `gh` would take the fork for it.
        git = upstream.git
        has_several_remotes = "\n" in git.run("remote")
        if not has_several_remotes or git.env.get("GH_REPO"):
            return []
        url = git.ask("remote", "get-url", "--", upstream.name) or ""  # After `insteadOf`.
        host, _, name = (github_records.repository_in(url) or "").partition("/")
        if not name:
            return []
        if github_records.is_ssh(url):
            # `gh` resolves an alias of ssh in a remote that it chooses, but not in this flag.
            with suppress(FileNotFoundError):
                config = upstream.call(["ssh", "-G", "--", host]).output
                host = github_records.host_in_ssh_config(config, host)
        return [f"--repo={host}/{name}"]

    def _run(self, *args: str, stdin: str = "") -> str:
        """Run `gh` and return its output. Raise RemoteError if it fails."""
        try:
            done = self.remotes.upstream.call(["gh", *args], stdin, _PLAIN_OUTPUT)
        except FileNotFoundError:
            raise GitHubCliUnavailableError(
                "gh is not installed. Get it from https://cli.github.com."
            ) from None
        if done.status == NEEDS_SIGN_IN or (done.status and _SIGNED_OUT.search(done.stderr)):
            raise GitHubCliUnavailableError("gh is not signed in. Run `gh auth login`.")
        if done.status:
            kind = NotPermittedError if "Resource not accessible" in done.stderr else RemoteError
            raise kind(f"`gh {' '.join(args[:2])}` failed ({done.stderr}).")
        return done.output


def no_write_access(url: str) -> RemoteError:
    """Return the error for a user who may only read the repository of the issue at `url`."""
    return RemoteError(
        f"gh is signed in without write access to {url.rpartition('/issues/')[0]}, and needs it "
        "to see who may label issues. `factory task --issue N` works without it."
    )


def parse_answer(kind: type[T], answer: str) -> T:
    """Parse a JSON answer of `gh` as `kind`. Raise RemoteError if it does not fit."""
    try:
        return TypeAdapter(kind).validate_json(answer)
    except ValidationError:
        raise RemoteError(f"gh's answer cannot be read: '{one_line(answer)}'. Update gh.") from None
