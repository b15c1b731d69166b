"""Real uv and npm resolve a conflict in their lock files, from packages inside the repository."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.kit.counterparts import CHECKOUT, missing, need
from tests.system.bubblewrap import need_sandbox

# Each side fills one gap, so that the manifest merges and only the lock file conflicts.
PYPROJECT = """[project]
name = "app"
version = "1"
requires-python = ">=3.8"
dependencies = [
{}  # A gap.
{}]
[tool.uv]
no-index = true
find-links = ["wheels"]
"""
PACKAGE = """{{
"dependencies": {{{}}},
"scripts": {{"preinstall": "exit 1", "prepare": "exit 1"}},
"devDependencies": {{{}}}
}}
"""


def add_wheel(project, name, version):
    (project.root / "wheels").mkdir(exist_ok=True)
    folder = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(project.root / f"wheels/{name}-{version}-py3-none-any.whl", "w") as wheel:
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        wheel.writestr(f"{folder}/METADATA", about)
        wheel.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")


def run(project, command):
    subprocess.run(["sh", "-c", command], cwd=project.root, env=project.env, check=True)


def approve_into_a_conflict(project, manifest, versions, lock, meanwhile=lambda: None):
    """The card writes the second of the manifest's versions, and the user commits the third."""
    project.write({manifest: versions[0]})
    run(project, lock)
    project.commit({"wanted": versions[1]})
    project.script(work=f"[ $FACTORY_ROUND = 1 ] || exit 0; cp wanted {manifest}; {lock}")
    project.task("Depend on mine", "--review", "--check", f"grep mine {manifest}")
    project.drain()
    project.write({manifest: versions[2]})
    run(project, lock)
    project.commit({})
    meanwhile()
    project.ok("approve", 1)
    project.drain()


def outcome(project):
    """The card's column, and how many work turns and grades it took."""
    turns = (len(project.events("turn.finished", step=step)) for step in ("work", "grade"))
    return project.card()["column"], *turns


def last_prompt(project, step):
    blob = project.events("turn.finished", step=step)[-1]["turn"]["prompt"]
    return next(project.home.rglob(f"*{blob[2:]}*")).read_text()


@pytest.fixture
def confined(bare):
    need_sandbox()
    return bare.create(sandbox="on", rounds=1)


@pytest.fixture
def with_uv(confined):
    uv = shutil.which("uv", path=f"{CHECKOUT}/.uv/bin:{os.environ['PATH']}")
    if uv is None:
        missing("uv is not installed")
    confined.env["PATH"] += f":{Path(uv).parent}"
    confined.env["UV_OFFLINE"] = "1"
    add_wheel(confined, "mine", "1.0")
    add_wheel(confined, "other", "1.0")
    return confined


def conflict_in_uv(project, meanwhile=lambda: None):
    gaps = [("", ""), ('"mine",\n', ""), ("", '"other",\n')]
    versions = [PYPROJECT.format(*each) for each in gaps]
    approve_into_a_conflict(project, "pyproject.toml", versions, "uv lock -q", meanwhile)


def test_uv_resolves_its_lock_file_and_the_grade_and_approval_stand(with_uv):
    conflict_in_uv(with_uv)
    assert outcome(with_uv) == ("done", 1, 1)
    assert with_uv.events("gate.finished", step="recheck")
    run(with_uv, "uv lock --locked && grep -q mine-1.0 uv.lock && grep -q other-1.0 uv.lock")


def test_a_version_that_neither_side_had_is_graded_and_approved_again(with_uv):
    def release():
        add_wheel(with_uv, "mine", "2.0")
        with_uv.commit({})

    conflict_in_uv(with_uv, release)
    assert outcome(with_uv) == ("review", 1, 2)
    assert '> +version = "2.0"' in last_prompt(with_uv, "grade")
    with_uv.ok("approve", 1)
    with_uv.drain()
    assert "mine-2.0" in with_uv.git("show", "main:uv.lock")


@pytest.mark.parametrize("obstacle", ["no sandbox", "the tool fails"])
def test_the_actor_gets_what_the_tool_cannot_resolve(with_uv, obstacle):
    def obstruct():
        if obstacle == "no sandbox":
            with_uv.configure(sandbox="off")
        else:
            with_uv.git("rm", "wheels/mine-1.0-py3-none-any.whl")
            with_uv.commit({})

    conflict_in_uv(with_uv, obstruct)
    assert outcome(with_uv) == ("review", 2, 1)
    assert "take out the conflict markers.\n\n> uv.lock" in last_prompt(with_uv, "work")


def test_npm_resolves_its_lock_file_and_runs_no_script(confined):
    confined.env["PATH"] = f"{need('node') / 'node/bin'}:{confined.env['PATH']}"
    confined.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    for name in ("mine", "other"):
        confined.write({f"{name}/package.json": json.dumps({"name": name, "version": "1.0.0"})})
    gaps = [("", ""), ('"mine": "file:mine"', ""), ("", '"other": "file:other"')]
    versions = [PACKAGE.format(*each) for each in gaps]
    lock = "npm install --package-lock-only --ignore-scripts --no-audit"
    approve_into_a_conflict(confined, "package.json", versions, lock)
    assert outcome(confined) == ("done", 1, 1)
    packages = json.loads(confined.git("show", "main:package-lock.json"))["packages"]
    assert {"node_modules/mine", "node_modules/other"} <= packages.keys()
