from tests.kit.unattended import OWN_FILE, add, finish, logged, most_at_once, subjects, until, works


def test_priority_goes_before_age_and_a_run_can_be_bounded(project):
    project.script(work=OWN_FILE)
    add(project), add(project), add(project, "--priority", 5), add(project)
    finish(project, "--only", 2)
    assert subjects(project) == ["Add 2"]
    assert project.run("start", "--max-cards", 2, "--workers", 1).returncode == 0
    assert works(project) == [(2, 1), (3, 1), (1, 1)]
    assert project.board()["backlog"] == [4]


def test_a_slow_gate_leaves_no_actor_idle(bare):
    all_worked = logged(bare, '"turn.finished".*"step":"work"', 4)
    project = bare.create(workers=2, gate_workers=1)
    project.configure(checks=[{"name": "slow", "command": until(all_worked)}])
    project.script(work=OWN_FILE)
    for _ in range(4):
        add(project)
    finish(project)
    assert (most_at_once(project, "work"), most_at_once(project, "gate", "recheck")) == (2, 1)


def test_a_card_starts_on_the_work_of_the_one_before(project):
    project.script(work=f"ls > seen-$FACTORY_CARD; {OWN_FILE}")
    add(project), add(project, "--after", 1, "--priority", 9)
    finish(project)
    assert "1.txt" in project.git("show", "main:seen-2")


def test_a_cycle_is_refused_and_a_stuck_card_is_named(project):
    project.script(work="echo 'BLOCKED: no key'")
    add(project), add(project, "--after", 1), add(project, "--after", 2)
    assert "cycle" in project.run("task", "Itself", "--after", 4).stderr
    assert "no card 9" in project.run("task", "Unknown", "--after", 9).stderr
    [file] = project.home.glob("board/backlog/2-*/card.md")
    written = file.read_text()
    file.write_text(written.replace("after: 1", "after: 3"))
    assert "cycle" in project.run("board").stderr
    file.write_text(written)
    finish(project, status=1)
    assert "no key. Next: factory retry 1" in project.card(1)["reason"]
    assert "card 1, which is in review" in project.card(3)["reason"]
    assert "card 1, which is in review" in finish(project, "--only", 3, status=1)
    assert works(project) == [(1, 1)]
    waited = project.run("wait", 3)
    assert (waited.returncode, "which is in review" in waited.stdout) == (1, True)
    project.ok("cancel", 1)
    assert "factory edit 2 --no-after" in project.card(2)["reason"]
    project.ok("edit", 2, "--no-after")
    assert project.card(2)["reason"] is None


def test_escalations_in_a_row_pause_the_run(bare):
    project = bare.create(workers=1, pause_after_escalations=2)
    project.script(work="echo 'BLOCKED: no key'")
    for _ in range(4):
        add(project)
    assert "factory resume" in finish(project, status=1)
    assert project.board()["backlog"] == [3, 4]
    assert "2 cards in a row" in project.ok("report")


def test_sixteen_cards_at_once_meet_no_lock_and_leave_nothing(project):
    project.script(work=OWN_FILE)
    for number in range(1, 17):
        card = f"# Add {number}\n\n## Checks\n\n- `test -f {number}.txt`\n"
        (project.home / f"board/backlog/{number:02}.md").write_text(card)
    finish(project, "--workers", 16)
    assert most_at_once(project, "work") == 16
    assert sorted(subjects(project)) == sorted(f"Add {n}" for n in range(1, 17))
    assert project.events("step.failed") == []
    assert project.git("branch", "--format=%(refname:short)") == "main"
    assert list(project.folder.glob("home/**/workspaces/*/*")) == []
