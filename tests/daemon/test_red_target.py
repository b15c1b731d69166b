"""The `red-target` source adds one card for each breakage of the target."""

from contextlib import closing

from tests.kit.github import GitHub

NO_MEND = "echo 'QUESTION: How?'"
TEST = "import calc\n\ndef test_two():\n    assert calc.two == 2\n"


def watch(project, *commands, **config):
    checks = [{"name": f"c{n}", "command": command} for n, command in enumerate(commands)]
    project.configure(sources=[{"kind": "red-target"}], checks=checks, consult="never", **config)


def added(project):
    project.drain()
    return [event["spec"] for event in project.events("card.created")]


def test_the_card_has_the_failing_tests_and_the_commit_and_is_proven_without_a_skip(project):
    other = "def test_other():\n    pass\n"
    project.commit({"calc.py": "two = 2\n", "test_calc.py": TEST, "test_other.py": other})
    broke = project.commit({"calc.py": "two = 3\n"})
    project.commit({"notes.txt": "Later."})
    watch(project, "python -B -m pytest -q -p no:cacheprovider", probes=0)
    project.script(
        work="""
        case $FACTORY_ROUND in
          1) printf 'import pytest\\n@pytest.mark.skip\\ndef test_two(): pass\\n' >test_calc.py ;;
          *) git checkout -q main test_calc.py; echo 'two = 1 + 1' >calc.py ;;
        esac"""
    )
    [spec] = added(project)
    assert spec["checks"][0].endswith(" test_calc.py")
    assert broke[:12] in project.prompt()
    assert "test_calc::test_two" in project.prompt()
    card = project.card()
    assert (card["column"], card["evidence"], card["rounds"]) == ("done", "proven", 2)


def test_a_breakage_gets_one_card_and_a_mend_by_someone_else_closes_it(project):
    project.script(work=NO_MEND)
    watch(project, "test ! -f a", "test ! -f b")
    project.commit({"a": ""})
    assert len(added(project)) == 1
    project.ok("cancel", 1)
    project.commit({"other": ""})
    assert len(added(project)) == 1

    broke = project.commit({"b": ""})
    project.commit({"more": ""})
    second = added(project)[1]
    assert broke[:8] in second["trigger"]["text"]
    assert second["checks"] == ["test ! -f a", "test ! -f b"]  # No gate would excuse the first.
    project.git("rm", "--quiet", "a", "b")
    project.commit({})
    assert len(added(project)) == 2
    assert project.card(2)["column"] == "cancelled"
    project.commit({"a": ""})
    assert len(added(project)) == 3


def test_the_card_passes_one_that_met_the_red_target_and_a_gated_tip_costs_no_run(project):
    runs = project.control / "runs"
    project.commit({"a": ""})
    watch(project, f"echo >>{runs}; test ! -f a")
    project.script(
        work=f"""
        [ $FACTORY_CARD = 1 ] && exec touch one
        until grep -q step.failed {project.home}/events/*.jsonl; do sleep 0.05; done
        rm a"""
    )
    project.task("Another", "--check", "test -f one")
    project.drain()
    assert project.board()["done"] == [1, 2]
    before = runs.read_text()
    assert len(added(project)) == 2
    assert project.events("target.tested")[-1]["tip"] == project.git("rev-parse", "main")
    assert runs.read_text() == before


def test_trouble_of_the_machine_is_no_card_and_is_looked_at_again(project):
    up = project.control / "up"
    for command, setup, problem in (
        ("! touch {up}", None, "is flaky"),
        ("! echo 'Connection refused'", None, "cannot reach a service"),
        ("no-such-tool", None, "cannot start"),
        ("python -c 'import no_such_package'", None, "lacks a program"),
        ("true", f"test -f {up}", "`setup` fails"),
    ):
        watch(project, f"test -f {up} || {command.format(up=up)}", setup=setup)
        assert added(project) == []
        assert problem in project.events("target.tested")[-1]["problem"]
        up.unlink(missing_ok=True)
    up.touch()
    assert added(project) == []
    assert "problem" not in project.events("target.tested")[-1]


def test_a_check_that_now_fails_where_it_passed_is_no_card_but_a_broken_own_server_is(project):
    down = project.control / "down"
    watch(project, f"test ! -f {down} && test ! -f a || ! echo 'Connection refused'")
    project.script(work=NO_MEND)
    project.drain()
    down.touch()
    project.commit({"harmless": ""})
    assert added(project) == []
    assert "where it had passed" in project.run("doctor").stdout

    down.unlink()
    project.commit({"a": ""})
    assert len(added(project)) == 1


def test_with_pull_requests_the_remote_counts_and_a_merged_card_is_done(project):
    with closing(GitHub(project)) as github:
        watch(project, "test ! -f a", land="pr")
        project.script(work="rm a")
        broke = github.commit("main", "a", "")
        [spec] = added(project)
        assert broke[:8] in spec["trigger"]["text"]
        github.merge(github.pulls[0], "squash")
        assert len(added(project)) == 1
        assert project.card()["column"] == "done"
