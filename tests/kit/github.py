"""A stand-in for GitHub's API on loopback, over a real bare repository, for the real `gh`.

`gh` speaks plain HTTP to the host github.localhost, and here does so through a proxy: this server.
"""

import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.kit import counterparts

TOKEN = "dummy-token-0123456789"
DENIED = "Resource not accessible by personal access token"
SITE = "http://github.localhost/acme/shop"


class RefusedError(Exception):
    pass


class GitHub:
    def __init__(self, project):
        self.programs = counterparts.need("gh") / "program/bin"
        self.pulls, self.issues, self.permissions, self.logs = [], {}, {}, {}
        self.on_create, self.outages, self.views = lambda: None, 0, 0
        self.denied = set()  # The permissions that the token lacks.
        self.fork = None  # The user's, who then has no write access.
        self.statuses = {}  # By commit.
        self.refusals = {}  # For an operation of GraphQL: the status and words of its next answer.
        self.lock = threading.Lock()  # A merge is one step to whoever asks.
        self._project, self.folder = project, project.folder / "remote.git"
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github, self.unknown = self, []
        threading.Thread(target=self._server.serve_forever, args=(0.02,)).start()
        project.git("clone", "--quiet", "--bare", ".", str(self.folder))
        project.git("remote", "add", "origin", str(self.folder))
        project.git("fetch", "--quiet", "origin")
        proxy = f"http://127.0.0.1:{self._server.server_port}"
        project.env |= {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "DO_NOT_TRACK": "1"}
        project.env |= {"GH_HOST": "github.localhost", "GH_REPO": "acme/shop", "GH_TOKEN": TOKEN}
        project.env["PATH"] = f"{self.programs}:{project.env['PATH']}"

    def use_fork(self):
        """Make `origin` the user's fork, and add `upstream`. A script stands in for ssh."""
        project = self._project
        self.fork = project.folder / "fork.git"
        project.git("clone", "--quiet", "--bare", str(self.folder), str(self.fork))
        script = project.folder / "ssh.sh"
        script.write_text(
            f'case $2 in *acme/*) at="{self.folder}";; *) at="{self.fork}";; esac\n'
            'exec "${2%% *}" "$at"\n'
        )
        project.env |= {"GIT_SSH_COMMAND": f"sh {script}", "GIT_SSH_VARIANT": "simple"}
        del project.env["GH_REPO"]
        project.git("remote", "set-url", "origin", "git@github.localhost:me/shop.git")
        project.git("remote", "add", "upstream", "git@github.localhost:acme/shop.git")

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        assert not self.unknown

    def git(self, *args):
        return self._project.git("--git-dir", str(self.folder), *args)

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()

    def commit(self, branch, name, content):
        """As somebody else would, from a clone of their own."""
        script = """cd "$(mktemp -d)" && git clone -q -b "$2" "$1" . && echo "$4" >"$3" &&
            git add -A && git commit -qm "Somebody else's" && git push -q"""
        argv = ["sh", "-c", script, "sh", self.folder, branch, name, content]
        subprocess.run(argv, env=self._project.env, check=True)
        return self.git("rev-parse", branch)

    def merge(self, pull, how):
        head, base = self._head(pull), pull["baseRefName"]
        tree = self.git("merge-tree", "--write-tree", base, head)
        parents = ["-p", base, *(["-p", head] if how == "merge" else [])]
        message = self.git("log", "-1", "--format=%B", head) if how == "rebase" else how
        commit = self.git("commit-tree", tree, *parents, "-m", message)
        with self.lock:
            self.git("update-ref", f"refs/heads/{base}", commit)
            self.git("update-ref", "-d", f"refs/heads/{pull['headRefName']}")
            pull |= {"state": "MERGED", "mergeCommit": {"oid": commit}, "headRefOid": head}
        return commit

    def review(self, pull, login, body, state="CHANGES_REQUESTED"):
        reviews = pull["reviews"]["nodes"]
        author = {"login": login}
        reviews.append({"id": f"R{len(reviews)}", "author": author, "body": body, "state": state})

    def comment_on_line(self, pull, login, path, body):
        comment = {"user": {"login": login}, "path": path, "line": 1, "body": body}
        pull["lines"].append({"id": len(pull["lines"]), **comment})

    def fail_job(self, pull, name, log):
        job = str(len(self.logs))
        self.logs[job] = log
        run = {"__typename": "CheckRun", "name": name, "conclusion": "FAILURE"}
        run |= {"status": "COMPLETED", "detailsUrl": f"{SITE}/actions/runs/1/job/{job}"}
        pull["runs"].setdefault(self._head(pull), []).append(run)

    def answer(self, url, request):
        path = url.path
        if path == "/graphql":
            if request.get("variables", {}).get("owner", "acme") != "acme":
                return None  # Only the upstream is asked.
            operation = re.search(r"(?:query|mutation) (\w+)", request["query"])[1]
            if operation in self.refusals:
                raise RefusedError(*self.refusals.pop(operation))
            if "Checks" in self.denied and "statusCheckRollup" in request["query"]:
                raise RefusedError(200, DENIED)
            try:
                with self.lock:
                    data = self._graphql(operation, request.get("variables"))
            except KeyError as error:  # GraphQL tells of it under status 200.
                message = f"Could not resolve to an issue with the number of {error}."
                return {"data": None, "errors": [{"type": "NOT_FOUND", "message": message}]}
            return data and {"data": data}
        if path == "/repos/acme/shop":
            return {"permissions": {"pull": True, "push": not self.fork}}
        match re.sub("^/repos/acme/(shop|other)/", "", path).split("/"):
            case ["collaborators", *_] if self.fork:
                raise RefusedError(403, "Must have push access to view collaborator permission.")
            case ["collaborators", login, "permission"]:
                return {"permission": self.permissions[login]}
            case ["pulls", number, "comments"]:
                return self.pulls[int(number) - 1]["lines"]
            case ["actions", "jobs", job, "logs"]:
                return self.logs[job]
            case ["actions", *_] if "Actions" in self.denied:
                raise RefusedError(403, DENIED)
            case ["actions", "runs"]:
                return {"workflow_runs": self._workflow_runs(parse_qs(url.query)["head_sha"][0])}
            case ["actions", "runs", job, "jobs"]:
                page = f"{SITE}/actions/runs/1/job/{job}"
                return {
                    "jobs": [{"id": 1, "name": "test", "conclusion": "failure", "html_url": page}]
                }
            case ["commits", commit, "status"]:
                return {"statuses": self.statuses.get(commit, [])}
        return None

    def _workflow_runs(self, commit):
        """Each job is the only one of its workflow, and has the same id."""
        runs = [run for pull in self.pulls for run in pull["runs"].get(commit, [])]
        ids = [int(run["detailsUrl"].rpartition("/")[2]) for run in runs]
        return [{"id": id_, "name": f"CI {id_}", "conclusion": "failure"} for id_ in ids]

    def _graphql(self, operation, given):
        match operation:
            case "RepositoryInfo":
                names = {"id": "R", "name": "shop", "owner": {"login": "acme"}}
                return {"repository": names | {"defaultBranchRef": {"name": "main"}}}
            case "PullRequestList" | "PullRequestForBranch":
                head = given.get("headBranch") or given.get("headRefName")
                found = [self._show(p) for p in self.pulls[::-1] if p["headRefName"] == head]
                states = given.get("state") or given.get("states")
                nodes = [pull for pull in found if not states or pull["state"] in states]
                return {"repository": {"pullRequests": {"nodes": nodes}}}
            case "PullRequestByNumber":
                pull, self.views = self.pulls[given["pr_number"] - 1], self.views + 1
                return {"repository": {"pullRequest": self._show(pull)}}
            case "Reviewers":
                pull = self.pulls[int(given["url"].rpartition("/")[2]) - 1]
                authors = [review["author"] for review in pull["reviews"]["nodes"]]
                writers = [login for login, level in self.permissions.items() if level != "read"]
                nodes = [{"author": each, "mayWrite": each["login"] in writers} for each in authors]
                return {"resource": {"reviews": {"nodes": nodes}}}
            case "PullRequestCreate":
                return {"createPullRequest": {"pullRequest": self._create(given["input"])}}
            case "CommentCreate":
                pull = self.pulls[int(given["input"]["subjectId"]) - 1]
                pull["said"].append(given["input"]["body"])
                return {"addComment": {"commentEdge": {"node": {"url": pull["url"]}}}}
            case "IssueByNumber":
                issue = self.issues[given["number"]] | {"url": f"{SITE}/issues/{given['number']}"}
                return {"repository": {"hasIssuesEnabled": True, "issue": issue}}
        return None

    def _create(self, fields):
        number = len(self.pulls) + 1
        names = {"id": str(number), "url": f"{SITE}/pull/{number}"}
        empty = {"reviews": {"nodes": []}, "lines": [], "runs": {}, "said": []}
        owner, _, branch = fields["headRefName"].rpartition(":")
        if owner:
            fields |= {"headRefName": branch, "headRepositoryOwner": {"login": owner}}
            fields["isCrossRepository"] = True
        self.pulls.append(fields | names | empty | {"number": number, "state": "OPEN"})
        self.on_create()
        return names

    def _head(self, pull):
        if pull.get("isCrossRepository") and self.fork and "headRefOid" not in pull:
            self.git("fetch", "--quiet", str(self.fork), pull["headRefName"])
            return self.git("rev-parse", "FETCH_HEAD")
        return pull.get("headRefOid") or self.git("rev-parse", pull["headRefName"])

    def _show(self, pull):
        head = self._head(pull)
        rollup = {"statusCheckRollup": {"contexts": {"nodes": pull["runs"].get(head, [])}}}
        return pull | {"headRefOid": head, "statusCheckRollup": {"nodes": [{"commit": rollup}]}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers["Authorization"] != f"token {TOKEN}":
            return self._send(401, {"message": "Bad credentials"})
        if self.server.github.outages:
            self.server.github.outages -= 1
            return self._send(502, {"message": "Bad Gateway"})
        try:
            answer = self.server.github.answer(urlsplit(self.path), json.loads(content or "0"))
        except RefusedError as refusal:
            status, words = refusal.args
            in_graphql = {"data": None, "errors": [{"message": words}]}
            return self._send(status, in_graphql if status == 200 else {"message": words})
        except KeyError:
            return self._send(404, {"message": "Not Found"})
        if answer is None:
            self.server.github.unknown.append((self.path, content))
            return self._send(501, {"message": "The stand-in does not know this."})
        return self._send(200, answer)

    def do_GET(self):
        self.do_POST()

    def _send(self, status, answer):
        is_text = isinstance(answer, str)
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if is_text else "application/json")
        self.end_headers()
        self.wfile.write((answer if is_text else json.dumps(answer)).encode())

    def log_message(self, *_):
        pass
