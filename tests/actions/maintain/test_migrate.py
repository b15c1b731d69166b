"""Both earlier layouts come over whole, and stay as they were."""

import json
import shutil
from types import SimpleNamespace

import pytest

from bandit_py.actions.maintain.migrate.cards import read_cards
from bandit_py.actions.maintain.migrate.imported_data import ImportedData
from bandit_py.actions.maintain.migrate.serfs import read_serfs

KEY = "sk-earlier-0123456789"
COLUMNS = ("backlog", "in-progress", "review", "done")


def serf_card(title, minute, blocked="none"):
    return (
        f"# {title}\n\n## Status\nbacklog\n\n## Assigned\nunassigned\n\n## Task\nDo it.\n"
        "```\n## not a heading\n```\n\n## Acceptance\n- it works\n- `rm -rf x` passes\n\n"
        f"## Blocked-by\n- {blocked}\n\n## Budget\nused: 5 / limit: 9000\n\n"
        f"## Meta\ncreated: 2026-01-01T10:0{minute}:00Z\n"
    )


SERF = {
    ".serf/board/backlog/a-m1.md": serf_card("In backlog", 1, blocked="c-m3"),
    ".serf/board/in-progress/b-m2.md": "\ufeff"
    + serf_card("In in-progress", 2).replace("\n", "\r\n"),
    ".serf/board/review/c-m3.md": serf_card("In review", 3, blocked="a-m1"),
    ".serf/board/done/d-m4.md": serf_card("In done", 4),
    ".serf/board/in-progress/d-m4-plan.md": f"The plan, with {KEY}.",
    ".serf/serfs/db-expert.md": "# db-expert\n\n## Mission\nKnow the schema.\n",
    ".serf/STATE.md": "Remember this.",
    ".serf/config.json": json.dumps(
        {"agent": "codex", "maxRounds": 4, "apiKey": KEY, "terminal": "x"}
    ),
    ".serf/events/2026-01-01.jsonl": '{"type":"task.completed","ts":"2026-01-01T11:00:00Z",'
    '"payload":{"card":"d-m4"}}\n{"torn',
}
BANDIT = {
    **{
        f".bandit/board/{column}/{name}/card.md": f"---\ncolumn: backlog\nid: {name}\n"
        f"title: In {column}\nverify: echo a: && b\n---\n# Other\n\n## Acceptance\n- it works\n"
        for column, name in zip(COLUMNS, ("a-m1", ".b-m2.77", "c-m3", "d-m4"), strict=True)
    },
    ".bandit/board/done/d-m4/plan.md": f"The plan, with {KEY}.",
    ".bandit/serfs/actor/prompt.md": "Do {{card.task}}",
    ".bandit/serfs/db-expert/prompt.md": "Be careful.\nTask: {{card.task}}\n",
    ".bandit/serfs/db-expert/serf.md": "## Mission\nKnow the schema.\n",
    ".bandit/serfs/master/state.md": "Remember this.",
    ".bandit/harnesses/far.json": json.dumps(
        {"name": "far", "protocol": "uhp", "command": "http://host.test", "args": ["m", KEY]}
    ),
    ".bandit/config.json": json.dumps({"command": "codex", "maxRetries": 4, "container": "x"}),
    ".bandit/events/2026-01-01.jsonl": '{"type":"task.completed","ts":"2026-01-01T11:00:00Z",'
    '"card":"d-m4"}\n',
}


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(
    scope="module",
    params=[
        (SERF, ".serf", ".serf"),
        (BANDIT, ".bandit", ".bandit.old"),
        (SERF | BANDIT, ".serf", ".serf"),
    ],
    ids=["serf", "bandit", "both"],
)
def migrated(request, new_bare):
    """A project of an earlier layout after its migration, and what was seen on the way."""
    layout, source, kept = request.param
    project = new_bare()
    project.git("init", "--quiet", "--initial-branch=main")
    project.commit({"README.md": "A project.\n"})
    project.write(layout)
    seen = SimpleNamespace(project=project, layout=layout, kept=project.root / kept)
    seen.earlier_files = files(project.root / source)
    seen.files_before = files(project.root)
    commands = (["init"], ["board"], ["task", "New"], ["start"])
    seen.refusals = [project.run(*command) for command in commands]
    seen.dry_run = project.ok("migrate", "--dry-run")
    seen.files_after_dry_run = files(project.root)
    seen.output = project.ok("migrate")
    seen.board = json.loads(project.ok("board", "--json"))
    return seen


def test_other_commands_ask_for_the_migration_first(migrated):
    for done in migrated.refusals:
        assert (done.returncode, "factory migrate" in done.stderr) == (2, True)


def test_a_dry_run_counts_the_cards_and_changes_nothing(migrated):
    assert "4 new cards" in migrated.dry_run
    assert migrated.files_after_dry_run == migrated.files_before


def test_every_card_comes_over_in_its_column(migrated):
    titles = {name: [card["title"] for card in cards] for name, cards in migrated.board.items()}
    assert titles == {name: [f"In {name}"] for name in COLUMNS}


def test_a_card_keeps_its_criteria_checks_and_prerequisites(migrated):
    [waiting] = migrated.board["backlog"]
    [held] = migrated.board["review"]
    assert waiting["accept"][0] == "it works"
    assert waiting["checks"] == ([] if migrated.layout is SERF else ["echo a: '&&' b"])
    assert waiting["after"] == ([] if migrated.layout is BANDIT else [held["id"]])
    assert held["after"] == []


def test_a_done_card_keeps_its_history_and_plan(migrated):
    project = migrated.project
    [landed] = migrated.board["done"]
    assert "task.completed" in project.ok("card", landed["id"])
    assert "The plan" in next(project.home.glob("board/done/*/earlier/plan.md")).read_text()


