"""What commands ask of GitHub: an issue's text, and whether pull requests can be opened."""

from collections.abc import Iterator

from bandit_py.actions.factory import Factory
from bandit_py.core.cards.spec import Issue
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import count, one_line
from bandit_py.system.git.github_cli import GitHubCli
from bandit_py.system.git.remote import RemoteError, Remotes
from bandit_py.system.process.runner import new_cancel_token


def issue_fields(factory: Factory, number: int) -> dict[str, object]:
    """Fetch a GitHub issue, and return the `title` and `issue` fields of a card for it.

    The text goes in a field of its own, which is never read for checks or options.
    """
    try:
        page = _gh(factory).issue(number)
    except RemoteError as error:
        raise FactoryError(f"Cannot read issue {number}: {error} No card was added.") from None
    if str(page.url).endswith(f"/pull/{number}"):
        raise FactoryError(f"{number} is a pull request. For the issues, see `gh issue list`.")
    title = one_line(page.title or "") or f"Issue {number}"
    issue = Issue(number=number, url=str(page.url), title=title, text=page.body or "", id=page.id)
    return {"title": title, "issue": issue}


def require_access(factory: Factory) -> None:
    """Raise unless the git remote exists and `gh` can reach its repository."""
    gh = _gh(factory)
    gh.remotes.own.require()
    gh.require_access()


def unpushed_warnings(factory: Factory, onto: str) -> Iterator[str]:
    """Yield a warning if the branch `onto` has commits that the remote lacks."""
    settings = factory.store.state.settings
    name = settings.upstream or settings.remote
    span = f"refs/remotes/{name}/{onto}..refs/heads/{onto}"
    if ahead := int(factory.git.ask("rev-list", "--count", span) or 0):
        yield (
            f"{onto} has {count(ahead, 'commit')} that {name} lacks, and a pull request builds "
            f"on what {name} has. If the card needs them: git push {name} {onto}"
        )


def _gh(factory: Factory) -> GitHubCli:
    """Return a client of the GitHub CLI for the configured remotes."""
    with factory.session() as state:
        return GitHubCli(Remotes.of(factory.git, state.settings, new_cancel_token()))
