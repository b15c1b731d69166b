from datetime import datetime

import pytest

from tests.kit.project import PASS, wait_until
from tests.kit.unattended import (
    OWN_FILE,
    SETTLED,
    add,
    emit,
    finish,
    message,
    meter,
    once,
    start_daemon,
    subjects,
    works,
)


def faults(project):
    return [event["fault"]["kind"] for event in project.events("step.failed")]


def test_a_frozen_agent_is_killed_and_tried_again_on_its_edits(bare):
    """Only turns that freeze meet the short limit, which a slow start would pass too."""
    project = bare.create(stall_seconds=0.7)
    project.script(work="touch half; sleep 600")
    add(project)
    finish(project, status=1)
    assert faults(project) == ["stall"] * 3
    project.configure(stall_seconds=600)
    project.script(work=f"test -f half && {OWN_FILE}")
    project.ok("retry", 1)
    finish(project)
    assert (set(works(project)), (project.root / "half").exists()) == ({(1, 1)}, True)


def test_an_agent_that_edits_and_crashes_every_time_is_bounded(project):
    project.script(work="echo again >> tries; echo Boom >&2; exit 3")
    add(project)
    finish(project, status=1)
    assert "Boom" in project.card()["reason"]
    assert project.git("show", "factory/1:tries").split() == ["again"] * 3


def test_failed_starts_cost_no_round_and_the_board_resumes_unaided(project):
    project.script(work=f"{once(project, 'echo Gremlins >&2; exit 1')}; {OWN_FILE}")
    add(project)
    assert "Gremlins" in finish(project)
    assert (faults(project), project.card()["rounds"]) == (["launch"], 1)


@pytest.mark.parametrize("status", [0, 1])
def test_a_graders_limit_is_waited_out_and_is_no_verdict(project, status):
    notice = f"echo 'Usage limit reached. Try again in 1s'; exit {status}"
    project.script(work=OWN_FILE, grade=f"{once(project, notice)}; {PASS}")
    add(project)
    finish(project)
    [failed] = project.events("step.failed")
    again = project.events("step.started", step="grade")[1]
    assert datetime.fromisoformat(again["ts"]).timestamp() >= failed["fault"]["resets_at"] - 0.001
    assert works(project) == [(1, 1)]


def test_a_wait_for_a_limit_is_announced(project):
    project.script(work="echo 'Usage limit reached. Try again in 1h'")
    add(project)
    daemon = start_daemon(project)
    wait_until(lambda: "Waiting until" in daemon.output.read_text())
    assert works(project) == [(1, 1)]


def test_words_about_limits_and_a_parent_agents_markers_stop_nothing(project):
    project.env["CLAUDECODE"] = "1"
    words = "echo 'The client now retries on 429: rate limit exceeded.'"
    project.script(work=f'[ -z "$CLAUDECODE" ] && {OWN_FILE}; {words}', grade=f"{words}; {PASS}")
    add(project)
    finish(project)
    assert faults(project) == []


def test_an_empty_cut_or_echoed_verdict_is_never_a_pass(project):
    replies = '1) ;; 2) printf "VERDICT: pa" ;; *) cat "$PROMPT" ;;'
    project.script(
        work=f"{OWN_FILE}; echo 'VERIFICATION_COMMAND: test -f 1.txt'",
        grade=f"case $(grep -c grade $CONTROL/turns) in {replies} esac",
    )
    project.task()
    finish(project, status=1)
    assert (subjects(project), works(project)) == ([], [(1, 1)])


def test_a_stream_that_stops_early_is_gated_at_an_unknown_cost(project):
    meter(project)
    project.script(work=f"{OWN_FILE}; {emit(message(cost=0.5))}")
    add(project)
    finish(project)
    assert project.card()["cost_usd"] is None


def test_a_flood_of_output_leaves_the_log_and_blobs_small(project):
    meter(project)
    flood = "head -c 20000000 /dev/zero | tr '\\0' x; echo; head -c 200000000 /dev/zero >&2"
    project.script(work=f"{OWN_FILE}; {flood}; {emit(message(cost=0.5), SETTLED)}")
    add(project)
    finish(project)
    assert project.card()["cost_usd"] == 0.5
    assert sum(path.stat().st_size for path in project.home.rglob("*")) < 3_000_000


def test_an_agent_that_never_exits_is_gated_with_its_cost(project):
    meter(project)
    project.script(work=f"{OWN_FILE}; {emit(message(cost=0.5), SETTLED)}; sleep 600")
    add(project)
    finish(project)
    assert (faults(project), project.card()["cost_usd"]) == ([], 0.5)


def test_a_finished_card_that_is_edited_and_reopened_is_done_again(project):
    project.script(work="touch $FACTORY_ROUND.txt")
    add(project)
    finish(project)
    project.ok("retry", 1, "--check", "test -f 2.txt")
    finish(project)
    assert (subjects(project), works(project)) == (["Add 1", "Add 1"], [(1, 1), (1, 2)])
    assert len(project.events("gate.finished")) == 2


def test_a_turn_that_cannot_be_placed_keeps_no_workspace(project):
    profile = project.home / "harnesses/scripted.json"
    whole = profile.read_text()
    project.configure(setup=f"test -e {project.control}/mended || echo broken > {profile}")
    project.script(work=OWN_FILE)
    add(project)
    daemon = start_daemon(project)
    wait_until(lambda: faults(project), "the failed launch")
    project.ok("stop")
    daemon.wait()
    assert not list(project.folder.glob("home/.cache/factory/workspaces/*/*/lease.json"))

    (project.control / "mended").touch()
    profile.write_text(whole)
    (place,) = project.folder.glob("home/.cache/factory/workspaces/*/work-1")
    (place / "lease.json").touch()  # As a power cut may leave it.
    told = project.drain()
    assert (told.stdout + told.stderr).count("are left in") == 1
    # The stop may have met a second try.
    assert (set(faults(project)) - {"stopped"}, project.card()["rounds"]) == ({"launch"}, 1)