def test_serfs_and_their_memory_come_over(migrated):
    project = migrated.project
    assert "Know the schema" in project.ok("serf")
    assert (project.home / "serfs/master/memory/state.md").read_text() == "Remember this."


def test_settings_come_over_but_no_key_does(migrated):
    home = migrated.project.home
    assert "no setting here matches" in migrated.output
    config = json.loads((home / "config.json").read_text())
    assert config.items() > {"agent": "codex", "rounds": 4}.items()
    assert KEY.encode() not in b"".join(files(home).values())


def test_the_earlier_folder_stays_as_it_was(migrated):
    assert files(migrated.kept) == migrated.earlier_files


def test_a_second_migration_adds_nothing(migrated):
    project = migrated.project
    size = len(project.events())
    assert "0 new cards" in project.ok("migrate")
    assert len(project.events()) == size


def repository_with(bare, layout):
    bare.git("init", "--quiet", "--initial-branch=main")
    bare.commit({"README.md": "A project.\n"})
    bare.write(layout)
    return bare


def test_what_the_tools_fill_in_stays_behind_and_open_cards_land(bare):
    card = (
        "# Greet\n\n## Task\nGreet\n\n## Goal\nAchieve: Greet\n\n## Lever\nImplement the changes "
        "and verify them with tests or observable output\n\n## Acceptance\n- GAN critic passes\n"
    )
    config = {"command": "pi", "args": ["--provider", "ollama", "--model", "qwen"], "maxRetries": 3}
    layout = {
        f".bandit/board/{column}/c{n}/card.md": f"---\nverify: test -e {n}.txt\n---\n{card}"
        for n, column in enumerate(COLUMNS, 1)
    } | {
        ".bandit/config.json": json.dumps(config),
        ".bandit/plan.md": "# Plan\n\nThe mission and current direction.\n",
        ".bandit/serfs/actor/state.md": "# State\n\n",
    }
    said = repository_with(bare, layout).ok("migrate")
    assert ("plan.md" in said, "state.md" in said) == (False, False)
    spec = bare.events("card.created")[0]["spec"]
    assert (spec["body"], spec["accept"]) == ("", [])
    assert json.loads((bare.home / "config.json").read_text())["model"] == "ollama/qwen"
    bare.add_profile("scripted", command="sh", args=[str(bare.control / "agent.sh")])
    bare.configure(agent="scripted", sandbox="off", refine="off")
    bare.script(work='touch "$FACTORY_CARD.txt"')
    bare.ok("retry", 3)
    assert bare.drain().returncode == 0
    assert bare.git("ls-files").split() == ["1.txt", "2.txt", "3.txt", "README.md"]
    assert "3 landed" in bare.ok("report")


def test_a_migration_that_was_cut_short_is_finished_by_the_next(bare):
    repository_with(bare, BANDIT)
    bare.home.rename(bare.root / ".bandit.old")
    assert "factory migrate" in bare.run("board").stderr
    bare.ok("migrate")
    whole = bare.board()
    log = bare.home / "events/000001.jsonl"
    lines = log.read_bytes().splitlines(keepends=True)
    first = bare.events("project.migrated")[0]["seq"]
    for kept in (first - 1, first, first + 1, first + 2, len(lines) - 1):
        shutil.rmtree(bare.root / ".git/factory")
        shutil.rmtree(bare.home / "board")
        log.write_bytes(b"".join(lines[:kept]) + lines[kept][:30])
        bare.ok("migrate")
        assert bare.board() == whole


def test_our_own_folder_is_never_taken_for_theirs(project):
    project.task("Mine", "--body", "---\nThe id: 7 is wrong")
    project.ok("init", "--share")
    project.commit({})
    project.git("clone", "--quiet", ".", "../clone")
    project.ok("board", cwd=project.folder / "clone")
    shutil.rmtree(project.home / "events")
    assert project.board()["backlog"] == [1]


def test_a_clone_with_only_their_profiles_is_recognised(bare):
    profile = {
        "name": "headless",
        "command": "opencode",
        "protocol": "headless",
        "capabilities": {},
    }
    repository_with(bare, {".bandit/harnesses/headless.json": json.dumps(profile)})
    assert "factory migrate" in bare.run("init").stderr
    assert "old-headless" in bare.ok("migrate")


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), ("\n", " \n"), ("\n- ", "\n-\xa0")])
def test_a_card_reads_the_same_however_it_was_saved(tmp_path, old, new):
    text = "---\ntitle: Greet\nverify: true\n---\n## Acceptance\n- one\n- two\n"
    (folder := tmp_path / "board/backlog/a").mkdir(parents=True)
    (folder / "card.md").write_bytes(text.replace(old, new).encode())
    [card] = read_cards(tmp_path, "main", ImportedData(tmp_path))
    spec = card.spec
    assert (spec.title, spec.accept, spec.checks) == ("Greet", ("one", "two"), ("true",))


def test_what_cannot_come_over_is_listed_and_takes_nothing_else_with_it(bare):
    notes = {f".serf/knowledge/patterns/{name}.md": name for name in ("a b", "a-b")}
    bare.write(
        notes | {".serf/board/done/a.md": "---\nverify: echo it's\n---\n", "own/x.md": "Mine"}
    )
    (source := bare.root / ".serf").joinpath("knowledge/failures").symlink_to(bare.root / "own")
    read_serfs(source, found := ImportedData(source))
    [card] = read_cards(source, "main", found)
    assert (card.spec.checks, list(found.files.values())) == ((), ["a b"])
    for line, cause in zip(found.left, ("another note", "a link", "a quote"), strict=True):
        assert cause in line


def test_with_no_earlier_folder_there_is_nothing_to_do(project):
    assert "nothing to migrate" in project.run("migrate").stderr
