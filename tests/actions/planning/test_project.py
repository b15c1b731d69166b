import json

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


def test_an_empty_folder_goes_step_by_step_to_a_landed_card(bare):
    bare.write({".spec/init/design/home.svg": "<svg/>", "README.md": "Soon."})
    assert "nothing to start from" in bare.run("spec").stderr
    bare.add_profile("scripted", command="sh", args=[str(bare.control / "agent.sh")])
    bare.configure(agent="scripted", sandbox="off", consult="never")
    reply(bare, interview=asking("For whom?"), stories=sent("STORIES.md", STORIES))
    reply(bare, schema=sent("schema.dbml", SCHEMA), phases=sent("PHASES.md", FIRST_PHASE))
    reply(bare, describe=sent("DESCRIPTION.md", DESCRIPTION))
    bare.script(describe='cat .spec/init/design/home.svg && cat "$CONTROL/describe.reply"')

    assert "For whom?" in bare.run("spec", "a", "notes", "app").stdout
    bare.ok("spec", "--yes")
    assert steps(bare) == ["interview", "describe"]
    assert states(bare) == ["present", "absent", "absent", "absent"]
    bare.ok("spec", "--yes")
    bare.ok("spec", "--yes")

    described = bare.root / ".spec/init/DESCRIPTION.md"
    described.write_bytes(described.read_bytes().replace(b"\n", b"\r\n"))
    assert states(bare) == ["present", "present", "present", "absent"]
    described.write_text(described.read_text().replace("About Users", "Teams"))
    assert states(bare) == ["present", "stale", "stale", "absent"]
    bare.ok("spec", "--approve")
    reply(bare, interview=asking())
    assert bare.run("spec").returncode == 1
    assert "PHASES.md is not approved" in bare.run("run").stderr
    assert "Next: factory run" in bare.ok("spec", "--approve")
    assert not bare.git("for-each-ref")

    assert "added as card 1" in bare.ok("import")
    bare.script(work="touch one.txt")
    done = bare.run("run")
    assert (done.returncode, "STORIES.md is stale" in done.stderr) == (0, True), done.stderr
    assert (bare.card()["evidence"], bare.git("ls-files")) == ("proven", "one.txt")

    steps(bare)
    reply(bare, interview=asking("For whom?", "How large is a team?"))
    again = json.loads(bare.run("spec", "--json").stdout)["waiting"]
    assert (again["questions"], steps(bare)) == (["How large is a team?"], ["interview"])
    assert "> -About Users.\n> +Teams." in prompt(bare, "interview")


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


def test_context_follows_the_code_and_keeps_what_is_not_its_own(bare):
    files = {
        "README.md": "A.",
        "src/a.py": "",
        ".env": "K=1",
        ".spec/x.md": "",
        "src/.env.prod": "",
    }
    project = bare.create(files | {"AGENTS.md": BLOCK, "CLAUDE.md": "Never use tabs."})
    project.write({"src/new.py": "", ".env.local": "K=2"})
    project.script(context=SCRIBE)
    (project.home / "serfs/scribe/prompt.md").write_text("MY SCRIBE")
    (project.control / "text").write_text(CONTEXT)

    def outcomes(*args):
        return {x["path"]: x["outcome"] for x in json.loads(project.ok("context", *args, "--json"))}

    first = outcomes("agents", "api", "stack.md")
    assert list(first.values()) == ["written", "written", "written", "hand-written"]
    assert prompt(project, "context").startswith("MY SCRIBE")
    seen = (project.control / "checkout").read_text().split()
    assert seen == ["./README.md", "./src/a.py", "./src/new.py"]
    assert (project.root / "AGENTS.md").read_text().endswith(f"As built.\n\n{BLOCK}\n")
    assert (project.root / "CLAUDE.md").read_text() == "Never use tabs."

    project.commit({})
    steps(project)
    outcomes("agents", "api", "stack")
    assert (steps(project), project.git("status", "--short")) == ([], "")

    project.write({"src/more.py": ""})
    reply(project, context="    UNCHANGED\nSOURCES: src/")
    assert list(outcomes("api", "stack").values()) == ["current", "confirmed"]
    assert (set(outcomes("api").values()), steps(project)) == ({"current"}, ["context"])

    project.script(context=SCRIBE)
    api = project.root / "docs/agents/api.md"
    api.write_text(api.read_text() + "\nMy own line.\n")
    project.write({"src/more.py": "changed"})
    assert outcomes("api") == {"docs/agents/api.md": "hand-written"}
    assert outcomes("agents", "--adopt")["CLAUDE.md"] == "written"
    assert "> Never use tabs." in prompt(project, "context")
    assert "@AGENTS.md" in (project.root / "CLAUDE.md").read_text()
    old = project.events("document.written", path="CLAUDE.md")[0]["replaced"]
    assert (project.home / "blobs" / old[:2] / old[2:]).read_text() == "Never use tabs."

    (project.root / "docs/agents/overview.md").symlink_to("../../README.md")
    assert set(outcomes("overview", "--adopt").values()) == {"link"}
    reply(project, context=sent("conventions.md", CONTEXT) + "SOURCES: .env")
    assert "no file or folder .env" in project.run("context", "conventions").stderr
