"""What a folder with no code lacks before it can have cards: a repository and a commit."""

from pathlib import Path

from bandit_py.actions.factory import Factory, require_human_in
from bandit_py.core.errors import FactoryError
from bandit_py.gate.empty_project import has_no_code
from bandit_py.system.git import signing
from bandit_py.system.git.repository import Git


def make_repository(folder: Path) -> bool:
    """Run `git init` if `folder` has no code and is in no repository. Tell whether it did."""
    is_inside = any((place / ".git").exists() for place in (folder, *folder.parents))
    if is_inside or folder == Path.home() or not has_no_code(p.name for p in folder.iterdir()):
        return False
    require_human_in(folder, lambda warning: None)
    Git(folder).run("init", "--quiet")
    return True


def make_first_commit(factory: Factory) -> None:
    """Give a repository that has no commit and no code an empty first commit.

    The user's files are theirs to commit, and what is staged stays staged.
    """
    git = factory.git
    if not git.resolve("HEAD") and is_empty(git):
        factory.require_human()
        try:
            commit = signing.public_commit(git, git.run("mktree"), [], "Start the project")
        except signing.SigningError as error:
            raise FactoryError(str(error)) from None
        git.run("update-ref", "HEAD", commit, "")


def is_empty(git: Git) -> bool:
    """Tell whether the checkout has no code, tracked or untracked."""
    return has_no_code(git.fields("ls-files", "-z", "-co", "--exclude-standard"))
