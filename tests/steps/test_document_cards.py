import hashlib
import shutil


def test_a_document_is_judged_on_its_outputs_and_kept_without_a_commit(project):
    project.configure(checks=[{"name": "test", "command": "false"}], land="branch")
    head = project.git("rev-parse", "HEAD")
    project.task("Compare queues", "--serf", "researcher", "--output", "./notes/report.md")
    project.script(
        work="""mkdir -p notes; echo 'A stray edit.' >README.md
        case $FACTORY_ROUND in
        1) echo >notes/report.md ;;
        2) echo 'A guess.' >notes/report.md ;;
        3) echo 'Findings.' >notes/report.md ;; esac""",
        grade="grep -q Findings notes/report.md && echo 'VERDICT: pass' || echo 'VERDICT: fail'",
    )
    done = project.drain()
    assert done.returncode == 0, done.stdout
    assert "an output is missing, empty or unchanged: notes/report.md" in done.stdout
    assert "+Findings." in project.prompt("grade")
    assert "stray" not in project.prompt("grade")
    card, name = project.card(), hashlib.sha256(b"Findings.\n").hexdigest()
    assert (card["commit"], card["branch"], card["rounds"]) == (None, None, 3)
    assert card["outputs"] == {f"outputs/{name[:12]}/notes/report.md": name}
    assert (project.git("rev-parse", "HEAD"), project.git("status", "--short")) == (head, "")

    shutil.rmtree(project.home / "board")
    project.ok("replay")
    kept = project.home.glob("board/done/1-*/outputs/*/notes/report.md")
    assert {path.read_text() for path in kept} == {"A guess.\n", "Findings.\n"}


def test_a_document_card_is_refused_if_it_could_never_finish(project):
    project.commit({".gitignore": "out/\n"})
    project.ok("serf", "idler")
    for flags, cause in (
        (["--output", "../report.md"], "within the project"),
        (["--output", "out/report.md"], "Git ignores"),
        (["--output", "report.md", "--serf", "idler"], "needs a mission"),
    ):
        done = project.run("task", "Write", *flags)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
