"""The stand-in for GitHub, with labelled issues: their history, comments, pages and rate limits."""

import re
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from tests.kit.github import SITE, GitHub, RefusedError

OWN_LOGIN = "owner"  # Whose token `gh` has.
LIMITS = (
    (200, "API rate limit exceeded for user ID 1."),
    (403, "You have exceeded a secondary rate limit. Please wait a few minutes."),
    (429, "Too Many Requests"),
)


class IssueTracker(GitHub):
    def __init__(self, project, page_size=2):
        super().__init__(project)
        self.permissions |= {OWN_LOGIN: "admin", "maya": "write", "tom": "read"}
        self.page_size, self.calls = page_size, []
        self.unlisted = set()  # Issues that the listing leaves out.
        self.before = self.after = lambda call: None  # `before` may return a refusal.
        self._clock = datetime(2026, 1, 1, tzinfo=UTC)

    def open(self, number, title="A bug", body="It breaks.", by="maya"):
        """An issue, which `by` then labels."""
        fields = {"number": number, "title": title, "body": body, "lastEditedAt": None}
        fields["id"] = f"I_{uuid4().hex}"
        lists = {"labels": [], "changes": [], "comments": []}
        self.issues[number] = fields | lists | {"state": "OPEN", "url": f"{SITE}/issues/{number}"}
        if by:
            self.label(number, by)

    def label(self, number, by="maya", name="Factory"):
        issue, time = self.issues[number], self._now()
        actor = {"kind": "User", "login": by}
        change = {"id": f"LE {time}", "createdAt": time, "actor": actor, "label": {"name": name}}
        issue |= {"changes": [*issue["changes"], change], "labels": [*issue["labels"], name]}

    def unlabel(self, number):
        self.issues[number]["labels"] = []

    def edit(self, number, body):
        self.issues[number] |= {"body": body, "lastEditedAt": self._now()}

    def rename(self, number, title):
        issue = self.issues[number]
        issue |= {"title": title, "changes": [*issue["changes"], {"createdAt": self._now()}]}

    def say(self, number, login, body):
        author = {"kind": "User", "login": login}
        comment = {"author": author, "body": body, "createdAt": self._now()}
        self.issues[number]["comments"].append(comment)

    def told(self, number):
        comments = self.issues[number]["comments"]
        return [each["body"] for each in comments if each["author"]["login"] == OWN_LOGIN]

    def answer(self, url, request):
        call = url.path.rpartition("/")[2]
        if call == "graphql":
            call = re.search(r"(?:query|mutation) (\w+)", request["query"])[1]
        self.calls.append(call)
        if refusal := self.before(call):
            raise RefusedError(*refusal)
        if posted := re.fullmatch(r"/repos/acme/shop/issues/(\d+)/comments", url.path):
            self.say(int(posted[1]), OWN_LOGIN, request["body"])
            answer = {"id": 1}
        else:
            answer = super().answer(url, request)
        self.after(call)
        return answer

    def _graphql(self, operation, given):
        match operation:
            case "IssueList":
                nodes = [self._plain(number) for number in list(self.issues)[:1]]
                return {"repository": {"hasIssuesEnabled": True, "issues": {"nodes": nodes}}}
            case "IssueByNumber":
                issue = self._plain(given["number"])
                return {"repository": {"hasIssuesEnabled": True, "issue": issue}}
            case "LabelledIssues":
                found = [
                    self._shown(issue, {"nodes": issue["comments"][-1:]})
                    for number, issue in sorted(self.issues.items())
                    if issue["state"] == "OPEN" and number not in self.unlisted
                    if given["label"].lower() in map(str.lower, issue["labels"])
                ]
                return {"repository": {"found": self._page(found, given.get("cursor"))}}
            case "LabelledIssue":
                issue = self.issues[given["number"]]
                comments = self._page(issue["comments"], given.get("cursor"))
                return {"repository": {"found": self._shown(issue, comments)}}
        return super()._graphql(operation, given)

    def _plain(self, number):
        return {key: self.issues[number][key] for key in ("id", "url", "title", "body")}

    def _shown(self, issue, comments):
        labels = {"nodes": [{"name": name} for name in issue["labels"]]}
        changes = {"nodes": issue["changes"]}
        return issue | {"labels": labels, "timelineItems": changes, "comments": comments}

    def _page(self, nodes, cursor):
        end = int(cursor or 0) + self.page_size
        info = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        return {"nodes": nodes[end - self.page_size : end], "pageInfo": info}

    def _now(self):
        self._clock += timedelta(seconds=1)
        return self._clock.strftime("%Y-%m-%dT%H:%M:%SZ")
