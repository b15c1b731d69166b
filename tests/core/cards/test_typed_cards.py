"""Cards and phase documents as people type them, and as other trackers save them."""

import random
import re

import pytest

from bandit_py.core.cards.card_file import read_card, read_edit
from bandit_py.core.cards.card_file_writer import render_card
from bandit_py.core.cards.check_commands import require_commands
from bandit_py.core.cards.checks_in_criteria import adopt_check
from bandit_py.core.cards.spec import Spec
from bandit_py.core.errors import FactoryError
from bandit_py.core.phases.document import introduction, read_phases

COMMAND = "test -s f1"
CHECKS = [
    "- `CMD`.",
    "- `CMD` must pass",
    "- Run `CMD`",
    "- [ ] Make sure that `CMD` exits 0.",
    "1. **`CMD`**",
    "- Check: `CMD`",
    "- `$ CMD`",
    "- {{CMD}}",
    "• `CMD`",
    "Run `CMD`.",
    "- The file: `CMD`",
    "- `CMD` (it is quick)",
    "### Unit\n\n- `CMD`",
    "**Unit**\n- `CMD`",
    "Run these:\n\n- `CMD`",
    "- Unit:\n  - `CMD`",
    "- Unit:\n  ```sh\n  CMD\n  ```",
    "```console\n$ CMD\n```",
    "<!--\n- `false`\n-->\n- `CMD`",
    "<details>\n\n- `CMD`\n\n</details>",
    "| What | Command |\n|---|---|\n| File | `CMD` |",
]
NO_CHECKS = [
    "- `CMD` must fail",
    "- `CMD` (should fail)",
    "- `CMD` prints hello",
    "- Don't run `CMD`",
    "- `CMD` and `true` pass",
    "- `CMD` && `true`",
    "- test `CMD`",
    "- ~~`CMD`~~",
    "- It looks right",
    "- **CMD**",
    "- ! grep -q old f1.",
    "- CMD must pass",
    "- `! grep -q “old” f1`",
    "- `grep –q new f1`",
    "> `CMD`",
    "```\n$ cat f1\nhello\n```",
    "```python\nassert False\n```",
]
LABELS = [
    "## NAME",
    "### NAME",
    "##NAME",
    "## ✅ NAME (required)",
    "## 2. NAME",
    "NAME\n---",
    "**NAME**",
    "**NAME:**",
    "NAME:",
    "h3. NAME",
]


def read(text):
    notices = []
    fields = read_card(text, "card.md", notices.append)
    return Spec.read({"onto": "main"} | fields, "card.md"), notices


def read_plan(text):
    notices = []
    return read_phases(text, "plan.md", notices.append), notices


@pytest.mark.parametrize("typed", CHECKS)
def test_a_command_is_found_among_the_words_around_it(typed):
    block = typed.replace("CMD", COMMAND)
    card, notices = read(f"# T\n\n## Checks\n\n{block}\n")
    assert (card.checks, notices) == ((COMMAND,), [])
    [phase], notices = read_plan(f"## Phase 1: T\n\n### Checks\n\n{block.replace('###', '####')}\n")
    assert (phase.checks, notices) == ((COMMAND,), [])


@pytest.mark.parametrize("typed", NO_CHECKS)
def test_what_is_not_plainly_a_command_is_never_run_and_is_named(typed):
    block = typed.replace("CMD", COMMAND)
    with pytest.raises(FactoryError, match=r"card\.md, line 5: "):
        read(f"# T\n\n## Checks\n\n{block}\n")
    [phase], [notice] = read_plan(f"## Phase 1: T\n\n### Checks\n\n{block}\n")
    assert not phase.checks
    assert notice.startswith("plan.md, line 5: ")


@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_section_is_found_under_any_label(label, gap):
    criteria = label.replace("NAME", "Acceptance Criteria")
    checks = label.replace("NAME", "Checks")
    if "---" in label:
        checks = f"\n{checks}"
    card, _ = read(gap.join(["# T", "Why.\n", criteria, "- It works", checks, "- `true`"]))
    assert (card.body, card.accept, card.checks) == ("Why.", ("It works",), ("true",))


def test_what_an_item_says_beyond_its_command_is_kept():
    card, _ = read("# T\n## Checks\n- `make a` - prints 3\n- `make b` passes twice\n")
    assert card.checks == ("make a", "make b")
    assert (card.accept, card.repeat) == (("`make a` - prints 3",), 2)


def test_a_fenced_block_in_an_item_stops_at_its_first_failure():
    card, _ = read("# T\n## Checks\n- ```sh\n  false\n  true\n  ```\n")
    assert card.checks == ("set -e\nfalse\ntrue",)


@pytest.mark.parametrize(
    "command", ["test `cat a` = b", "`which python3` -m pytest", "grep -q '“' a", "Rscript a.R"]
)
def test_a_real_command_stays_as_it_is(command):
    require_commands([command])
    card, _ = read(f"# T\n## Checks\n- {command}\n- `` {command} ``\n```\n{command}\n```\n")
    assert card.checks == (command,) * 3


def test_a_criterion_with_curly_quotes_is_not_adopted():
    assert adopt_check("`grep -qv “old” f1` succeeds") is None


def test_a_task_of_backlog_md_gives_its_title_and_criteria():
    card, notices = read(
        "---\nid: task-7\ntitle: >-\n  Fix: the\n  login\nlabels:\n- bug\npriority: high\n---\n\n"
        "## Description\n\nWhy.\n\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n"
        "- [ ] #1 It works\n- [x] #2 It is quick\n<!-- AC:END -->\n\n"
        "## Definition of Done\n- [ ] #41 is closed\n"
    )
    assert card.title == "Fix: the login"
    assert card.accept == ("It works", "It is quick", "#41 is closed")
    assert [notice[:35] for notice in notices] == ["card.md, line 8: 'priority: high' i"]


