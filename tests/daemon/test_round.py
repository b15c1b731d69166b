def test_a_card_lands_as_one_commit(project):
    project.script(work="echo hi > a.txt")
    project.task("Add a.txt", "--check", "test -f a.txt")
    assert project.drain().returncode == 0
    assert project.card()["commit"] == project.git("rev-parse", "main")
    assert project.git("log", "--format=%s") == "Add a.txt\nA commit"
    assert project.git("status", "--porcelain") == ""
    assert project.turns() == ["1 work actor 1", "1 grade grader 1"]
