import json
from types import SimpleNamespace

import pytest

from tests.kit.documents import (
    CONTEXT,
    DESCRIPTION,
    FIRST_PHASE,
    PRINCIPLES,
    SCHEMA,
    STORIES,
    asking,
    prompt,
    reply,
    sent,
    steps,
)

BLOCK = "<!-- BEGIN:tool -->\nTheirs.\n<!-- END:tool -->"
# It lists its checkout, and sends the document that its prompt asks for.
SCRIBE = """find . -name .git -prune -o -type f -print | sort >"$CONTROL/checkout"
grep -m1 -o '=== FILE: .* ===' "$PROMPT"; cat "$CONTROL/text"; echo '=== END ==='
if grep -q 'code in docs/agents/api' "$PROMPT"
then printf '**Sources:**\\n\\n- src/*.py\\n- src/a.py'
else echo '    SOURCES: `README.md`.'; fi"""


def states(project):
    return [x["state"] for x in json.loads(project.ok("spec", "--status", "--json"))["documents"]]


@pytest.fixture(scope="module")
def idea(new_bare):
    """A folder on its way from an idea to a landed card. The fixtures below are its stages."""
    return new_bare()


@pytest.fixture(scope="module")
def described(idea):
    idea.write({".spec/init/design/home.svg": "<svg/>", "README.md": "Soon."})
    refused = idea.run("spec")
    idea.add_profile("scripted", command="sh", args=[str(idea.control / "agent.sh")])
    idea.configure(agent="scripted", sandbox="off", consult="never")
    reply(idea, interview=asking("For whom?"), stories=sent("STORIES.md", STORIES))
    reply(idea, schema=sent("schema.dbml", SCHEMA), phases=sent("PHASES.md", FIRST_PHASE))
    reply(idea, describe=sent("DESCRIPTION.md", DESCRIPTION))
    idea.script(describe='cat .spec/init/design/home.svg && cat "$CONTROL/describe.reply"')
    asked = idea.run("spec", "a", "notes", "app")
    idea.ok("spec", "--yes")
    return SimpleNamespace(refused=refused, asked=asked, steps=steps(idea), states=states(idea))


def test_a_spec_needs_an_idea(described):
    assert "nothing to start from" in described.refused.stderr


def test_an_interview_leads_to_the_description_alone(described):
    assert "For whom?" in described.asked.stdout
    assert described.steps == ["interview", "describe"]
    assert described.states == ["present", "absent", "absent", "absent"]


@pytest.fixture(scope="module")
def edited(idea, described):
    idea.ok("spec", "--yes")
    idea.ok("spec", "--yes")
    description = idea.root / ".spec/init/DESCRIPTION.md"
    description.write_bytes(description.read_bytes().replace(b"\n", b"\r\n"))
    after_line_ends = states(idea)
    description.write_text(description.read_text().replace("About Users", "Teams"))
    return SimpleNamespace(after_line_ends=after_line_ends, after_words=states(idea))


def test_new_words_make_later_documents_stale_and_new_line_ends_do_not(edited):
    assert edited.after_line_ends == ["present", "present", "present", "absent"]
    assert edited.after_words == ["present", "stale", "stale", "absent"]


@pytest.fixture(scope="module")
def approved(idea, edited):
    idea.ok("spec", "--approve")
    reply(idea, interview=asking())
    written = idea.run("spec")
    refused = idea.run("run")
    output = idea.ok("spec", "--approve")
    return SimpleNamespace(
        written=written, refused=refused, output=output, refs=idea.git("for-each-ref")
    )


def test_phases_wait_for_approval_and_nothing_is_committed(approved):
    assert approved.written.returncode == 1
    assert "PHASES.md is not approved" in approved.refused.stderr
    assert "Next: factory run" in approved.output
    assert not approved.refs


@pytest.fixture(scope="module")
def landed(idea, approved):
    imported = idea.ok("import")
    idea.script(work="touch one.txt")
    done = idea.run("run")
    return SimpleNamespace(
        imported=imported, done=done, card=idea.card(), files=idea.git("ls-files")
    )


def test_an_empty_folder_goes_step_by_step_to_a_landed_card(landed):
    done = landed.done
    assert "added as card 1" in landed.imported
    assert (done.returncode, "STORIES.md is stale" in done.stderr) == (0, True), done.stderr
    assert (landed.card["evidence"], landed.files) == ("proven", "one.txt")


def test_a_stale_document_gets_an_interview_on_what_changed(idea, landed):
    steps(idea)
    reply(idea, interview=asking("For whom?", "How large is a team?"))
    again = json.loads(idea.run("spec", "--json").stdout)["waiting"]
    assert (again["questions"], steps(idea)) == (["How large is a team?"], ["interview"])
    assert "> -About Users.\n> +Teams." in prompt(idea, "interview")


def test_a_folder_with_files_is_not_made_a_repository(bare):
    bare.write({"taxes.txt": "Mine."})
    assert "not in a git repository" in bare.run("spec", "an app").stderr
    assert [path.name for path in bare.root.iterdir()] == ["taxes.txt"]


