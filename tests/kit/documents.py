"""Valid documents, and a scripted agent that replies with them."""

import json

SPEC = """# Greet

Tier: light
Surfaces: none

## Before

Nothing greets.

## After

Three files greet.

## Requirements

- R1: The project shall hold `one.txt`.
- R2: When `one.txt` exists, the project shall hold `two.txt`.
- R3: Where greetings are on, while two exist, the project shall hold `three.txt`.

## Fixed

The names.

## Implementer's choice

The words.

## Files

- one.txt
- two.txt
- three.txt

## Acceptance criteria

- A1 (R1): one.txt exists.
- A2 (R2, R3): The others exist.

## Assumptions

None.
"""
PLAN = "# Plan\n\n## Approach\n\nFiles.\n\n## Cards\n\n1. R1\n2. R2\n3. R3\n\n## Risks\n\nFew.\n"
DESCRIPTION = "# Notes\n" + "".join(
    f"\n## {title}\n\nAbout {title}.\n"
    for title in ("Purpose", "Users", "Scope", "Out of scope", "Stack", "Assumptions")
)
STORIES = """## Stories

- US1: As a writer, I want to keep a note, so that I can read it later.

## Acceptance criteria

- A1 (US1): A saved note is listed.
"""
SCHEMA = "Table notes {\n  id integer [pk]\n  text varchar [not null]\n}\n"
PRINCIPLES = "## Standards\n\n- Use tabs.\n\n## Blocking issues\n\n- B1: A print left in.\n"
CONTEXT = "# Notes\n" + "".join(
    f"\n## {title}\n\nAs built.\n"
    for title in (
        *("Purpose", "Main flow", "Parts", "How they connect", "Runtime", "Tools", "Patterns"),
        *("Enforcement", "Rules", "Surface", "Entities", "Storage", "Services", "Libraries"),
        *("Commands", "Further reading"),
    )
)
CHANGE = '```json\n{"route": "change", "name": "Greet"}\n```'


def phase(number, name, cites):
    return f"""## Phase {number}: Write {name}.txt

Depends on: {f"Phase {number - 1}" if number > 1 else "none"}

Risks: none.

### Acceptance criteria

- {name}.txt exists ({cites}).
- `make -f missing` passes

### Checks

- `test -f {name}.txt`

"""


NAMES = ("one", "two", "three")
PHASES = "# Greet\n\n" + "".join(phase(n, name, f"R{n}") for n, name in enumerate(NAMES, 1))
FIRST_PHASE = "# Notes\n\n" + phase(1, "one", "US1")


def sent(path, text):
    return f"Here it is.\n\n=== FILE: {path} ===\n{text}\n=== END ===\n"


def asking(*questions):
    asked = [
        {"question": text, "why": "It matters.", "assumption": "English."} for text in questions
    ]
    return f"```json\n{json.dumps({'questions': asked})}\n```"


def reply(project, **replies):
    for step, text in replies.items():
        (project.control / f"{step}.reply").write_text(text)
        project.script(**{step: f'cat "$CONTROL/{step}.reply"'})


def steps(project):
    """The steps outside cards since the last call."""
    seen = [turn.split()[0] for turn in project.turns() if turn.startswith(" ")]
    (project.control / "turns").write_text("")
    return seen


def prompt(project, step):
    return project.prompt(step, card="")
