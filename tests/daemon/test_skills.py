import json

import pytest

from bandit_py.core.cards.replies import read_reply
from bandit_py.core.cards.skills import MAX_REFUSALS
from bandit_py.core.config.serf import read_serf
from bandit_py.core.errors import FactoryError
from bandit_py.store.skills import read_heading

SKILL = "---\nname: stamp\ndescription: >\n  Stamps a\n  file.\n---\nRun stamp.sh with care.\n"
# Calls the skill until it has it or is refused, and runs its script.
WORK = """
folder=$(sed -n 's/^The paths in it start from //p' "$PROMPT")
if [ -n "$folder" ]; then "$folder/stamp.sh" >>stamps
elif grep -q 'was refused' "$PROMPT"; then echo unstamped >>stamps
else echo draft >>draft; echo '**SKILL:** `stamp`'; fi
"""


def give(project, policy, word="first"):
    folder = project.folder / "skill"
    folder.mkdir(exist_ok=True)
    (folder / "SKILL.md").write_text(SKILL)
    (folder / "stamp.sh").write_text(f"#!/bin/sh\necho {word}\n")
    (folder / "stamp.sh").chmod(0o755)
    project.ok("skill", "add", folder, "--replace")
    project.ok("skill", "give", "stamp", "actor", "--policy", policy)
    project.script(work=WORK)
    return json.loads(project.ok("skill", "--json"))[0]["version"]


def test_a_call_costs_no_round_keeps_the_edits_and_is_counted(project):
    version = give(project, "1")
    project.task("Stamp twice", "--check", "test $(wc -l <stamps) = 2")
    assert project.drain().returncode == 0
    assert project.card()["rounds"] == 2
    assert project.git("show", "main:stamps", "main:draft") == "first\nunstamped\ndraft\ndraft"
    assert project.git("ls-tree", "--name-only", "main").split() == ["README.md", "draft", "stamps"]
    assert [call["version"] for call in project.events("skill.called")] == [version] * 2
    assert "its limit of 1 on a card is reached" in project.prompt()
    assert "Stamps a file" not in project.prompt("grade")


def test_a_person_grants_the_version_that_was_asked_for_or_refuses(project):
    version = give(project, "ask")
    project.git("branch", "other")
    for target in ("main", "other"):
        project.task("Stamp", "--check", "test -f stamps", "--onto", target)
    assert project.drain().returncode == 1
    assert version[:12] in project.card()["reason"]
    assert "- stamp: Stamps a file." in project.prompt()
    assert "with care" not in project.prompt()
    assert give(project, "ask", "second") != version
    assert "gets the skill stamp" in project.ok("approve", 1)
    project.ok("retry", 2)
    project.drain()
    assert project.git("show", "main:stamps", "other:stamps") == "first\nunstamped"
    assert not project.card()["approved"]


def test_a_serf_that_keeps_calling_a_forbidden_skill_runs_out(project):
    give(project, "never")
    project.script(work="touch done; echo 'SKILL: stamp'")
    project.task("Do it", "--check", "test -f done")
    assert project.drain().returncode == 0
    assert len(project.events("skill.answered", refusal="its policy is never")) == MAX_REFUSALS
    assert "with care" not in project.prompt()
    assert project.card()["rounds"] == 1


def test_only_a_name_is_a_call():
    lines = ("SKILL: <name>", "Skill: none", "Skill: I used pdf", "> SKILL: pdf", "- skill: PDF.")
    assert [read_reply(line).skill for line in lines] == [None, None, None, None, "pdf"]


def test_policies_are_read_from_serf_md():
    serf = read_serf("- Skills: pdf, Deploy = ASK, search=3,\r\n", "it")
    assert serf.policies == {"pdf": "always", "deploy": "ask", "search": 3}
    for bad in ("pdf=often", "../pdf", "pdf=never, pdf=always", "pdf="):
        with pytest.raises(FactoryError, match="it: skills"):
            read_serf(f"- skills: {bad}", "it")


def test_a_seat_is_checked_as_serf_md_is_read_with_any_line_ends():
    assert read_serf("# a\r- agent: pi\r- model: b\r", "it").seat.model == "b"
    with pytest.raises(FactoryError, match="it: model: holds a NUL"):
        read_serf("- model: b\0", "it")


def test_a_skill_needs_its_front_matter(tmp_path):
    path = tmp_path / "SKILL.md"
    for line_end in ("\r\n", "\r"):
        path.write_bytes(("\ufeff" + SKILL.replace("\n", line_end)).encode())
        assert read_heading(tmp_path).description == "Stamps a file."
    for text, cause in (
        ("# Stamp\n", "must start with"),
        (SKILL.replace("name: stamp", "name: ../up"), "is no name"),
        (SKILL.replace("name: stamp", "name: [a"), "not YAML"),
    ):
        path.write_text(text)
        with pytest.raises(FactoryError, match=cause):
            read_heading(tmp_path)
