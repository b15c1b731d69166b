"""Lists, reads and comments on GitHub's labelled issues, through the user's own `gh`."""

import re
from dataclasses import dataclass

from bandit_py.core.pull_requests.github_records import ISSUE_OR_PULL_URL, IssuePage
from bandit_py.core.sources.issues.records import Comment, LabelledIssue, Page
from bandit_py.core.text import one_line
from bandit_py.system.git.github_cli import GitHubCli, no_write_access, parse_answer
from bandit_py.system.git.remote import RemoteError

# One reply holds the text and its history, so that no edit can come between the two.
_FIELDS = """
fragment issue on Issue {
  id number url state title body lastEditedAt
  labels(first: 100) { nodes { name } }
  timelineItems(last: 100, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]) {
    nodes {
      ... on LabeledEvent { id createdAt label { name } actor { kind: __typename login } }
      ... on RenamedTitleEvent { createdAt }
    }
  }
}
fragment comment on IssueComment {
  body createdAt lastEditedAt isMinimized author { kind: __typename login }
}
"""
LIST_QUERY = """
query LabelledIssues($owner: String!, $name: String!, $label: String!, $cursor: String) {
  repository(owner: $owner, name: $name) {
    found: issues(
      labels: [$label], states: OPEN, first: 50, after: $cursor,
      orderBy: {field: CREATED_AT, direction: ASC}
    ) {
      nodes { ...issue comments(last: 1) { nodes { ...comment } } }
      pageInfo { hasNextPage endCursor }
    }
  }
}"""
READ_QUERY = """
query LabelledIssue($owner: String!, $name: String!, $number: Int!, $cursor: String) {
  repository(owner: $owner, name: $name) {
    found: issue(number: $number) {
      ...issue
      comments(first: 100, after: $cursor) {
        nodes { ...comment }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}"""


class IssueGoneError(RemoteError):
    """The issue was deleted, or moved to another repository."""


@dataclass(frozen=True)
class GitHubIssues(GitHubCli):
    """The calls of `gh` that the `issues` source makes."""

    def any_issue_url(self) -> str | None:
        """Return the URL of one issue, which names the repository, or None if it has no issue."""
        # `gh api` would not find the repository's host from the remotes, as this command does.
        flags = ("--state=all", "--limit=1", "--json=url,title")
        answer = self._run("issue", "list", *self._repository_flags(), *flags)
        return next((str(each.url) for each in parse_answer(list[IssuePage], answer)), None)

    def require_write_access(self, url: str) -> None:
        """Raise if GitHub says that the user may not write to the repository of that issue."""
        host, repository, _ = _place(url)
        flags = (f"--hostname={host}", "--jq=.permissions.push")
        if self._run("api", f"repos/{repository}", *flags).strip() == "false":
            raise no_write_access(url)

    def labelled(self, label: str) -> list[LabelledIssue]:
        """Return the open issues with the label, oldest first, each with only its last comment."""
        if not (url := self.any_issue_url()):
            return []
        issues: list[LabelledIssue] = []
        cursor = None
        while True:
            answer = self._query(url, LIST_QUERY, label=label, cursor=cursor)
            page = parse_answer(Page[LabelledIssue], answer)
            issues += page.nodes
            if not (cursor := page.next_cursor):
                return issues

    def read(self, url: str) -> LabelledIssue:
        """Return the issue at `url`, with all of its comments."""
        number = int(url.rpartition("/")[2])
        comments: list[Comment] = []
        cursor = None
        while True:
            answer = self._query(url, READ_QUERY, number=number, cursor=cursor)
            issue = parse_answer(LabelledIssue, answer)
            comments += issue.comments.nodes
            if not (cursor := issue.comments.next_cursor):
                return issue.model_copy(update={"comments": Page(nodes=tuple(comments))})

    def post(self, url: str, body: str) -> None:
        """Post a comment on the issue at `url`."""
        host, repository, number = _place(url)
        path = f"repos/{repository}/issues/{number}/comments"
        self._run("api", path, f"--hostname={host}", "--field=body=@-", stdin=body)

    def _query(self, url: str, query: str, **variables: str | int | None) -> str:
        """Run a query on the repository of the issue at `url`, and return its `found` as JSON."""
        host, repository, _ = _place(url)
        owner, name = repository.split("/")
        fields = {"query": query + _FIELDS, "owner": owner, "name": name, **variables}
        flags = [f"--hostname={host}", "--jq=.data.repository.found"]
        for key, value in fields.items():
            if value is not None:
                flags.append(
                    f"--{'field' if isinstance(value, int) else 'raw-field'}={key}={value}"
                )
        try:
            return self._run("api", "graphql", *flags)
        except RemoteError as error:
            if "could not resolve to an issue" in str(error).lower():
                raise IssueGoneError(f"{url} was deleted or moved.") from None
            raise


def _place(url: str) -> tuple[str, str, str]:
    """Return the host, repository and number in an issue's URL."""
    if match := re.fullmatch(ISSUE_OR_PULL_URL, url):
        return match[1], match[2], match[3]
    raise RemoteError(f"'{one_line(url)}' is not the address of an issue. Update gh.")