def test_approved_principles_reach_actor_critic_and_grader(project):
    reply(project, principles=sent("PRINCIPLES.md", PRINCIPLES))
    assert project.run("principles", "tabs, no prints").returncode == 1
    assert not (project.home / "principles.md").exists()
    project.ok("principles", "--approve")
    (project.home / "principles.md").write_text(PRINCIPLES + "- B2: Added by hand.\n")
    project.ok("principles")
    reply(project, principles=sent("PRINCIPLES.md", PRINCIPLES + "- B2: A TODO.\n"))
    assert "has hand-written text" in project.run("principles", "no TODOs", "--yes").stderr
    project.configure(consult="always")
    project.script(work="touch a")
    project.task("A", "--check", "test -f a")
    project.ok("start", "--drain")
    for step in ("work", "consult", "grade"):
        assert "- B1: A print left in.\n- B2: Added by hand." in project.prompt(step)


def outcomes(project, *args):
    return {x["path"]: x["outcome"] for x in json.loads(project.ok("context", *args, "--json"))}


@pytest.fixture(scope="module")
def documented(new_bare):
    """A project whose context files follow its code. The fixtures below are its stages."""
    files = {
        "README.md": "A.",
        "src/a.py": "",
        ".env": "K=1",
        ".spec/x.md": "",
        "src/.env.prod": "",
    }
    project = new_bare().create(files | {"AGENTS.md": BLOCK, "CLAUDE.md": "Never use tabs."})
    project.write({"src/new.py": "", ".env.local": "K=2"})
    project.script(context=SCRIBE)
    (project.home / "serfs/scribe/prompt.md").write_text("MY SCRIBE")
    (project.control / "text").write_text(CONTEXT)
    return project


@pytest.fixture(scope="module")
def written(documented):
    return SimpleNamespace(
        outcomes=outcomes(documented, "agents", "api", "stack.md"),
        prompt=prompt(documented, "context"),
        checkout=(documented.control / "checkout").read_text().split(),
        agents_file=(documented.root / "AGENTS.md").read_text(),
        claude_file=(documented.root / "CLAUDE.md").read_text(),
    )


def test_context_keeps_what_is_not_its_own(written):
    assert list(written.outcomes.values()) == ["written", "written", "written", "hand-written"]
    assert written.agents_file.endswith(f"As built.\n\n{BLOCK}\n")
    assert written.claude_file == "Never use tabs."


def test_the_scribe_has_the_users_prompt_and_sees_no_secret(written):
    assert written.prompt.startswith("MY SCRIBE")
    assert written.checkout == ["./README.md", "./src/a.py", "./src/new.py"]


@pytest.fixture(scope="module")
def repeated(documented, written):
    documented.commit({})
    steps(documented)
    outcomes(documented, "agents", "api", "stack")
    return SimpleNamespace(steps=steps(documented), status=documented.git("status", "--short"))


def test_context_that_is_current_costs_no_turn(repeated):
    assert (repeated.steps, repeated.status) == ([], "")


@pytest.fixture(scope="module")
def confirmed(documented, repeated):
    documented.write({"src/more.py": ""})
    reply(documented, context="    UNCHANGED\nSOURCES: src/")
    first = outcomes(documented, "api", "stack")
    second = outcomes(documented, "api")
    return SimpleNamespace(first=first, second=second, steps=steps(documented))


def test_context_is_confirmed_once_when_its_sources_change(confirmed):
    assert list(confirmed.first.values()) == ["current", "confirmed"]
    assert (set(confirmed.second.values()), confirmed.steps) == ({"current"}, ["context"])


@pytest.fixture(scope="module")
def adopted(documented, confirmed):
    documented.script(context=SCRIBE)
    api = documented.root / "docs/agents/api.md"
    api.write_text(api.read_text() + "\nMy own line.\n")
    documented.write({"src/more.py": "changed"})
    after_edit = outcomes(documented, "api")
    after_adoption = outcomes(documented, "agents", "--adopt")
    old = documented.events("document.written", path="CLAUDE.md")[0]["replaced"]
    return SimpleNamespace(
        after_edit=after_edit,
        after_adoption=after_adoption,
        prompt=prompt(documented, "context"),
        claude_file=(documented.root / "CLAUDE.md").read_text(),
        replaced=(documented.home / "blobs" / old[:2] / old[2:]).read_text(),
    )


def test_context_that_was_edited_by_hand_is_left_alone(adopted):
    assert adopted.after_edit == {"docs/agents/api.md": "hand-written"}


def test_an_adopted_file_is_rewritten_and_its_text_is_kept(adopted):
    assert adopted.after_adoption["CLAUDE.md"] == "written"
    assert "> Never use tabs." in adopted.prompt
    assert "@AGENTS.md" in adopted.claude_file
    assert adopted.replaced == "Never use tabs."


def test_context_is_not_written_through_a_link(documented, adopted):
    (documented.root / "docs/agents/overview.md").symlink_to("../../README.md")
    assert set(outcomes(documented, "overview", "--adopt").values()) == {"link"}


def test_a_secret_file_is_no_source_of_context(documented, adopted):
    reply(documented, context=sent("conventions.md", CONTEXT) + "SOURCES: .env")
    assert "no file or folder .env" in documented.run("context", "conventions").stderr
