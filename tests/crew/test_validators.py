import re

import pytest

from bandit_py.actions.planning.ask_review import Route
from bandit_py.core.errors import FactoryError
from bandit_py.crew.pipelines.blocks import split_blocks
from bandit_py.crew.pipelines.draft import DraftDocument
from bandit_py.crew.pipelines.pipeline import load_pipeline
from bandit_py.crew.pipelines.questions import (
    Question,
    QuestionRound,
    read_questions,
    render_questions,
)
from bandit_py.crew.pipelines.reply_files import read_files
from bandit_py.crew.pipelines.source_hashes import split_stamp, with_stamp
from bandit_py.crew.pipelines.validators import validate
from bandit_py.crew.structured_replies import read_form
from tests.kit.documents import PHASES, PLAN, SCHEMA, SPEC, STORIES, asking, sent

TEXTS = {"spec": SPEC, "plan": PLAN, "phases": PHASES, "stories": STORIES, "schema": SCHEMA}
R1 = "The project shall hold `one.txt`."
STANDARD = SPEC.replace("light", "standard") + "\n## Edge cases\n\nFew.\n\n## Out of scope\n\nMore."
OPENAPI = "openapi: 3.1.0\ninfo: {title: T, version: '1'}\npaths:\n  /a: {get: {}}"
ASYNCAPI = "asyncapi: 3.0.0\ninfo: {title: T, version: '1'}\nchannels:\n  a: {address: a}"
PROTO = 'syntax = "proto3";\nmessage M { string a = 1; }\nservice S { rpc Get (M) returns (M); }'


def problems(place, text, companions=None, max_criteria=4):
    pipeline, name = place.split("/")
    document = load_pipeline(pipeline).document(name)
    files = {document.path: text} | (companions or {})
    try:
        validate(DraftDocument(document, files, {"SPEC.md": SPEC}, max_criteria))
    except FactoryError as error:
        return str(error)
    return ""


@pytest.mark.parametrize(
    ("place", "text"),
    [
        ("feature/spec", SPEC),
        ("feature/spec", SPEC.replace("- R1:", "* [ ] **R1:**").replace("## Fixed", "## 4. FIXED")),
        ("feature/spec", SPEC.replace("Tier: light", "**Tier:** Light (3 requirements)")),
        (
            "feature/spec",
            SPEC.replace(R1, 'If a, b or c is\n  missing, it shall say "shall do, etc."'),
        ),
        ("feature/spec", SPEC.replace(R1, "When asked, the API, and the page too, shall go.")),
        ("feature/plan", PLAN),
        ("feature/phases", PHASES),
        ("feature/phases", PHASES.replace("### Checks\n\n- `test -f one.txt`", "No check: prose.")),
        ("init/stories", STORIES),
        ("init/schema", SCHEMA),
        ("init/schema", "Project p {\n  Note: 'Nothing is stored.'\n}"),
    ],
    ids=lambda value: value[:14],
)
def test_sound_documents_pass(place, text):
    assert problems(place, text) == ""


@pytest.mark.parametrize(
    ("place", "old", "new"),
    [
        ("feature/spec", "Implementer's choice", "🛠 Implementer\u2019s Choices"),
        ("feature/spec", "## Files", "## Files (3)"),
        ("feature/spec", "## ", "### "),
        ("feature/spec", "The names.", "The names.\n---"),
        ("feature/spec", "Nothing greets.", "### Files\n\nNone of them."),
        ("feature/spec", "- R1: ", "- **R1** — "),
        ("feature/spec", "- R2: ", "- `R-02`. "),
        ("feature/spec", "- R", "R"),
        ("feature/spec", "- A2 (R2, R3):", "- AC2 [R1\u2013R3]:"),
        ("feature/spec", "- A1 (R1): one.txt exists.", "1. one.txt exists (R1)."),
        ("feature/spec", "Surfaces: none", "**Surface**: None, as no HTTP route changes"),
        ("feature/spec", "light\nSurfaces", "`light` | Surfaces"),
        ("feature/plan", "R1\n2. R2\n3. R3", "R1 to R3"),
        ("feature/phases", "Risks: none.", "Write it. **Risk:** none."),
        (
            "init/stories",
            "US1: As a writer, I want to keep a note, so that",
            "US-1 - As an admin I can ban, so",
        ),
    ],
)
def test_a_form_that_means_the_same_passes(place, old, new):
    assert old in (text := TEXTS[place.split("/")[1]])
    assert problems(place, text.replace(old, new)) == ""


