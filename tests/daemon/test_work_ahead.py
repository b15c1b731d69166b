"""A card that waits for a person holds up nothing that could be done meanwhile."""

from tests.kit.unattended import OWN_FILE, add, finish, subjects, works

# Each card notes which files it was started on.
SEES = f"ls *.txt > seen-$FACTORY_CARD; {OWN_FILE}"


def files_of(project, commit):
    return project.git("show", "--format=", "--name-only", commit).split()


def begin(project, cards, work=SEES, **settings):
    """Run a chain of cards whose first waits for approval."""
    project.configure(work_ahead=True, **settings)
    project.script(work=work)
    add(project, "--review")
    for number in range(1, cards):
        add(project, "--after", number)
    finish(project, status=1)


def test_one_approval_lands_a_chain_of_five(project):
    begin(project, 5)
    assert subjects(project) == []
    assert "4 cards wait behind it" in project.card(1)["reason"]
    assert "has passed. It waits for card 1, which is in review" in project.card(5)["reason"]
    turns = project.turns()
    project.ok("approve", 1)
    finish(project)
    assert project.turns() == turns
    assert subjects(project) == [f"Add {number}" for number in range(1, 6)]
    for number in range(1, 6):
        assert files_of(project, f"main~{5 - number}") == [f"{number}.txt", f"seen-{number}"]
    assert {"1.txt", "4.txt"} <= set(project.git("show", "main:seen-5").split())


def test_changed_work_is_followed_and_dropped_work_never_lands(project):
    begin(project, 2, land="branch")
    project.script(work="rm seen-1; echo again > 1.txt")
    project.ok("retry", 1, "Once more.")
    finish(project, status=1)
    branch = project.card(2)["branch"]
    assert project.git("show", f"{branch}:1.txt") == "again"
    assert works(project) == [(1, 1), (2, 1), (1, 2)]
    project.ok("cancel", 1)
    assert "card 1, which was cancelled" in project.card(2)["reason"]
    project.ok("edit", 2, "--no-after")
    finish(project)
    assert subjects(project, branch) == ["Add 2"]
    assert files_of(project, branch) == ["2.txt", "seen-2"]


def test_a_branch_starts_from_the_approved_commit(project):
    begin(project, 2, land="branch")
    project.ok("approve", 1)
    finish(project)
    assert subjects(project, project.card(2)["branch"]) == ["Add 1", "Add 2"]


def test_a_persons_rebase_does_not_make_earlier_work_the_cards_own(project):
    begin(project, 2)
    project.commit({"news.md": "News.\n"})
    project.git("rebase", "main", project.card(2)["branch"])
    project.git("switch", "main")
    project.ok("cancel", 1)
    project.ok("edit", 2, "--no-after")
    finish(project)
    assert files_of(project, "main") == ["2.txt", "seen-2"]


def test_a_card_waits_if_the_work_before_it_conflicts(project):
    project.configure(work_ahead=True)
    project.script(work=f"echo $FACTORY_CARD > shared; {OWN_FILE}")
    add(project, "--review"), add(project, "--review"), add(project, "--after", 1, "--after", 2)
    finish(project, status=1)
    assert "card 2 has a conflict in shared" in project.card(3)["reason"]
    assert project.board()["review"] == [1, 2]
    assert sorted(works(project)) == [(1, 1), (2, 1)]


def test_a_card_goes_on_once_the_users_file_is_out_of_the_way(project):
    project.script(work=OWN_FILE)
    (project.root / "1.txt").write_text("Mine.\n")
    add(project), add(project)
    finish(project, status=1)
    assert (project.board()["review"], subjects(project)) == ([1], ["Add 2"])
    assert not project.events("landing.resumed")
    (project.root / "1.txt").rename(project.root / "mine.txt")
    finish(project)
    assert subjects(project) == ["Add 2", "Add 1"]
    assert len(works(project)) == 2


def test_a_follow_up_starts_from_work_that_stayed_on_its_branch(project):
    begin(project, 1, f"{SEES}; echo 'FOLLOW_UP: Go on'", land="branch")
    assert "stays on factory/1" in project.ok("approve", 1)
    finish(project)
    added = project.ok("task", "--follow-up", "1.1", "--check", "test -f 1.txt -a -f 2.txt")
    assert "It will stay on its own branch" in added
    finish(project)
    assert subjects(project, "factory/2") == ["Add 1", "Go on"]
