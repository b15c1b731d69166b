"""What people give the commands: Markdown for a command, endless input, and a subfolder."""

import os
import subprocess

import pytest

from bandit_py.actions.maintain.migrate.cards import read_cards
from bandit_py.actions.maintain.migrate.imported_data import ImportedData
from bandit_py.core.errors import FactoryError
from bandit_py.store.bounded_reads import read_stream
from tests.kit.project import FACTORY


@pytest.mark.parametrize(
    "typed",
    ["`test -s f1`", "`test -s f1`.", "`true` must pass", "Run `true`", "$ true", "! grep “a” f1"],
)
def test_a_check_in_markdown_is_refused(project, typed):
    project.task()
    for command in (["task", "T"], ["edit", 1], ["retry", 1]):
        done = project.run(*command, "--check", typed)
        assert (done.returncode, f"The check '{typed}'" in done.stderr) == (2, True)
    assert "The hidden check" in project.run("task", "T", "--holdout", typed).stderr
    assert project.card(1)["checks"] == []


def test_a_dropped_card_runs_the_command_of_its_sentence(project):
    project.write({".bandit/board/backlog/a.md": "# T\n## Checks\n### Unit\n- `test -s f1`.\n"})
    assert project.card(1)["checks"] == ["test -s f1"]


def test_import_names_what_it_leaves_out(project):
    project.write({"p.md": "## Phase 1: A\n## Final Phase: Polish\n- [ ] B\n## Later\n- [ ] C\n"})
    assert "p.md, line 4: '## Later' is no phase" in project.run("import", "p.md").stderr
    assert project.card(2)["accept"] == ["B"]


def test_endless_standard_input_is_refused(project):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        done = subprocess.run(
            [FACTORY, "task", "T", "--body", "-"],
            stdin=endless.stdout,
            cwd=project.root,
            env=project.env,
            capture_output=True,
            text=True,
            timeout=60,
        )
    assert (done.returncode, "Standard input is over the limit" in done.stderr) == (2, True)


def test_a_pipe_is_not_passed_over_as_a_given_file(project):
    os.mkfifo(project.root / "pipe")
    assert "is a pipe or a device" in project.run("task", "T", "--with", "pipe").stderr


def test_a_pipe_is_read_to_its_end_unless_it_has_none():
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    with pytest.raises(FactoryError, match="did not end"):
        read_stream(reader, "it", 10, seconds=0.01)
    os.write(writer, b"words")
    os.close(writer)
    assert read_stream(reader, "it", 10) == b"words"
    os.close(reader)


def test_flags_typed_in_a_subfolder_get_a_notice_with_the_fix(project):
    project.commit({"web/a.txt": "a"})
    web = project.root / "web"
    flags = ["--check", "ls", "--holdout", "pwd", "--allow", "a.txt", "--report", "../r.xml"]
    said = project.run("task", "T", *flags, cwd=web).stderr
    assert "--check 'cd web && ls'" in said
    assert "--holdout 'cd web && pwd'" in said
    assert "--allow web/a.txt" in said
    assert "--report r.xml" in said
    assert project.card(1)["checks"] == ["ls"]
    assert "runs at the top" in project.run("edit", 1, "--check", "pwd", cwd=web).stderr
    fixed = ["--check", "cd web && ls", "--allow", "web/a.txt"]
    assert not project.run("edit", 1, *fixed, cwd=web).stderr
    assert not project.run("edit", 1, "--check", "ls").stderr


def test_migrate_reads_a_check_in_markdown_or_lists_it(tmp_path):
    (folder := tmp_path / "board/backlog").mkdir(parents=True)
    (folder / "a.md").write_text("---\nverify: `make a`\n---\n## Acceptance criteria\n1. A\n2. B\n")
    (folder / "b.md").write_text("---\nverify: Run `make b`\n---\n## Checks\n- `make c`\n")
    found = ImportedData(tmp_path)
    first, second = read_cards(tmp_path, "main", found)
    assert (first.spec.checks, first.spec.accept) == (("make a",), ("A", "B"))
    assert not second.spec.checks
    assert [line.split(": ")[1] for line in found.left] == ["checks", "verify"]


@pytest.mark.parametrize(
    ("name", "cause"), [("pipe", "nothing writes to"), ("/dev/zero", "is over the limit")]
)
def test_a_named_file_with_no_end_is_refused(project, name, cause):
    os.mkfifo(project.root / "pipe")
    for command in (["import"], ["task", "T", "--holdout", "true", "--holdout-file"]):
        done = project.run(*command, name)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_an_edit_leaves_a_section_of_the_body_in_the_body(project):
    body = "Why.\n\n## Acceptance criteria\n\n- From the tracker"
    project.ok("task", "T", "--body", body)
    [file] = project.home.glob("board/backlog/*/card.md")
    file.write_text(file.read_text().replace("Why", "How"))
    project.ok("board")
    [edit] = project.events("card.edited")
    assert edit["spec"]["body"] == body.replace("Why", "How")
