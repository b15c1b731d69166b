"""A card lands with no new turn after the target gained tests at the place where it added some."""

OLD = "from app import f\n\n\ndef test_old():\n    assert f\n"


def with_test(name):
    return OLD.replace("import f", f"import f, {name}") + f"\n\ndef test_{name}():\n    pass\n"


def test_the_merge_is_rechecked_and_needs_no_turn(bare):
    project = bare.create({"test_app.py": OLD, "wanted": with_test("mine")}, rounds=1)
    project.script(work="[ $FACTORY_ROUND = 1 ] || exit 0; cp wanted test_app.py; touch done")
    project.task("Add mine", "--review", "--check", "test -f done")
    project.drain()
    project.commit({"test_app.py": with_test("other")})
    project.ok("approve", 1)
    project.drain()
    (recheck,) = project.events("gate.finished", step="recheck")
    merged = project.git("show", f"{recheck['result']['commit']}:test_app.py")
    assert "import f, mine, other\n" in merged
    assert merged.count("def test_") == 3
    assert project.git("show", "main:test_app.py") == merged
    assert len(project.events("turn.finished", step="work")) == 1
