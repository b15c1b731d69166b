"""`factory edit`."""


def test_edit_changes_only_what_is_named(project):
    project.task("First", "--accept", "it works")
    assert "edited" in project.ok("edit", 1, "--title", "Renamed", "--priority", 5)
    assert "as it was" in project.ok("edit", 1, "--priority", 5)
    card = project.card()
    assert (card["title"], card["priority"], card["accept"]) == ("Renamed", 5, ["it works"])
    assert len(project.events("card.edited")) == 1
    project.ok("edit", 1, "--body", "-", stdin="From a pipe")
    assert project.events("card.edited")[1]["spec"]["body"] == "From a pipe"


def test_a_refused_edit_names_the_cause_and_changes_nothing(project):
    project.task("First")
    project.task("Second", "--after", 1)
    for flags, cause in (
        ((), "Say what to change"),
        (("--title", " "), "is empty"),
        (("--priority", 5000), "1000"),
        (("--after", 2), "cycle"),
    ):
        refused = project.run("edit", 1, *flags)
        assert refused.returncode == 2
        assert cause in refused.stderr
    assert project.card()["title"] == "First"
    assert not project.events("card.edited")
