"""A secret from an earlier round is in no commit that leaves, and in nothing that is stored."""

from contextlib import closing

import pytest

from tests.kit.dummy_keys import private_key, random_word, token
from tests.kit.github import GitHub

KEY = private_key()
FROM_ENV = random_word(24, seed=5)
VALUES = (token(), KEY.splitlines()[3], FROM_ENV)
LEAKS_ONCE = """
if [ "$FACTORY_ROUND" = 1 ]; then
  cp "$CONTROL/id_rsa" "$CONTROL/app.py" .; cp .env env.txt; cat id_rsa app.py .env
else
  rm -f id_rsa env.txt; echo clean >app.py; echo "COMMIT_MESSAGE: Drop $(cat "$CONTROL/app.py")"
fi"""


def leaky(bare, **config):
    project = bare.create({".gitignore": ".env\n"}, copy=[".env"], consult="never", **config)
    project.write({".env": f"SHOP_API_KEY={FROM_ENV}\n"})
    (project.control / "id_rsa").write_text(KEY)
    (project.control / "app.py").write_text(f"{token()}\n")
    project.script(work=LEAKS_ONCE)
    project.task("Add the app", "--check", "test -f app.py")
    return project


def stored(project):
    files = [*project.home.rglob("*"), *(project.root / ".git/factory").rglob("*")]
    return b"".join(path.read_bytes() for path in files if path.is_file()).decode(errors="replace")


def values_in(text):
    return [value for value in VALUES if value in text]


@pytest.mark.parametrize("land", ["merge", "branch"])
def test_only_the_clean_round_lands_and_the_first_is_kept(bare, land):
    project = leaky(bare, land=land, commit_template="actor")
    said = project.drain()
    assert project.board()["done"] == [1]
    assert project.events("gate.finished")[0]["result"]["cause"] == (
        "the change adds a secret in app.py:1 (github-pat), "
        "env.txt:1 (a value from .env), id_rsa:1 (private-key)"
    )
    history = project.git("log", "--patch", "--branches")
    assert "+clean" in history
    assert "id_rsa" in project.prompt("triage")
    prompts = project.prompt("triage") + project.prompt("work")
    assert not values_in(history + stored(project) + prompts + said.stdout + said.stderr)
    assert values_in(project.git("log", "--patch", "--glob=refs/factory/rounds")) == list(VALUES)


def test_a_shared_pull_request_gets_no_round_that_held_a_secret(bare):
    project = leaky(bare, land="pr")
    with closing(GitHub(project)) as github:
        project.drain()
        [pull] = github.pulls
        theirs = github.commit(pull["headRefName"], "theirs.txt", "Theirs.")
        (project.control / "again").touch()
        project.script(
            work='if rm "$CONTROL/again"; then cp "$CONTROL/id_rsa" .; '
            "else rm id_rsa; echo more >>app.py; fi"
        )
        project.ok("retry", 1, "Add more.")
        project.drain()
        causes = [event["result"].get("cause") or "" for event in project.events("gate.finished")]
        assert sum("id_rsa:1" in cause for cause in causes) == 2
        assert github.git("rev-parse", f"{pull['headRefName']}^") == theirs
        objects = github.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
        assert project.git("hash-object", project.control / "id_rsa") not in objects
        assert not values_in(github.git("log", "--patch", "--all") + str(github.pulls))


def test_approval_lands_no_secret_of_a_persons_commit(bare):
    project = bare.create(rounds=1, consult="never")
    project.script(work="touch app.py", grade="echo 'VERDICT: fail'; echo 'CONFIDENCE: 1'")
    project.task("Add the app", "--check", "test -f app.py")
    project.drain()
    branch = project.git("branch", "--format=%(refname:short)", "--no-merged")
    project.git("switch", "--quiet", branch)
    project.write({"id_rsa": KEY})
    project.git("add", "id_rsa")
    project.git("commit", "--quiet", "-m", "Mine")
    project.git("switch", "--quiet", "main")
    project.ok("approve", 1)
    project.drain()
    assert project.board()["review"] == [1]
    assert "a secret in id_rsa:1" in project.run("approve", 1).stderr
    assert not values_in(project.git("log", "--patch", "main") + stored(project))
    assert project.run("check", branch, "--check", "true").returncode == 1
    project.ok("check", branch, "--check", "true", "--allow", "id_rsa")
