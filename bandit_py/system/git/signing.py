"""Signs the commits that land or are pushed, where `commit.gpgsign` asks for it."""

import os
import signal
import subprocess

from bandit_py.core.events.faults import FaultError
from bandit_py.core.text import one_line
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git

SIGNING_SECONDS = 20
ADVICE = (
    "Unlock the key in gpg-agent or ssh-agent for the whole run, or turn signing off here with "
    "`git config commit.gpgsign false`."
)
# With these, gpg and ssh-keygen would ask for a passphrase on the user's terminal or desktop.
_PROMPT_VARIABLES = ("GPG_TTY", "DISPLAY", "WAYLAND_DISPLAY", "SSH_ASKPASS", "SSH_ASKPASS_REQUIRE")


class SigningError(FaultError):
    """Git cannot sign a commit unless a person helps."""

    def __init__(self, cause: str) -> None:
        self.problem = f"commit.gpgsign is on, but git cannot sign unattended: {cause}."
        super().__init__("card", f"{self.problem} {ADVICE}")


def is_wanted(git: Git) -> bool:
    """Tell whether the user's git config asks for signed commits."""
    return git.ask("config", "--type=bool", "commit.gpgsign") == "true"


def public_commit(git: Git, tree: str, parents: list[str], message: str) -> str:
    """Make a commit for the project's history, signed if the user's own would be."""
    if is_wanted(git):
        return _signed_commit(git, tree, parents, message)
    return commits.commit_tree(git, tree, parents, message)


def problem(git: Git) -> str | None:
    """Sign a commit that no branch gets, if signing is wanted. Return why that failed, or None."""
    try:
        if is_wanted(git):
            _signed_commit(git, git.run("mktree"), [], "Try the signing key")
    except SigningError as error:
        return error.problem
    return None


def _signed_commit(git: Git, tree: str, parents: list[str], message: str) -> str:
    """Make a signed commit with no terminal and a time limit, or raise SigningError."""
    options = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
    env = {name: value for name, value in git.env.items() if name not in _PROMPT_VARIABLES}
    with subprocess.Popen(
        ["git", "commit-tree", "--gpg-sign", tree, *options],
        cwd=git.root,
        env=env | git.identity,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            commit, errors = process.communicate(message.encode(errors="replace"), SIGNING_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)  # The signing program too.
            cause = f"it waited for {SIGNING_SECONDS} seconds, as for a passphrase or a touch"
            raise SigningError(cause) from None
    if process.returncode:
        raise SigningError(one_line(errors.decode(errors="replace"), 400).rstrip("."))
    return commit.decode().strip()
