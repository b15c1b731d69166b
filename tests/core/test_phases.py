import pytest

from bandit_py.core.errors import FactoryError
from bandit_py.core.phases.document import introduction, read_phases

DOCUMENT = """\
# Notes

<!-- inputs: 1 -->
A place for notes.

## Phase 1: Store them

**Goal:** keep notes. · **Depends on:** none · **Covers:** 2 stories
---

### Phase 1.1: The table

- [ ] **Task:** Make the table
  with two columns
  - **Acceptance criteria:**
    - `rm -rf build` passes
    - [ ] a detail
  - Check: `test -f table.sql`

```md
## Phase 7: An example
Check: `false`
```

## Phase 1.2: The index

- [x] Index it

Check: that it is quick

## Risks

- [ ] No task of any phase

## PHASE 2 — Show them

### Acceptance criteria

- A note is shown
- `pytest` passes

**Checks:**
- `pytest -k show`
- It looks right

<!--
## Phase 8: Dropped
-->

## **Phase 3: Search**

- **Depends on:** Phase 1.2 (not Phase 2, nor 4)

## Phase 4: Ship

Depends on: Phases 1-2 and Phase 3

### Checks

```sh
make
make test
```

## Phase order

### Phase 4: last
"""


def test_a_phase_has_its_title_line_criteria_and_check():
    one = read_phases(DOCUMENT, "it")[0]
    assert (one.title, one.line, one.after) == ("Store them", 6, ())
    assert one.accept == ("Make the table with two columns", "Index it")
    assert one.checks == ("test -f table.sql",)


def test_an_example_heading_and_a_check_in_prose_stay_in_the_body():
    one = read_phases(DOCUMENT, "it")[0]
    assert "## Phase 7: An example" in one.body
    assert one.body.endswith("Check: that it is quick")


def test_criteria_and_checks_are_taken_out_of_the_body():
    two = read_phases(DOCUMENT, "it")[1]
    assert (two.title, two.after, two.checks) == ("Show them", (1,), ("pytest -k show",))
    assert two.accept == ("A note is shown", "`pytest` passes", "It looks right")
    assert "pytest" not in two.body


def test_later_phases_have_their_prerequisites_and_a_check_of_several_lines():
    _, _, three, four = read_phases(DOCUMENT, "it")
    assert (three.title, three.after) == ("Search", (1,))
    assert (four.after, four.checks) == ((1, 2, 3), ("set -e\nmake\nmake test",))


def test_the_introduction_is_what_comes_before_the_first_phase():
    one = read_phases(DOCUMENT, "it")[0]
    assert introduction(DOCUMENT, one) == "A place for notes."


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_line_endings_and_a_bom_change_nothing(ending):
    text = DOCUMENT[DOCUMENT.index("## Phase 1") :]
    assert read_phases("\ufeff" + text.replace("\n", ending), "it") == read_phases(text, "it")


@pytest.mark.parametrize(
    ("third_line", "cause"),
    [
        ("## Phase two: Next", "is not a phase heading"),
        ("## Phase 2 Next", "is not a phase heading"),
        ("## Phase 2:", "is not a phase heading"),
        ("## Phase: Next", "is not a phase heading"),
        ("## Phase N: Next", "is not a phase heading"),
        ("## Phase -2: Next", "is not a phase heading"),
        ("##Phase 2: Next", "is not read as a heading"),
        ("### Phase 2: Next", "is not a `##` heading"),
        ("# Phase 2: Next", "is not a `##` heading"),
        ("## Phase 2.1: Next", "is outside Phase 2"),
        ("## Phase 01: Again", "repeats the number of line 1"),
        ("```\n## Phase 2: Next", "Close the fence"),
        ("Depends on: Phase 1", "does not come before it"),
        ("Depends on: 9", "Phase 9"),
    ],
)
def test_a_fault_refuses_the_file_with_its_line(third_line, cause):
    with pytest.raises(FactoryError, match=f"it, line 3: .*{cause}"):
        read_phases(f"## Phase 1: First\n\n{third_line}\n", "it")


@pytest.mark.parametrize("text", ["", "# A title\n\n```\n## Phase 1: Quoted\n```\n"])
def test_a_file_needs_a_phase(text):
    with pytest.raises(FactoryError, match="has no phase"):
        read_phases(text, "it")


def test_any_block_of_code_under_checks_is_one_that_fails_with_any_line():
    text = "## Phase 1: A\n\n### Checks\n\n`one`\n\n    two\n\n```sh\nfalse\ntrue\n```\n"
    [phase] = read_phases(text, "it")
    assert (phase.checks, phase.body) == (("one", "two", "set -e\nfalse\ntrue"), "")


def test_a_deep_list_hides_nothing_below_it():
    def checks(depth):
        nested = "".join(f"{'  ' * level}- a\n" for level in range(depth))
        return read_phases(f"## Phase 1: A\n{nested}\nCheck: `true`", "P.md")[0].checks

    assert checks(30) == ("true",)
    with pytest.raises(FactoryError, match="'- a' is nested over 30 deep"):
        checks(31)