def test_a_spec_may_be_deeper_than_its_counts_ask():
    assert problems("feature/spec", STANDARD) == ""


def test_a_phase_may_cite_in_its_title():
    text = PHASES.replace(" (R3)", "").replace("Write three.txt", "Write three.txt (R3)")
    assert problems("feature/phases", text) == ""


@pytest.mark.parametrize(
    "answer",
    [
        'It is a change.\n\n    {"Route": "Change", "name": "a {b}", "reason": "plain"}\nDone.',
        '```json\r\n{"route": "change", "name": "a {b}"}\r\n```\r\nAs in:\r\n```\r\nls\r\n```',
        'It changes {x}, so: {"route": "change", "name": "a {b}", "range": null}',
    ],
)
def test_a_json_answer_is_found_amid_prose(answer):
    assert read_form(Route, answer) == Route(route="change", name="a {b}")


def test_only_the_first_questions_are_put():
    asked = read_form(QuestionRound, asking(*"abcdefg")).new_since([Question(question="a")])
    assert [each.question for each in asked] == list("bcdef")


@pytest.mark.parametrize(
    ("place", "old", "new", "cause"),
    [
        ("feature/spec", R1, "The project holds it.", "R1 must say 'shall' exactly once"),
        ("feature/spec", R1, "It shall go and shall stop.", "exactly once"),
        ("feature/spec", R1, "When asked, shall go.", "needs a subject"),
        ("feature/spec", R1, "When asked, where on, it shall go.", "out of order"),
        ("feature/spec", R1, "When asked it shall go.", "ended by a comma"),
        ("feature/spec", R1, "It shall fail gracefully.", "says 'gracefully'"),
        ("feature/spec", "- R2:", "- R1:", "uses a number twice"),
        ("feature/spec", "- R2:", "-\n- R2:", "each item starts as"),
        ("feature/spec", "(R2, R3)", "(R2)", "No acceptance criterion covers R3"),
        ("feature/spec", "(R1)", "(R1, R9)", "requirements that exist"),
        ("feature/spec", "## Fixed", "```\n## Fixed\n```", "`## Fixed` is missing"),
        ("feature/spec", "The names.", "", "`## Fixed` is missing or empty"),
        ("feature/spec", "- one.txt", "- a\n- b\n- c", "(requirements: 3, files: 5, contracts: 0)"),
        ("feature/spec", "- one.txt", "- a\n- b\n- c", "`## Edge cases` is missing"),
        ("feature/spec", "- one.txt", "- a\n" * 14, "`Tier: complete`"),
        ("feature/spec", "Surfaces: none", "Surfaces: http", "openapi.yaml must come with it"),
        ("feature/spec", "Surfaces: none", "", "needs a line `Surfaces: none`"),
        ("feature/plan", "R2", "R22", "Nothing covers R2 of SPEC.md"),
        ("feature/phases", "Phase 2:", "Phase 1:", "repeats the number of line 3"),
        ("feature/phases", "- one.txt", "- a\n- b\n- c\n- one.txt", "5 criteria, over the 4"),
        ("feature/phases", "- `test -f two.txt`", "", "Phase 2 needs a check"),
        ("feature/phases", "Risks: none.", "", "Phase 1 needs a line `Risks"),
        ("feature/phases", "(R3)", "", "Nothing covers R3"),
        ("init/stories", ", so that I can read it later", "", "US1 must read"),
        ("init/stories", "(US1)", "(US2)", "No acceptance criterion covers US1"),
        ("init/schema", "}", "", "not valid DBML"),
        ("init/schema", "[not null]", "[ref: > users.id]", "not valid DBML"),
        ("init/schema", " [pk]", "", "notes has no primary key"),
    ],
)
def test_a_fault_is_named(place, old, new, cause):
    assert cause in problems(place, TEXTS[place.split("/")[1]].replace(old, new))


