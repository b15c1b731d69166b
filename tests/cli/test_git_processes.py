"""Looking at the board reads files, and starts no git."""

import pytest


@pytest.mark.parametrize("is_shared", [False, True])
def test_board_and_card_start_no_git(bare, is_shared):
    project = bare.create()
    if is_shared:
        project.ok("init", "--share")
        project.commit({})
    project.script(work="touch made")
    project.task("Landed", "--check", "test -f made")
    project.drain()
    project.task("Waiting")
    if is_shared:
        project.git("pack-refs", "--all")
    trace = project.folder / "trace"
    trace.touch()
    project.env["GIT_TRACE"] = str(trace)
    project.ok("board")
    project.ok("card", 2)
    assert trace.read_text() == ""
