"""An approval outlasts a conflict, and two reviewers may accept a changed expectation."""

import pytest

TEST = "tests/test_rule.txt"
CHECKS = [{"name": "test", "command": "cat tests/* | grep -qxf rule.txt"}]
WORK = f"""
echo new >rule.txt; echo new >{TEST}
if [ $FACTORY_ROUND = 1 ]; then echo 'TEST_CHANGE: the rule is new'; fi
{{ echo mine; git show main:NAMES; }} >NAMES
"""


def start(project, *options, work=WORK, **config):
    project.commit({"rule.txt": "old\n", TEST: "old\n", "NAMES": "first\n"})
    project.configure(checks=CHECKS, **config)
    project.script(work=work)
    project.task("Make the rule new", *options)
    project.drain()


def approve_into_a_conflict(project):
    project.commit({"NAMES": "theirs\nfirst\n"})
    project.ok("approve", 1)
    project.drain()
    assert project.events("card.returned")


@pytest.mark.parametrize(
    ("options", "more"),
    [(["--review"], ""), ([], "echo $FACTORY_ROUND >code.txt")],
    ids=["the same change", "the same edits"],
)
def test_a_conflict_asks_nobody_again(project, options, more):
    start(project, *options, work=WORK + more)
    approve_into_a_conflict(project)
    assert len(project.events("card.held")) == 1
    assert project.git("show", "main:NAMES").split() == ["mine", "theirs", "first"]
    assert "accepted by a person" in project.ok("card", 1)


def test_only_what_is_new_is_shown_again(project):
    start(project, "--review", work=WORK + "echo round $FACTORY_ROUND >code.txt")
    approve_into_a_conflict(project)
    assert "this is new: code.txt." in project.card()["reason"]
    for shown in (project.ok("diff", 1), project.ok("card", 1)):
        assert "+round 2" in shown
        assert "+mine" not in shown
    assert "+mine" in project.ok("diff", 1, "--all")


def test_two_reviewers_accept_a_changed_expectation(project):
    project.script(grade='cp "$PROMPT" "$CONTROL/$FACTORY_ROLE.md"; echo "VERDICT: pass"')
    start(project, test_changes="reviewers")
    prompt = (project.control / "reviewer.md").read_text()
    assert "> -old\n> +new" in prompt
    assert "+mine" not in prompt
    assert not project.events("card.held")
    assert project.card()["evidence"] in ("shown", "held")
    turns = [each["turn"] for each in project.events("turn.finished", step="grade")]
    assert [each.get("occasion") for each in turns] == ["test_change", "test_change", None]
    first = project.ok("report").split("\n\n")[1]
    assert "Risk: No person has read its changes to what tests expect." in first
    assert f"The edits to {TEST} were accepted by two reviewers." in first
