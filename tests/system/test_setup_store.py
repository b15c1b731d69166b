"""`setup` runs once for the same inputs, and each workspace gets its own copy of the result."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bandit_py.system.git.remote import FETCHED_REFS
from bandit_py.system.workspace import setup_inputs, setup_store
from bandit_py.system.workspace.preparation import SetupError
from bandit_py.system.workspace.refs import Target
from bandit_py.system.workspace.setup_store import SetupStore
from bandit_py.system.workspace.shared_setup import WORKER_TARGET
from tests.system.bubblewrap import need_sandbox

# The path of `d/x` is put together, so that only watching the run can find it.
INSTALL = "mkdir deps; cat $(echo d)/x >deps/lib; ln -s lib deps/link; echo stamped >>a"


@pytest.fixture
def install(repo, tmp_path):
    """Prepares a workspace with `main` as its base, and returns how often `setup` has run."""
    counter = tmp_path / "counter"
    counter.mkdir()

    def prepare(name, commit="main", setup=INSTALL, base="main", **config):
        target = Target("main", repo.project.git("rev-parse", base))
        setup = f"echo >>'{counter}/runs'; {setup}"
        repo.prepare(commit, name, target, setup=setup, sandbox_writable=[str(counter)], **config)
        return len((counter / "runs").read_text())

    return prepare


@pytest.fixture
def records_reads(tmp_path):
    if not setup_inputs._records_reads(tmp_path):
        pytest.skip("This disk keeps no access times.")


def candidate(repo, files):
    repo.project.git("checkout", "--quiet", "--detach", "main")
    commit = repo.project.commit(files)
    repo.project.git("checkout", "--quiet", "main")
    return commit


def read(repo, workspace, name="deps/lib"):
    return (repo.workspace(workspace).path / name).read_text()


def stored(repo):
    return list(SetupStore(repo.root).folder.glob("*/files"))


def test_eight_workspaces_that_start_together_share_one_run(repo, install):
    together = threading.Barrier(8)
    names = [f"work-{number}" for number in range(1, 9)]

    def start(name):
        together.wait()
        return install(name)

    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(start, names)) == {1}

    assert repo.snapshot() == {}
    repo.ok("echo planted >deps/link")
    assert install("hidden-1") == 1
    for name in (*names[1:], "hidden-1"):
        assert (read(repo, name, "deps/link"), read(repo, name, "a")) == ("x\n", "a\nstamped\n")
        assert (repo.workspace(name).path / "deps/lib").stat().st_nlink == 1


@pytest.mark.usefixtures("records_reads")
@pytest.mark.parametrize(
    ("setup", "change", "expected"),
    [
        (INSTALL, {"d/x": "planted"}, "planted"),
        (INSTALL, {"a": "other\n"}, "x\n"),
        (INSTALL, {"uv.lock": ""}, "x\n"),
        ("mkdir deps; cat d/* >deps/lib", {"d/y": "planted"}, "x\nplanted"),
        ("mkdir deps; git show HEAD:d/x >deps/lib", {"d/x": "planted"}, "planted"),
    ],
)
def test_a_card_that_changes_an_input_gets_its_own_run(repo, install, setup, change, expected):
    install("gate-1", candidate(repo, change), setup)

    assert read(repo, "gate-1") == expected
    assert (install("gate-2", setup=setup), read(repo, "gate-2")) == (2, "x\n")


@pytest.mark.usefixtures("records_reads")
def test_other_changes_share_the_run_and_cannot_sway_it(repo, install):
    setup = f"{INSTALL}; git config a.b c; ! test -e $(echo d)/flag || echo bad >deps/lib"

    assert install("gate-1", candidate(repo, {"d/flag": ""}), setup) == 1
    repo.project.commit({"new": ""})
    assert (install("gate-2", setup=setup), read(repo, "gate-2")) == (1, "x\n")
    repo.project.commit({"d/x": "landed"})
    assert (install("gate-3", setup=setup), install("gate-4", setup=setup)) == (2, 2)
    assert read(repo, "gate-4") == "landed"


def test_without_access_times_only_the_same_commit_shares(repo, install, monkeypatch):
    monkeypatch.setattr(setup_inputs, "_records_reads", lambda _: False)

    assert (install("work-1"), install("work-2")) == (1, 1)
    assert install("gate-1", candidate(repo, {"new": ""})) == 2


def test_a_base_that_has_not_landed_is_not_stored(repo, install):
    unlanded = candidate(repo, {"d/x": "planted"})

    assert (install("work-1", unlanded, base=unlanded), stored(repo)) == (1, [])


@pytest.mark.parametrize("tip", [WORKER_TARGET, f"{FETCHED_REFS}/main"])
def test_a_target_that_is_no_local_branch_shares_too(repo, install, tip):
    repo.project.git("update-ref", tip, "main")
    repo.project.git("branch", "--move", "worker")

    assert [install(name, "worker", base="worker") for name in ("work-1", "work-2")] == [1, 1]


def test_a_copy_never_follows_a_link_that_a_card_commits(repo, install, tmp_path):
    setup = "test -L gen || { mkdir gen; touch gen/made; }"
    install("work-1", setup=setup)
    (tmp_path / "outside").mkdir()
    (repo.root / "gen").symlink_to(tmp_path / "outside")
    repo.project.git("add", "gen")

    assert install("gate-1", candidate(repo, {}), setup) == 2
    assert list((tmp_path / "outside").iterdir()) == []


def test_copied_files_and_variables_are_inputs_and_the_store_is_bounded(repo, install, monkeypatch):
    monkeypatch.setattr(setup_store, "MAX_RESULTS", 2)
    config = {"setup": "mkdir deps; echo $MODE $(cat .env) >deps/lib", "copy": [".env"]}

    for number, (mode, text) in enumerate(["a1", "a2", "b2"]):
        monkeypatch.setenv("MODE", mode)
        repo.project.write({".env": text})
        install(f"work-{number}", **config)
        assert read(repo, f"work-{number}") == f"{mode} {text}\n"

    assert len(stored(repo)) == 2


@pytest.mark.parametrize(
    "setup",
    [
        "mkdir deps; pwd >deps/lib",
        'mkdir deps; ln -s "$PWD/a" deps/link',
        "mkdir deps; ln -s ../../scratch deps/link",
        "mkdir deps; touch deps/lib; echo Started $COMPOSE_PROJECT_NAME-db-1",
        "echo COMPOSE_PROJECT_NAME=$COMPOSE_PROJECT_NAME >.env",
        "mkdir deps; cp pyproject.toml deps; cat pyproject.toml",
        "true",
    ],
)
def test_what_works_only_where_it_was_made_is_tried_once(repo, install, setup):
    repo.project.commit({"pyproject.toml": "[project]"})
    assert install("work-1", setup=setup) == 2

    repo.project.commit({"uv.lock": ""})

    assert (install("work-2", setup=setup), stored(repo)) == (3, [])


@pytest.mark.parametrize("damaged", ["files/deps/lib", "result.json"])
def test_a_damaged_result_is_not_handed_out(repo, install, damaged):
    install("work-1")
    (stored(repo)[0].parent / damaged).write_text("")

    assert (install("work-2"), read(repo, "work-2")) == (2, "x\n")


def test_a_copy_that_stops_halfway_leaves_nothing(repo, install, tmp_path, monkeypatch):
    (tmp_path / "programs").mkdir()
    copy = tmp_path / "programs/cp"
    copy.write_text(f'#!/bin/sh\n{shutil.which("cp")} "$@"; rm "$3/deps/lib"; exit 1\n')
    copy.chmod(0o755)
    monkeypatch.setenv("PATH", f"{copy.parent}:{os.environ['PATH']}")

    assert (install("work-1"), read(repo, "work-1")) == (2, "x\n")
    assert list(repo.workspace().scratch.iterdir()) == []


def test_a_card_can_mend_a_setup_that_fails_on_its_base(repo, install):
    setup = f"{INSTALL}; grep -q mended deps/lib"
    with pytest.raises(SetupError):
        install("work-1", setup=setup)

    assert install("gate-1", candidate(repo, {"d/x": "mended"}), setup) == 2
    assert stored(repo) == []


def test_an_actor_in_the_sandbox_reaches_neither_the_store_nor_its_caches(repo, install):
    need_sandbox()
    setup = f'{INSTALL}; cat "$npm_config_cache/planted" >>deps/lib; true'
    repo.prepare()
    repo.ok('mkdir -p "$npm_config_cache"; echo bad >"$npm_config_cache/planted"', sandbox="on")
    install("work-1", setup=setup, sandbox="on")
    (files,) = stored(repo)
    lib = files / "deps/lib"

    for attempt in (f"cat {lib}", f"echo bad >{lib}", f"ln {lib} mine", f"mkdir -p {files}"):
        assert repo.run(attempt, sandbox="on").returncode != 0, attempt
    assert (install("gate-1", setup=setup, sandbox="on"), read(repo, "gate-1")) == (1, "x\n")


def test_a_setup_that_installs_into_a_package_cache_runs_in_each_workspace(repo, install):
    need_sandbox()
    setup = f'{INSTALL}; mkdir -p "$GOMODCACHE"; echo module >"$GOMODCACHE/module"'

    install("work-1", setup=setup, sandbox="on")

    assert repo.ok('cat "$GOMODCACHE/module"', sandbox="on") == "module"