def test_a_github_issue_form_may_leave_a_field_empty():
    card, _ = read("# T\n### Acceptance criteria\n\n_No response_\n\n### Checks\n\n_No response_\n")
    assert (card.accept, card.checks) == ((), ())


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("## Test plan\n- [ ] `make test`", 3),
        ("Check: `true`", 2),
        ("## Checks\n## Unit\n- `ours`", 2),
        ("## Checks\n### Must fail\n- `make test`", 3),
        ("## Checks\n### Unit\n- make test", 4),
        ("## Acceptance\n### Out of scope\n- Windows", 3),
        ("## Options\n```\nrepeat: 3\n```", 3),
    ],
)
def test_what_stays_text_against_appearances_gets_a_notice(text, line):
    card, [notice] = read(f"# T\n{text}\n")
    assert (card.checks, card.accept) == ((), ())
    assert notice.startswith(f"card.md, line {line}: ")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("```\nlog\n## Checks\n- `true`", "line 2: .*Close the fence"),
        ("## Checks\n`true`\n---", "line 3: .*the rule under it"),
        ("## Options\n- after: 1\n- after: 2", "line 4: .*a second time"),
    ],
)
def test_what_would_be_lost_refuses_the_card(text, message):
    with pytest.raises(FactoryError, match=message):
        read(f"# T\n{text}\n")


def test_an_edit_changes_only_what_was_edited():
    spec = Spec(
        title="T",
        body="Why.\n\n<!-- open\n\n## Checks\n\n- `old`\n\n**Acceptance**\n\n- prose",
        checks=["`true`.", "echo -->", "$ grep “a” b"],
        onto="main",
    )
    text = render_card(spec)
    assert read_edit(text, "it", spec) == {}
    assert read_edit(text.replace("Why", "How"), "it", spec) == {
        "body": f"\n{spec.body}\n\n\n\n".replace("Why", "How")
    }
    added = read_edit(text.replace("## Options", "- Run `new`.\n## Options"), "it", spec)
    assert added == {"checks": [*spec.checks, "new"]}
    assert set(read_edit(text.replace("## Checks\n\n- `old`", ""), "it", spec)) == {"body"}


def test_a_final_phase_is_a_card_and_other_sections_are_named():
    phases, notices = read_plan(
        "## Phase 1: A\n\n- [ ] One\n\n**Phase 3: B**\n\n"
        "## Final Phase: Polish\n\n- [ ] Two\n\nCheck: `true`.\n\n## Cleanup\n\n- [ ] Three\n"
    )
    last = phases[-1]
    assert (last.number, last.title, last.after) == (2, "Polish", (1,))
    assert (last.accept, last.checks) == (("Two",), ("true",))
    assert "line 5: '**Phase 3: B**' stays in the text of Phase 1" in notices[0]
    assert "line 13: '## Cleanup' is no phase" in notices[1]
    assert "with its 1 task" in notices[1]


def test_a_sentence_may_introduce_the_criteria_of_a_phase():
    [phase], _ = read_plan("## Phase 1: A\n### Acceptance\nAll of these hold:\n- One\n")
    assert (phase.accept, phase.body) == (("One",), "All of these hold:")


def test_a_task_may_be_typed_with_no_break_spaces():
    [phase], _ = read_plan("## Phase 1: A\n- [ ] One\n1. [x] Two\n".replace(" ", "\xa0"))
    assert phase.accept == ("One", "Two")


PROSE = ["Some CMD.", "- CMD\n  - CMD", "- [ ] CMD", "### CMD", "## CMD", "**CMD**", "<!-- CMD -->"]
PROSE += ["> CMD", "    CMD", "| a |\n|-|\n| CMD |", "---", "### Notes on CMD"]


def random_document(seed, start):
    """Return a text in which each CMD has become a word of its own, such as w12w."""
    chance = random.Random(seed)
    names = ["Checks", "Acceptance"]
    labels = [label.replace("NAME", name) for label in LABELS for name in names]
    kinds = chance.choices([labels, CHECKS, PROSE, NO_CHECKS], [5, 6, 4, 1], k=7)
    text = start + "".join(chance.choice(kind) + chance.choice(["\n", "\n\n"]) for kind in kinds)
    return re.sub("CMD", lambda found: f"ours -x w{found.start()}w", text)


def assert_accounted_for(text, kept, checks):
    assert set(re.findall(r"w\d+w", text)) <= set(re.findall(r"w\d+w", kept)), text
    assert not any("`" in check and "\n" not in check for check in checks), text


def test_every_block_of_a_card_is_accounted_for():
    refusals = []
    for seed in range(300):
        text = random_document(seed, "# T\n\n")
        try:
            card, _ = read(text)
        except FactoryError as error:
            refusals.append(str(error))
            continue
        assert_accounted_for(text, repr(card), card.checks)
        assert read_edit(render_card(card), "it", card) == {}, text
    assert len(refusals) < 150
    assert all(re.match(r"card\.md, line \d+: '", refusal) for refusal in refusals)


def test_every_block_of_a_phase_document_is_accounted_for():
    for seed in range(300):
        text = random_document(seed, "## Phase 1: T\n\n")
        [phase], notices = read_plan(text)
        named = [int(re.search(r"line (\d+)", n)[1]) for n in notices if "is no phase" in n]
        lines = text.split("\n")
        end = named[0] - 1 if named else len(lines)
        kept = repr(phase) + introduction(text, phase)
        assert_accounted_for("\n".join(lines[:end]), kept, phase.checks)