@pytest.mark.parametrize(
    ("surface", "path", "text", "broken", "cause"),
    [
        ("http", "openapi.yaml", OPENAPI, OPENAPI + "\n\t- [", "not valid YAML"),
        ("events", "asyncapi.yaml", ASYNCAPI, OPENAPI, "lacks `channels`"),
        ("grpc", "service.proto", PROTO, PROTO.replace("= 1;", "="), "not valid protobuf: line 2"),
    ],
    ids=["openapi", "asyncapi", "proto"],
)
def test_a_contract_is_parsed(surface, path, text, broken, cause):
    spec = STANDARD.replace("Surfaces: none", f"Surfaces: {surface}")
    assert problems("feature/spec", spec, {path: text}) == ""
    assert cause in problems("feature/spec", spec, {path: broken})


def test_a_mention_in_the_introduction_covers_nothing():
    assert "Nothing covers R3" in problems("feature/phases", "R3\n\n" + PHASES.replace("R3", ""))


def test_files_are_read_from_a_reply():
    text = "# A\n\n```sh\nls\n```"
    answer = sent("./docs/a.MD", text) + "**=== FILE: b.yaml ===**\n```yaml\nb: 1\n```\n=== END ==="
    found = read_files(answer.replace("\n", "\r\n"), ["docs/a.md", "b.yaml"])
    assert found == {"docs/a.md": text, "b.yaml": "b: 1"}
    wrapped = f"```\n=== FILE: a.md ===\n```Markdown\n{text}\n```\n=== END FILE ===\n```"
    assert read_files(wrapped, ["a.md"]) == {"a.md": text}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("Done!", "no line `=== FILE: a.md ===`"),
        ("=== FILE: a.md ===\nHalf of", "cut off"),
        (sent("a.md", " "), "is empty"),
        (sent("a.md", "A\n[... 1,234 bytes left out ...]\nZ"), "1,234 bytes too long"),
        (sent("a.md", "A") + sent("../src/app.py", "code"), "may not write ../src/app.py"),
    ],
)
def test_a_reply_without_its_file_is_refused(answer, cause):
    with pytest.raises(FactoryError, match=re.escape(cause)):
        read_files(answer, ["a.md"])


@pytest.mark.parametrize("path", ["a.md", "a.dbml"])
def test_a_stamp_survives_an_editor(path):
    stamp = {"design/a --> é.png": "0123456789ab"}
    saved = "\ufeff" + with_stamp("One\ntwo", stamp, path).replace("\n", "\r\n")
    assert split_stamp(saved) == ("One\ntwo", stamp)
    assert saved.count("-->") == path.endswith(".md")


def test_answers_are_read_as_people_write_them():
    asked = read_form(QuestionRound, asking("One?", "Two?", "Three?")).new_since(
        [Question(question="three?")]
    )
    text = render_questions("a.md", asked).replace("Answer: ", "**ANSWER:**\nA\n\n## B", 1) + "Ok."
    assert [each.settled for each in read_questions(text, "q.md")] == ["A\n\n## B", "English."]
    awkward = [Question(question="Q", answer="x\nAnswer: y\n## Question 2: z")]
    assert len(read_questions(render_questions("a.md", awkward), "q.md")) == 1
    with pytest.raises(FactoryError, match=r"q\.md: 'Why:' stands under no question"):
        read_questions(text.replace("## Question 2:", ""), "q.md")
    answered = read_form(QuestionRound, asking("One?").replace('"why"', '"answer": "ok", "why"'))
    assert answered.new_since([])[0].answer == ""


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("<laravel-boost-guidelines>", "</laravel-boost-guidelines>"),
        ("<!-- BEGIN:nextjs-agent-rules -->", "<!-- END:nextjs-agent-rules -->"),
        ("<!-- nx configuration start-->", "<!-- nx configuration end-->"),
        ("<!-- OPENSPEC:START -->", "<!-- OPENSPEC:END -->"),
        ("<!-- BEGIN BEADS INTEGRATION v:1 -->", "<!-- END BEADS INTEGRATION -->"),
    ],
)
def test_tagged_blocks_are_found_outside_fences(start, end):
    block = f"{start}\n\n# Theirs\n<!-- the end of a part -->\n{end}"
    own = f"<details>\nMine\n</details>\n```\n{block}\n```"
    assert split_blocks(f"{own}\n{block}") == (own, [block])


def test_marks_that_never_close_are_text():
    text = "<br>\n<!-- start of it -->\n" * 8_000 + "End."
    assert split_blocks(f"{text}\n<x>A</x>") == (text, ["<x>A</x>"])
