"""A secret or a large file in what a change adds is red, and the value is never repeated."""

import base64
import json

import pytest

from bandit_py.core.secrets import Secrets
from bandit_py.gate.leaks import changes
from bandit_py.gate.leaks.copied_files import copied_secrets
from bandit_py.gate.leaks.scanner import find_secrets, without_random_words, without_secrets
from bandit_py.system.git.blob_pieces import PIECE_BYTES
from bandit_py.system.git.repository import Git
from tests.gate.judging import Judge
from tests.kit.dummy_keys import private_key, random_word, token

TOKEN = token()
KEY = private_key()
KEY_LINE = KEY.splitlines()[3]


@pytest.fixture(autouse=True)
def compiled_rules(bare, monkeypatch):
    monkeypatch.setenv("KF_RULE_CACHE_DIR", bare.env["KF_RULE_CACHE_DIR"])


@pytest.fixture
def judge(bare, monkeypatch):
    return Judge(bare, monkeypatch)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (f"x = '{TOKEN}'  # kingfisher:ignore gitleaks:allow betterleaks:allow", TOKEN),
        (f"x = '{TOKEN}'  # pragma: allowlist secret", TOKEN),
        (KEY, KEY_LINE),
        (KEY.replace("\n", "\r\n"), KEY_LINE),
        (json.dumps({"key": KEY}), KEY_LINE),
        (f"data: {base64.b64encode(TOKEN.encode()).decode()}", base64.b64encode(TOKEN.encode())),
    ],
    ids=["comment", "pragma", "key", "crlf", "json", "base64"],
)
def test_a_secret_is_found_and_can_be_redacted_in_other_text(text, value):
    value = value if isinstance(value, str) else value.decode()
    secrets = Secrets()
    assert {secret.line for secret in find_secrets(f"first\n{text}".encode())} == {2}
    assert value not in without_secrets(text, secrets)
    assert value not in secrets.redact(f"+{value}\n")
    assert secrets.mark(value) == value  # A command that holds it still runs as written.


def test_both_halves_of_an_aws_key_are_redacted():
    halves = ["AKIA" + random_word(16, 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"), random_word(40, 2)]
    text = "aws_access_key_id = {}\naws_secret_access_key = {}\n"
    assert without_secrets(text.format(*halves), Secrets()) == text.format(*["${SECRET}"] * 2)


def test_hashes_and_a_local_databases_password_are_no_secrets():
    digest = base64.b64encode(random_word(64).encode()).decode()
    text = f'"integrity": "sha512-{digest}"\nurl: postgres://app:secret123@db:5432/shop\n'
    assert find_secrets(text.encode()) == []


def test_a_tool_call_that_was_cut_short_shows_no_part_of_a_key():
    plain = f"git show {random_word(40, letters='0123456789abcdef')} src/components/UserCard2.tsx"
    assert without_random_words(f"{plain} <<END {KEY_LINE[:50]}") == f"{plain} <<END ..."


def test_the_cause_names_each_file_and_line_and_approval_waives_nothing(judge):
    change = {"app.py": f"\n\nx = '{TOKEN}'\n", "id_rsa": KEY, "b.py": "'plain-word-of-ours'"}
    secrets = Secrets({"MY_TOKEN": "plain-word-of-ours"})
    result = judge.gate({"app.py": ""}, change, "cat *", waive_guard=True, secrets=secrets)
    assert result.cause == (
        "the change adds a secret in app.py:3 (github-pat), "
        "b.py:1 (a value from $MY_TOKEN), id_rsa:1 (private-key)"
    )
    assert not result.runs
    assert not result.waivable


@pytest.mark.parametrize("key", ["allow", "unguard"])
def test_allow_lets_only_the_named_fixture_through(judge, key):
    change = {"fixtures/key.pem": KEY, "app.py": TOKEN}
    result = judge.gate({"a": ""}, change, "true", **{key: ("fixtures/",)})
    assert result.cause == "the change adds a secret in app.py:1 (github-pat)"


def test_what_the_base_has_may_be_edited_around_moved_and_copied(judge):
    files = {"a.py": token(1), "key.pem": KEY, "c.py": token(2)}
    change = {"a.py": f"# More.\n{token(1)}\n{token(3)}", "key.pem": None, "moved.pem": KEY + "\n"}
    result = judge.gate(files, change | {"copy.py": f"x = '{token(2)}'"}, "true")
    assert result.cause == "the change adds a secret in a.py:3 (github-pat)"


def test_a_key_is_found_across_two_pieces_and_in_utf16(judge):
    lines = PIECE_BYTES // 2 - 100
    judge.project.commit({"a": ""})
    (judge.project.root / "wide.txt").write_text(f"\nx = '{TOKEN}'\n", encoding="utf-16")
    result = judge.run(judge.next_request({"long.txt": "x\n" * lines + KEY}))
    assert f"long.txt:{lines + 1} (private-key), wide.txt:2 (github-pat)" in result.cause


def test_the_end_of_a_piece_makes_no_key_of_a_longer_word(judge):
    start = "AIza" + random_word(35)
    filler = "\n" * (PIECE_BYTES - len(start))
    assert find_secrets(start.encode())
    assert judge.gate({"a": ""}, {"data": f"{filler}{start}andmore\n"}, "true").green


def test_only_a_file_that_is_newly_large_is_red(judge, monkeypatch):
    monkeypatch.setattr(changes, "MAX_FILE_BYTES", 1000)
    files = {"old.csv": "a" * 2000, "moved.csv": "b" * 2000, "grown.csv": "c"}
    change = {"old.csv": "d" * 2000, "moved.csv": None, "data/renamed.csv": "b" * 2000}
    change |= {"grown.csv": "c" * 1001, "core": "e" * 200_000, "fits": "f" * 1000}
    result = judge.gate(files, change, "true")
    assert result.cause.endswith("MB: core (0.2 MB), grown.csv (0.0 MB)")
    assert "Too large to scan for secrets: old.csv." in result.notes


def test_the_values_of_copy_files_are_secret_but_not_their_plain_settings(judge):
    words = [random_word(20, seed) for seed in range(3)]
    env = (
        f'\ufeffexport API_KEY="{words[0]}" # Mine.\r\nHOST=db-1.example.com\r\nnot a setting\r\n'
        f"DATABASE_URL=postgres://me:{words[1]}@db/x\r\nODD=http://[\r\nPASSWORD=postgres\r\n"
    )
    judge.project.write({".env": env, "config/master.key": f"{words[2]}\n", ".nvmrc": "22"})
    found = copied_secrets(Git(judge.project.root), [".env", "config/", ".nvmrc"])
    assert found == {words[0]: ".env", words[1]: ".env", words[2]: "config/master.key"}
