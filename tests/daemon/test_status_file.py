from tests.kit.project import wait_until


def test_a_step_that_lasts_shows_in_the_status_file(project):
    project.script(work="touch made", grade='until [ -e "$CONTROL/go" ]; do sleep 0.05; done')
    project.task("A card", "--check", "test -f made")
    project.spawn("start")
    wait_until(lambda: project.events("step.started", step="grade"))
    (status,) = project.home.glob("board/in-progress/*/status.md")
    count = len(project.events(card=1))
    wait_until(lambda: status.read_text().partition("## Timeline")[2].count("\n- ") == count)
