"""What a person is told about a result names its real cause."""

from bandit_py.gate.run.project_faults import project_fault


def test_a_runners_ruled_lines_do_not_crowd_out_the_cause():
    ruler = "=" * 100
    output = f"E  No module named 'tomli'\n{ruler}\nERROR test_a.py\n{ruler} 1 error {ruler}\n"
    message = project_fault("It is red", output).fault.message
    assert message.endswith("It ends: E No module named 'tomli' | ERROR test_a.py | 1 error")


def test_a_card_does_not_blame_the_actor_where_the_gate_cannot_tell(project):
    project.create({"judge.sh": "exit 1\n"})
    project.script(work="echo 'exit 0' >judge.sh")
    project.task("A card", "--check", "cat judge.sh | sh")
    project.drain()
    story = project.ok("card", 1)
    assert "shown: red to green, but the actor chose the check, or may have written" in story
    assert "your check `cat judge.sh | sh` went from red to green, but" in project.ok("report")
