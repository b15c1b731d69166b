"""An issue's question, attempts, work ahead and pull requests together, with a real worker."""

from contextlib import closing

from tests.kit.attempts import CHECKS, PROJECT, WORK, files_of, script_attempt
from tests.kit.github_issues import IssueTracker

ASKS_THEN_WORKS = f"""
if [ $FACTORY_CARD = 2 ]; then grep -q lower names.py && echo $FACTORY_ATTEMPT >later.txt
elif grep -q 'Say more' "$PROMPT"; then echo more >more.txt
elif grep -q 'Both of them' "$PROMPT"; then {WORK}
  echo 'FOLLOW_UP: Use the clean names'
else echo 'QUESTION: Spaces or capitals?'; fi
"""


def test_an_issue_and_its_follow_up_reach_the_target_as_pull_requests(project, cluster):
    project.commit(PROJECT)
    project.configure(checks=CHECKS, consult="never", probes=0, attempts=2)
    project.configure(land="pr", work_ahead=True, sources=[{"kind": "issues", "comment": True}])
    machine = cluster.machine(work=ASKS_THEN_WORKS)
    script_attempt(machine, 1, "only spaces")
    script_attempt(machine, 2, "complete")
    machine.start()
    with closing(IssueTracker(project)) as github:
        github.open(1, "Clean names")
        project.drain()
        github.say(1, "maya", "Both of them.")
        project.drain()
        [first] = github.pulls
        assert len([text for text in github.told(1) if "has a question" in text]) == 1

        [proposal] = project.card()["follow_ups"]
        project.ok("task", "--follow-up", proposal["id"], "--check", "test -f later.txt")
        project.drain()
        assert project.events("gate.finished", card=2)
        assert len(github.pulls) == 1

        github.review(first, "maya", "Say more.")
        project.drain()
        github.merge(first, "squash")
        project.drain()
        second = github.pulls[1]
        assert github.git("diff", "--name-only", "main", second["headRefName"]) == "later.txt"
        github.merge(second, "rebase")
        project.drain()

        assert project.board()["done"] == [1, 2]
        assert github.git("show", "main:names.py") + "\n" == files_of("complete")["names.py"]
        assert github.git("show", "main:more.txt") == "more"
