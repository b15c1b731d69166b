"""`factory eval --attempts`, with an actor whose first attempt fixes one case of two."""

from tests.actions.learn.evals.test_evals import evaluate, totals, write_task
from tests.kit.attempts import with_attempts

HIDDEN = "python -c \"from names import clean; assert clean(' A ') == 'a'\""


def test_a_second_attempt_solves_what_the_first_only_seemed_to(bare):
    project = with_attempts(bare, "only spaces", "complete", attempts=1)
    write_task(project, "names", holdouts=[HIDDEN])
    report = evaluate(project, "--attempts", 1, "--attempts", 2, "--budget", 1)
    assert [each["name"] for each in report["variants"]] == [
        "scripted + attempts 1",
        "scripted + attempts 2",
    ]
    assert totals(report, "solved") == [0, 1]
    assert totals(report, "rounds") == [1, 2]

    assert "or \"auto\", not 'many'" in project.run("eval", "--attempts", "many").stderr
    assert "Leave it out" in project.run("eval", "--attempts", 2, "--grader").stderr
