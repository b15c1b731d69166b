"""GitHub, through the user's own `gh` and its sign-in."""

import re
from dataclasses import dataclass
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from bandit_py.core.pull_requests import github_records
from bandit_py.core.text import one_line
from bandit_py.system.git.remote import Remote, RemoteError

NEEDS_SIGN_IN = 4  # See `gh help exit-codes`.
_PLAIN = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
_PLAIN |= {"GH_FORCE_TTY": "", "CLICOLOR_FORCE": "0", "GH_DEBUG": "0"}
_STANDING = "url,state,headRefOid,mergeCommit,isCrossRepository"

T = TypeVar("T")


class NoGhError(RemoteError):
    """It is missing or signed out, which only a person can mend."""


@dataclass(frozen=True)
class Gh:
    remote: Remote

    def require_access(self) -> None:
        self._run("pr", "list", *self._repository(), "--limit=1", "--json=url")

    def issue(self, number: int) -> github_records.IssuePage:
        found = self._run(
            "issue", "view", str(number), *self._repository(), "--json=url,title,body"
        )
        return _read(github_records.IssuePage, found)

    def pulls_from(self, branch: str) -> list[github_records.PullRequest]:
        """Newest first. A stranger's fork may have a branch of the same name."""
        flags = (f"--head={branch}", "--state=all", f"--json={_STANDING}")
        pulls = _read(
            list[github_records.PullRequest], self._run("pr", "list", *self._repository(), *flags)
        )
        return [pull for pull in pulls if not pull.is_cross_repository]

    def open(self, branch: str, onto: str, title: str, body: str) -> str:
        flags = (f"--head={branch}", f"--base={onto}", f"--title={title}", "--body-file=-")
        said = self._run("pr", "create", *self._repository(), *flags, stdin=body)
        if match := re.search(github_records.PULL_URL, said):
            return match[0]
        raise RemoteError(f"gh named no pull request: '{one_line(said)}'. See `gh pr list`.")

    def comment(self, url: str, body: str) -> None:
        self._run("pr", "comment", url, "--body-file=-", stdin=body)

    def view(self, url: str) -> github_records.PullRequest:
        fields = f"--json={_STANDING},reviews,statusCheckRollup"
        return _read(github_records.PullRequest, self._run("pr", "view", url, fields))

    def may_write(self, url: str, login: str) -> bool:
        """Being a member or a collaborator is not enough: either may have read access alone."""
        try:
            said = self._api(url, f"collaborators/{login}/permission")
        except RemoteError as error:
            if "HTTP 404" in str(error):
                return False
            raise
        return _read(dict[str, object], said).get("permission") in ("admin", "maintain", "write")

    def line_comments(self, url: str) -> list[github_records.Comment]:
        path = f"pulls/{url.rpartition('/')[2]}/comments"
        return _read(list[github_records.Comment], self._api(url, path, "--paginate"))

    def log_of(self, url: str, run: github_records.CiRun) -> str:
        """Only a job of Actions has a log here, and only until that expires."""
        if not (job := re.search(r"/actions/runs/\d+/job/(\d+)", run.details_url or "")):
            return ""
        try:
            # A newer gh prints colours only with this flag, and an older one does not know it.
            flags = re.findall("--allow-escape-sequences", self._run("api", "--help"))[:1]
            return github_records.end_of_log(self._api(url, f"actions/jobs/{job[1]}/logs", *flags))
        except RemoteError as error:
            return f"Its log cannot be read: {error}"

    def _api(self, url: str, path: str, *flags: str) -> str:
        host, repository, _ = re.findall(github_records.PULL_URL, url)[0]
        return self._run("api", f"repos/{repository}/{path}", f"--hostname={host}", *flags)

    def _repository(self) -> list[str]:
        """Among several remotes, `gh` may prefer another than the one that is pushed to."""
        git = self.remote.git
        is_in_doubt = "\n" in git.run("remote") and not git.env.get("GH_REPO")
        url = git.ask("config", "--get", f"remote.{self.remote.name}.url") if is_in_doubt else None
        return [f"--repo={name}"] if (name := github_records.repository_in(url or "")) else []

    def _run(self, *args: str, stdin: str = "") -> str:
        try:
            done = self.remote.call(["gh", *args], stdin, _PLAIN)
        except FileNotFoundError:
            raise NoGhError("gh is not installed. Get it from https://cli.github.com.") from None
        if done.status == NEEDS_SIGN_IN or (done.status and "HTTP 401" in done.complaint):
            raise NoGhError("gh is not signed in. Run `gh auth login`.")
        if done.status:
            raise RemoteError(f"`gh {' '.join(args[:2])}` failed ({done.complaint}).")
        return done.output


def _read(kind: type[T], answer: str) -> T:
    try:
        return TypeAdapter(kind).validate_json(answer)
    except ValidationError:
        raise RemoteError(f"gh's answer cannot be read: '{one_line(answer)}'. Update gh.") from None
