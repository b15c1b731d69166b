"""The built-in agent's tools, as a model meets them."""

import asyncio
import dataclasses
import json
import os

import pytest

from bandit_py.harness.api.tools import files
from bandit_py.harness.api.tools.safe_fetch import MAX_PAGE_BYTES, WebPage, fetch, is_public
from bandit_py.harness.api.tools.tool import ToolError
from bandit_py.harness.api.tools.web import page_text
from tests.harness.api_kit import ENV, KEY, hosting, outcomes

PAGE = 200, {"content-type": "text/plain"}, "Inside."


@pytest.fixture
def tree(tmp_path):
    for name, content in {
        "outside/secret.py": "needle",
        "tree/.git/config": "needle",
        "tree/.gitignore": "built/\n*.log\n",
        "tree/built/a.py": "needle",
        "tree/src/.gitignore": "!kept.log\n",
        "tree/src/kept.log": "needle",
        "tree/src/a.py": "one\nneedle 2\nthree\n",
        "tree/src/b.bin": "needle\0",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    for name, target in {
        "out": "../outside",
        "git": ".git",
        "dangling": "../outside/new",
        "loop": "loop",
        "link.py": "../outside/secret.py",
    }.items():
        (tmp_path / "tree" / name).symlink_to(target)
    return tmp_path / "tree"


def test_no_file_tool_leaves_the_workspace_or_enters_git(tree):
    secret = tree.parent / "outside/secret.py"
    paths = ["../outside/secret.py", str(secret), "out/secret.py", "link.py", "dangling", "a\0"]
    paths += [".git/config", "git/config", "src/.GIT/x", "no/../out/new", "no/../loop/../link.py"]
    rest = {"content": "x", "old_string": "needle", "new_string": "x", "pattern": "e"}
    tools = "read", "write", "edit", "glob", "grep"
    told = outcomes(tree, *((tool, {"path": path} | rest) for tool in tools for path in paths))
    assert [text[:6] for text in told] == ["Error:"] * len(tools) * len(paths)
    assert list(secret.parent.iterdir()) == [secret]
    assert secret.read_text() == (tree / ".git/config").read_text() == "needle"


def test_searches_skip_links_git_and_what_is_ignored(tree):
    assert outcomes(
        tree,
        ("grep", {"pattern": "needle"}),
        ("grep", {"pattern": r"\d", "path": "src/a.py"}),
        ("glob", {"pattern": "**/*.{py,bin}"}),
        ("glob", {"pattern": "*.rs", "path": "src"}),
    ) == [
        "src/a.py:2:needle 2\nsrc/kept.log:1:needle",
        "src/a.py:2:needle 2",
        "src/a.py\nsrc/b.bin",
        "No match.",
    ]


def test_a_runaway_search_is_ended(tree, monkeypatch):
    monkeypatch.setattr(files, "SEARCH_SECONDS", 0.5)
    (tree / "long").write_text("a" * 99 + "b")
    assert "No result in" in outcomes(tree, ("grep", {"pattern": "(a+)+$"}))[0]


def test_a_mistaken_call_is_explained(tree):
    os.mkfifo(tree / "pipe")
    edit = {"path": "src/a.py", "new_string": ""}
    cases = [
        ("read", {"path": "src/a.py", "offset": 2, "limit": 1}, "2\tneedle 2\n[It has 3 lines"),
        ("read", {}, "path: Field required"),
        ("read", {"path": "gone"}, "No such file"),
        ("read", {"path": "pipe"}, "not a regular file"),
        ("write", {"path": "pipe", "content": ""}, "not a regular file"),
        ("read", {"path": "src/b.bin"}, "binary"),
        ("edit", edit | {"old_string": "four"}, "not in src/a.py"),
        ("edit", edit | {"old_string": "ee"}, "occurs 2 times"),
        ("grep", {"pattern": "("}, "not valid"),
        ("dance", {}, "It has: read, glob"),
    ]
    for case, text in zip(cases, outcomes(tree, *(case[:2] for case in cases)), strict=True):
        assert case[2] in text


def test_an_edit_keeps_line_endings_the_mark_and_foreign_bytes(tree):
    (tree / "w").write_bytes(b"\xef\xbb\xbfa\r\nb\r\ncaf\xe9\r\n")
    edit = {"path": "w", "old_string": "a\nb", "new_string": "a\nnew\nb"}
    assert outcomes(tree, ("read", {"path": "w"}), ("edit", edit))[0] == "1\ta\n2\tb\n3\tcaf?\n"
    assert (tree / "w").read_bytes() == b"\xef\xbb\xbfa\r\nnew\r\nb\r\ncaf\xe9\r\n"


def test_the_shell_is_confined_bounded_and_has_no_keys(tree):
    def confine(command, _state):
        return dataclasses.replace(command, env={**command.env, "BOX": "on"})

    names, flood, slow = outcomes(
        tree,
        ("bash", {"command": "env | cut -d= -f1; exit 3"}),
        ("bash", {"command": "seq 200000"}),
        ("bash", {"command": "sleep 600", "timeout_seconds": 0.1}),
        confine=confine,
        env=ENV | {"OPENAI_API_KEY": KEY, "BRAVE_API_KEY": KEY},
    )
    assert {"BOX", "[Exit status 3]"} <= set(names.splitlines())
    assert not {"OPENAI_API_KEY", "BRAVE_API_KEY", "HOUSE_PASS"} & set(names.splitlines())
    assert len(flood) < 31_000
    assert flood.endswith("200000\n\n[Exit status 0]")
    assert slow == "[Ended after 0.1 seconds]"


def test_only_global_addresses_are_public():
    private = """0.0.0.0 127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.0.7 100.64.0.1
        192.0.0.8 224.0.0.1 255.255.255.255 :: ::1 fe80::1%1 fc00::1 fec0::1 ff0e::1
        ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::1"""
    assert list(filter(is_public, private.split())) == []
    assert all(map(is_public, ["8.8.8.8", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"]))


def test_fetch_refuses_loopback_in_any_spelling_unless_allowed(tree):
    html = "<style>p {}</style><p>Fish &amp; <a href='/more'>chips</a><script>x()</script>"
    with hosting((200, {"content-type": "text/html"}, html)) as services:
        names = "127.0.0.1", "localhost", "2130706433", "127.1", "[::ffff:127.0.0.1]"
        urls = [f"http://{name}:{services.server_port}" for name in names]
        steps = [("web_fetch", {"url": url}) for url in urls]
        assert all("private address" in text for text in outcomes(tree, *steps, web="public"))
        assert services.seen == []
        file = "web_fetch", {"url": (tree / "src/a.py").as_uri()}
        page, refusal = outcomes(tree, steps[0], file, web="any")
    assert page.endswith(f"Fish & chips <{services.url}/more>")
    assert "Only http" in refusal


def test_each_redirect_is_judged_anew():
    verdicts = iter([True, False])
    with hosting((302, {"location": "/inner"}, ""), PAGE) as services:
        with pytest.raises(ToolError, match="private address"):
            asyncio.run(fetch(f"{services.url}/outer", lambda _: next(verdicts)))
        assert [request.path for request in services.seen] == ["/outer"]


def test_a_name_is_looked_up_once_and_all_its_addresses_count():
    asked = []

    async def resolve(host):
        asked.append(host)
        return ["127.0.0.1"] * len(asked)

    with hosting(PAGE) as services:
        # No resolver knows this name, so only the address that was checked can have served.
        host = f"site.invalid:{services.server_port}"
        assert asyncio.run(fetch(f"http://{host}/", lambda _: True, resolve)).text == "Inside."
        assert (asked, services.seen[0].headers["host"]) == (["site.invalid"], host)
        verdicts = iter([True, False])
        with pytest.raises(ToolError, match="private address"):
            asyncio.run(fetch(f"http://{host}/", lambda _: next(verdicts), resolve))
        assert len(services.seen) == 1


def test_pages_and_redirects_are_bounded():
    with hosting((200, {}, "x" * 2 * MAX_PAGE_BYTES), (302, {"location": "/"}, "")) as services:
        assert len(asyncio.run(fetch(services.url, lambda _: True)).text) == MAX_PAGE_BYTES
        with pytest.raises(ToolError, match="redirects more than"):
            asyncio.run(fetch(services.url, lambda _: True))


def test_a_search_lists_its_results(tree):
    hit = {"title": "Docs", "url": "https://example.com", "description": "All of it."}
    with hosting((200, {}, json.dumps({"web": {"results": [hit]}})), (429, {}, "")) as services:
        env = ENV | {"BRAVE_API_KEY": "k", "BRAVE_BASE_URL": services.url}
        step = "web_search", {"query": "a&b"}
        found, refused = outcomes(tree, step, step, web="public", env=env)
    assert found == "Docs\nhttps://example.com\nAll of it."
    assert "status 429" in refused
    assert services.seen[0].path == "/res/v1/web/search?q=a%26b&count=8"
    assert services.seen[0].headers["x-subscription-token"] == "k"


def test_a_page_ends_at_a_tag_that_never_closes():
    assert page_text(WebPage("", 200, "text/html", "<p>AT&T" + "<!--" * 100_000)) == "AT&T"
    assert page_text(WebPage("", 200, "text/html", "<p>AT&T")) == "AT&T"
