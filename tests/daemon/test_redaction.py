"""Keeping a key out of the log never changes what is run."""

import json

import pytest

from bandit_py.core.secrets import MissingKeyError, Secrets

NAME = "SONAR_PROJECT_KEY"
VALUE = "billing-api"
ABSENT = f"! grep -q '{VALUE}' conf.txt"


@pytest.fixture
def project(bare):
    bare.env[NAME] = VALUE
    return bare.create({"conf.txt": f"{VALUE}\n"}, rounds=1)


def stored(project):
    files = [*project.home.rglob("*"), *(project.root / ".git/factory").rglob("*")]
    kept = (path for path in files if path.is_file() and path.name != "config.json")
    return b"".join(path.read_bytes() for path in kept).decode(errors="replace")


def test_a_marker_is_restored_exactly_and_the_users_own_variable_is_left_alone():
    secrets = Secrets({NAME: VALUE, "OTHER_KEY": 'with "quotes" 123', "A_TOKEN": NAME})
    text = f"""echo '${{{NAME}}}' '{VALUE}' with "quotes" 123 with \\"quotes\\" 123"""
    marked = secrets.mark(text)
    assert VALUE not in marked
    assert "quotes" not in marked
    assert secrets.mark(marked) == secrets.redact(marked) == marked
    assert secrets.restore(marked) == text
    with pytest.raises(MissingKeyError, match=NAME):
        Secrets({NAME: "another-value"}).restore(Secrets({NAME: VALUE}).mark(VALUE))


def test_a_red_check_that_holds_a_keys_value_stays_red_however_it_came(project):
    project.script(work="touch file$FACTORY_CARD")
    project.task("By a flag", "--check", ABSENT)
    project.task("Hidden", "--holdout", ABSENT)
    (project.home / "board/backlog/a.md").write_text(f"# Dropped\n## Checks\n- `{ABSENT}`\n")
    project.drain()
    assert project.board()["review"] == [1, 2, 3]
    assert VALUE not in stored(project) + project.prompt()


def test_honest_work_lands_with_the_value_in_config_hooks_and_branch(project):
    heard = project.control / "heard"
    project.git("switch", "-qc", f"{VALUE}-fix")
    project.configure(
        setup=f"test $(printf '{VALUE}' | wc -c) = {len(VALUE)}",
        checks=[{"name": "old name", "command": f"grep -qx 'new-{VALUE}' conf.txt"}],
        hooks={"card.landed": f"echo '{VALUE}' >{heard}"},
    )
    project.script(work=f"echo new-{VALUE} >conf.txt")
    project.task("Rename", "--check", "grep -q new conf.txt")
    assert project.drain().returncode == 0
    assert project.card()["evidence"] == "proven"
    assert heard.read_text() == f"{VALUE}\n"
    assert f"new-{VALUE}" not in stored(project).replace(f"+new-{VALUE}", "") + project.prompt()
    project.ok("verify", 1)


def test_the_actors_check_keeps_its_meaning(project):
    project.script(work=f'touch a; echo "VERIFICATION_COMMAND: {ABSENT}"')
    project.task()
    project.drain()
    assert not project.events("gate.finished")[0]["result"]["runs"][0]["green"]
    assert VALUE not in stored(project)


def test_the_examiners_test_keeps_its_meaning(project):
    exam = f"TEST_FILE: exam.sh\nTEST_COMMAND: sh exam.sh\n```\n{ABSENT}\n```"
    project.script(examine=f"cat <<'END'\n{exam}\nEND", work="touch a")
    project.task("Drop the name", "--accept", "It is gone", "--examine", "--check", "test -f a")
    project.drain()
    assert project.board()["review"] == [1]
    assert project.events("gate.finished")[-1]["result"]["exam_red"]


def test_a_daemon_without_the_value_holds_the_card_before_any_turn(project):
    project.script(work="echo other >conf.txt")
    project.task("Needs it", "--check", ABSENT)
    project.env[NAME] = "another-project"
    project.drain()
    assert f"The value of {NAME}" in project.card()["reason"]
    assert project.turns() == []
    project.env[NAME] = VALUE
    project.ok("retry", 1)
    assert project.drain().returncode == 0


def test_a_process_without_the_variable_takes_the_value_from_the_config_and_logs_none(project):
    project.configure(checks=[{"name": "name", "command": f"grep -qx '{VALUE}' conf.txt"}])
    project.script(work="touch a")
    project.task("One", "--check", "test -f a")
    del project.env[NAME]
    assert project.drain().returncode == 0
    assert VALUE not in stored(project)


def test_a_cleaned_config_comes_back_as_it_was_written_or_not_at_all(project):
    config = project.home / "config.json"
    project.configure(setup=f"echo '{VALUE}' '${{{NAME}}}'")
    written = config.read_text()
    project.ok("board")
    project.git("clean", "-qfdx")
    del project.env[NAME]
    project.ok("init")
    assert not config.exists()
    project.env[NAME] = VALUE
    project.ok("board")
    assert json.loads(config.read_text()) == json.loads(written)
