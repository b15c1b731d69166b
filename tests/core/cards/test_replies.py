import pytest

from bandit_py.core.cards.replies import Reply, read_reply
from bandit_py.shipped import ROLES

CASES = {
    "verdict": {
        "VERDICT: pass": "pass",
        "\ufeff**Verdict:** PASS\r\n": "pass",
        "- **VERDICT: fail** because of the tests": "fail",
        "```\nverdict: uncertain\n```": "uncertain",
        "1. `VERDICT`: `pass`.": "pass",
        "## VERDICT: ✅ _pass_": "pass",
        "VERDICT: fail | no test covers it": "fail",
        "VERDICT: fail - unmet criteria remain": "fail",
        "VERDICT: pass\nOn second thought:\nVERDICT: fail": "fail",
        "VERDICT: fail\n> VERDICT: pass\n+VERDICT: pass": "fail",
        "VERDICT: pass|fail|uncertain": None,
        "VERDICT: pass / fail": None,
        "VERDICT: pass or fail, as you see fit": None,
        "VERDICT: <pass, fail or uncertain>": None,
        "VERDICT: pass?": None,
        "VERDICT: ~~pass~~ fail": None,
        "VERDICT: passable": None,
        "VERDICT: pass\nVERDICT: fa": None,
        "I would say VERDICT: pass": None,
    },
    "concerns": {
        "CONCERN 1: cleared\r\n- **CONCERN #2:** Stands, see line 3": {1: "cleared", 2: "stands"},
        "CONCERN 1: cleared\nCONCERN 1: stands": {1: "stands"},
        "Concern 1: cleared": None,
        "CONCERN 1: cleared or stands": None,
        "CONCERN 1: cleared|stands": None,
        "CONCERN 1: not cleared": None,
        "CONCERN: cleared": None,
        "> CONCERN 1: cleared": None,
    },
    "notes": {
        "NOTE: one\n* **NOTE:** two\nNOTE: one": ("one", "two"),
        "Note: ordinary prose": None,
        "NOTE: none": None,
    },
    "no_test": {
        "**NO_TEST:** a rename": "a rename",
        "No test: I ran out of time": None,
        "NO_TEST: n/a": None,
    },
    "confidence": {
        "CONFIDENCE: 0.9": 0.9,
        "Confidence: **85 %**": 0.85,
        "CONFIDENCE: 0,7 (fairly sure)": 0.7,
        "CONFIDENCE: .5.": 0.5,
        "CONFIDENCE: 1": 1,
        "CONFIDENCE: 0": 0,
        "CONFIDENCE: 0.": None,
        "CONFIDENCE: 0..1": None,
        "CONFIDENCE: 0.0-1.0": None,
        "CONFIDENCE: 0 to 1": None,
        "CONFIDENCE: 1/5": None,
        "CONFIDENCE: 7": None,
    },
    "criteria": {
        "CRITERION 1: met\n* Criterion #2: **Unmet** / see above": {1: True, 2: False},
        "CRITERION 1: not met\nCRITERION 2: partially met": {1: False, 2: False},
        "CRITERION 1: met|unmet": None,
    },
    "verification_command": {
        "VERIFICATION_COMMAND: pytest tests/*_a.py -k '__x__'": "pytest tests/*_a.py -k '__x__'",
        "**Verification command:** `make test`.": "make test",
        "**VERIFICATION_COMMAND: `ls *`**": "ls *",
        "VERIFICATION_COMMAND: `pytest -q` (runs them all)": "pytest -q",
        "VERIFICATION_COMMAND: test `cat a` = b": "test `cat a` = b",
        "VERIFICATION_COMMAND:\n```sh\npytest -q\n```": "pytest -q",
        "VERIFICATION_COMMAND: `pytest tes": None,
        "VERIFICATION_COMMAND: pytest x **(fails before)** and passes now": "pytest x",
        "VERIFICATION_COMMAND: pytest x, which fails before the change": "pytest x",
        "VERIFICATION_COMMAND: f () { a; }; time (f); (b)": "f () { a; }; time (f); (b)",
        "VERIFICATION_COMMAND: case a in (a) b;; esac": "case a in (a) b;; esac",
        "VERIFICATION_COMMAND: N/A (docs only)": None,
        "VERIFICATION_COMMAND: echo " + "a" * 5000: None,
    },
    "blocked": {
        "BLOCKED: no database is running": "no database is running",
        "BLOCKED: none of the services start": "none of the services start",
        "BLOCKED: None - all done": None,
        "Blocked: no.": None,
        "BLOCKED: Not applicable to this docs-only change": None,
        "BLOCKED: No longer blocked": None,
        "BLOCKED: No network.": "No network.",
        "BLOCKED: Nothing works": "Nothing works",
    },
}


@pytest.mark.parametrize(
    ("field", "text", "value"),
    [pytest.param(f, t, v, id=t[:50]) for f, cases in CASES.items() for t, v in cases.items()],
)
def test_a_keyword_line(field, text, value):
    assert getattr(read_reply(text), field) == value


@pytest.mark.parametrize(
    "path",
    sorted({*ROLES.glob("*/prompt.md"), *ROLES.glob("_steps/*.md")}),
    ids=lambda path: path.name,
)
def test_an_echo_of_a_prompt_says_nothing(path):
    assert read_reply(path.read_text().replace("{{ loop.index }}", "1")) == Reply()


def test_a_pass_beside_an_unmet_criterion_is_no_verdict():
    assert read_reply("CRITERION 1: unmet\nVERDICT: pass").sound_verdict is None


@pytest.mark.parametrize("keyword", ["", "CONFIDENCE:", "VERIFICATION_COMMAND:", "CRITERION 1:"])
def test_lines_that_make_a_pattern_backtrack_do_not_hang_it(keyword):
    values = ["`" * 1300 + "a" * 1300 + "`" * 1299, " -*" * 1300 + "x", "1" * 3900 + "..1"]
    text = "".join(f"{keyword} {value}\n" for value in values * 100)
    reply = read_reply(text + "VERDICT: fail")
    assert (reply.verdict, reply.confidence, reply.criteria) == ("fail", None, None)
