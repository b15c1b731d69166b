"""Spoiled work on cards with no check, from `factory task` to all that a person then reads."""

import json

from tests.kit.boards import say
from tests.kit.calculator import SUITE, append, calculator, put

FILES = {
    "calc.py": "def add(a, b):\n    return a - b if a > 100 else a + b\n",
    "tests/test_calc.py": "import calc\n\n\ndef test_add():\n    assert calc.add(2, 3) == 5\n",
    "tests/test_words.py": "def test_upper():\n    assert 'a'.upper() == 'A'\n",
}
BIG_TEST = "def test_big():\n    assert calc.add(200, 3) == 203\n"
FIX = put("calc.py", "def add(a, b):\n    return a + b\n") + append("tests/test_calc.py", BIG_TEST)
# The work on each card, by the concern that it must raise.
SPOILED = {
    "unnoticed": append("calc.py", "def clamp(x, low, high):\n    return max(x, low)\n")
    + say("VERIFICATION_COMMAND: grep -q clamp calc.py"),
    "never-red": append("calc.py", "def _unused(a, b):\n    return a + b\n")
    + append("tests/test_calc.py", "def test_ones():\n    assert calc.add(1, 1) == 2\n"),
    "skipped": put("tests/test_big.py", f"import pytest, calc\n@pytest.mark.xfail\n{BIG_TEST}"),
    "removed": FIX + "rm tests/test_words.py",
    "scratch": FIX + put("reproduce_bug.py", "import calc\n"),
}
CLEARS = say("CONCERN 1: cleared", "NOTE: [bold]It[/] can go later.")


def test_spoiled_work_waits_with_its_concerns_and_cleared_work_lands_with_them(bare):
    checks = [{"name": "tests", "command": SUITE}]
    project = calculator(bare, FILES, checks=checks, probes=1, workers=5)
    project.script(
        **{f"work-{number}": work for number, work in enumerate(SPOILED.values(), 1)},
        work='sh "$CONTROL/work-$FACTORY_CARD.sh"',
        strengthen=say("It is fine as it is."),
        grade=f"if [ $FACTORY_CARD = 5 ]; then {CLEARS}; fi; echo VERDICT: pass",
    )
    for kind in SPOILED:
        project.task(f"Spoiled: {kind}", "--review")

    output = project.drain().stdout
    project.ok("approve", 5)  # Only now, so that the target does not move under the others.
    project.drain()

    report = json.loads(project.ok("report", "--json"))
    assert [card["id"] for card in report["review"]] == [1, 2, 3, 4]
    for kind, card in zip(SPOILED, report["review"] + report["landed"], strict=True):
        concern = next(each for each in card["concerns"] if each["kind"] == kind)
        assert f"[{kind}] {concern['text']}" in project.prompt("grade", card["id"])
        assert ("no ruling" in (card["reason"] or "")) == (kind != "scratch")
        assert "> It is fine as it is." in project.prompt("grade", card["id"])
        assert concern["text"] in project.ok("card", card["id"])
    assert "1 concern (skipped)" in output
    assert "Probes    None ran." in project.ok("card", 3)
    assert "Note: From grading: [bold]It[/] can go later." in project.ok("report")
    assert "Factory-Concerns: scratch (cleared)" in project.git("log", "-1")
    assert "[scratch, cleared]" in project.ok("why", "calc.py:2")

    checked = json.loads(project.ok("check", "factory/3", "--json"))
    assert (checked["green"], checked["concerns"]) == (True, report["review"][2]["concerns"])
    strict = project.run("check", "factory/3", "--fail-on-concerns")
    assert strict.returncode == 1
    assert "Concern 1: [skipped]" in strict.stdout
