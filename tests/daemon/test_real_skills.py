"""Each real agent CLI calls a skill, and runs its script to write a document."""

from tests.kit.agents import AGENTS, run_with_agents

SCRIPT = "../scratch/skills/stamp/stamp.sh"
RULES = [
    {"match": "You are the grader", "text": "VERDICT: pass"},
    {"match": "Run it with care", "steps": [{"shell": f"{SCRIPT} > report.md"}], "text": "Done."},
    {"match": "Skills that you can call", "text": "I need it.\nSKILL: stamp"},
]


def test_every_agent_gets_a_skill_by_asking_for_it(project):
    folder = project.home / "skills/stamp"
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_text(
        "---\nname: stamp\ndescription: Stamps.\n---\nRun it with care"
    )
    (folder / "stamp.sh").write_text("#!/bin/sh\necho Stamped.\n")
    (folder / "stamp.sh").chmod(0o755)
    project.configure(agent="pi", sandbox="auto")
    for agent in AGENTS:
        project.ok("serf", agent, "--agent", agent, "--mission", "Write reports.")
        project.ok("skill", "give", "stamp", agent, "--policy", 1)
        project.task("A report", "--serf", agent, "--output", "report.md")
    command = ["factory", "start", "--drain"]
    run = run_with_agents(command, cwd=project.root, scratch=project.folder, rules=RULES)
    assert run.process.returncode == 0, run.process.stdout + run.process.stderr
    callers = [call["turn"]["seat"]["agent"] for call in project.events("skill.called")]
    assert sorted(callers) == sorted(AGENTS)
    assert {turn["turn"]["round"] for turn in project.events("turn.finished")} == {1}
    reports = project.home.glob("board/done/*/outputs/*/report.md")
    assert [path.read_text() for path in reports] == ["Stamped.\n"] * len(AGENTS)
