"""A project that a release left in mid-run opens whole, and drains."""

import subprocess

from tests.released.observations import FIXTURES
from tests.released.record import WORK


def test_a_project_with_cards_in_flight_in_review_and_done_drains(bare):
    archive = FIXTURES / "release-1/project.tar.xz"
    subprocess.run(["tar", "--no-same-owner", "-xf", archive, "-C", bare.root], check=True)
    bare.add_profile("scripted", command="sh", args=[str(bare.control / "agent.sh")])
    bare.script(work=f"{WORK}; if [ $FACTORY_CARD = 3 ]; then touch other.txt; fi")
    log = bare.home / "events/000001.jsonl"
    released_lines = log.read_bytes()
    assert bare.board() == {"backlog": [6], "in-progress": [4, 5], "review": [2, 3], "done": [1]}

    bare.ok("approve", 2)
    bare.ok("retry", 3, "Make other.txt.")
    bare.ok("start", "--drain")

    assert bare.board()["done"] == [1, 2, 3, 4, 5, 6]
    assert {bare.card(number)["evidence"] for number in range(1, 7)} == {"proven"}
    worked = sorted(turn.split()[0] for turn in bare.turns() if " work " in turn)
    assert worked == ["3", "4", "6"]  # The finished turns of cards 2 and 5 are not paid for again.
    for number in range(1, 7):
        commit = bare.card(number)["commit"]
        files = bare.git("show", "--name-only", "--format=", commit).split()
        assert [name for name in files if name != "other.txt"] == [f"{number}.txt"]
    assert "Add notes" in bare.git("log", "--format=%s")
    assert log.read_bytes().startswith(released_lines)
    assert bare.git("status", "--porcelain") == ""
    bare.ok("verify", 1)
