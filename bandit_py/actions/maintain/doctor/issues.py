"""The doctor's check of an `issues` source. It writes nothing on GitHub."""

from bandit_py.actions.factory import Factory
from bandit_py.core.config.sources import IssuesSource
from bandit_py.core.text import count, list_some
from bandit_py.system.git.github_issues import GitHubIssues
from bandit_py.system.git.remote import Remotes
from bandit_py.system.process.runner import new_cancel_token


def try_issues(factory: Factory, source: IssuesSource) -> str:
    """Say what the source would find. Raise if `gh` cannot read the issues or who may write."""
    with factory.store.locked() as state:
        remotes = Remotes.of(factory.git, state.settings, new_cancel_token())
        known = state.issues.model_copy(deep=True)
    gh = GitHubIssues(remotes)
    issues = gh.labelled(source.label)
    skipped = []
    has_asked = False
    for issue in issues:
        url = str(issue.url)
        labelling = issue.labelling(source.label)
        if not has_asked and labelling and labelling.actor and labelling.actor.person:
            gh.may_write(url, labelling.actor.person)
            has_asked = True
        if known.is_skipped(source, issue.number, issue.labelling_id(source.label)):
            skipped.append(f"#{issue.number}")
    if not has_asked:
        if not (any_url := gh.any_issue_url()):
            return "it needs write access, which is checked once the repository has an issue"
        gh.require_write_access(any_url)
    found = f"the label is on {count(len(issues), 'open issue')}"
    if skipped:
        return f"{found}, of which {list_some(skipped)} must be labelled again"
    return found
