"""Fetches from and pushes to the project's remote, in cancellable processes that never prompt."""

import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError
from bandit_py.core.pull_requests.github_records import repository_in
from bandit_py.core.text import one_line
from bandit_py.system.git.branches import BranchMovedError
from bandit_py.system.git.repository import Git, without_url_credentials
from bandit_py.system.process import runner

NETWORK_SECONDS = 300
MAX_ANSWER_BYTES = 50_000_000
# Apart from `refs/remotes`, which are the user's to move.
FETCHED_REFS = "refs/factory/remote"
GIT = ("git", "-c", "core.hooksPath=/dev/null", "-c", "maintenance.auto=false")
FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_fetching = threading.Lock()  # Git refuses the second of two updates to one ref.


class RemoteError(FactoryError):
    """The remote or GitHub cannot be reached, or has refused a request."""


@dataclass(frozen=True)
class CommandResult:
    """A finished command's exit status, its output, and its stderr shortened to one line."""

    status: int
    output: str
    stderr: str


@dataclass(frozen=True)
class Remote:
    """The git remote called `name` in the project's repository."""

    git: Git
    name: str
    cancel_token: runner.CancelToken
    config_key: str = "remote"  # The key of config.json that has its name.

    def require(self) -> None:
        """Raise RemoteError if the repository has no remote of this name."""
        if self.name not in self.git.run("remote").split("\n"):
            raise RemoteError(
                f"There is no remote '{self.name}'. Add it with `git remote add {self.name} URL`, "
                f"or set `{self.config_key}` in config.json."
            )

    def repository(self, *options: str) -> str | None:
        """Return HOST/OWNER/NAME from the remote's address, or None if it has no such form."""
        return repository_in(self.git.ask("remote", "get-url", *options, "--", self.name) or "")

    def fetch(self, branch: str) -> str | None:
        """Fetch a branch and return its tip, or None if the remote has no such branch."""
        self.require()
        refspec = f"+refs/heads/{branch}:{FETCHED_REFS}/{branch}"
        with _fetching:
            done = self.call([*GIT, *FETCH, "--refmap=", "--", self.name, refspec])
            if not done.status:
                return self.last_fetched(branch)
        if "couldn't find remote ref" in done.stderr:
            return None
        raise RemoteError(f"Cannot fetch from {self.name} ({done.stderr}). Check your access.")

    def last_fetched(self, branch: str) -> str | None:
        """Return the branch's tip as of our last fetch, or None if it was never fetched."""
        return self.git.resolve(f"{FETCHED_REFS}/{branch}")

    def push(self, commit: str, branch: str, replaces: str | None) -> None:
        """Push `commit` to `branch`, which must be at `replaces`, or not exist if that is None.

        Raises BranchMovedError if the branch is anywhere else.
        """
        ref = f"refs/heads/{branch}"
        lease = f"--force-with-lease={ref}:{replaces or ''}"
        options = ("--porcelain", "--no-follow-tags", "--recurse-submodules=no", lease)
        done = self.call([*GIT, "push", *options, "--", self.name, f"{commit}:{ref}"])
        if "(stale info)" in done.output:
            raise BranchMovedError
        if done.status:
            verdict = "".join(re.findall(r"\[.*rejected\].*", done.output))
            cause = one_line(f"{verdict} {done.stderr}", 600)
            if not verdict:
                raise RemoteError(f"Cannot push to {self.name} ({cause}). Check your access.")
            raise RemoteError(
                f"{self.name} rejected the push of {branch} ({cause}). Fix that first."
            )

    def call(
        self, argv: Sequence[str], stdin: str = "", env: Mapping[str, str] | None = None
    ) -> CommandResult:
        """Run a command that uses the network. Raise RemoteError if it is too slow or too long."""
        output = bytearray()
        errors = bytearray()
        feed = runner.StdinFeed()
        feed.write(stdin.encode(errors="replace"))
        feed.close()
        status = runner.run(
            runner.Command(argv, self.git.root, {**self.git.env, **(env or {})}),
            self.cancel_token,
            output.extend,
            errors.extend,
            lambda seconds: seconds > NETWORK_SECONDS or len(output) > MAX_ANSWER_BYTES,
            feed,
        )
        if status is None:
            limits = f"{NETWORK_SECONDS} seconds or {MAX_ANSWER_BYTES:,} bytes"
            raise RemoteError(f"{argv[0]} went over {limits}. Check the network.")
        complaint = without_url_credentials(errors.decode(errors="replace"))
        return CommandResult(status, output.decode(errors="replace"), one_line(complaint, 400))


@dataclass(frozen=True)
class Remotes:
    """The remotes for pull requests. They are one and the same, unless the project is a fork."""

    own: Remote  # It gets the branches.
    upstream: Remote  # It has the targets and the issues, and takes the pull requests.

    @classmethod
    def of(cls, git: Git, settings: Settings, cancel_token: runner.CancelToken) -> "Remotes":
        """Return the remotes that the settings name."""
        own = Remote(git, settings.remote, cancel_token)
        if not settings.upstream or settings.upstream == own.name:
            return cls(own, own)
        return cls(own, Remote(git, settings.upstream, cancel_token, "upstream"))

    def fork_owner(self) -> str | None:
        """Return the owner of the repository that is pushed to, unless that is the upstream."""
        if self.own == self.upstream:
            return None
        fork = self.own.repository("--push")
        original = self.upstream.repository()
        if (
            not (fork and original)
            or fork.lower().split("/")[1:] == original.lower().split("/")[1:]
        ):
            return None
        return fork.split("/")[1]
