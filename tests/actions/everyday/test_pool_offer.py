"""The pool that `factory .` offers and that `doctor` suggests."""

import json
import os
import pty
import subprocess

import pytest

from tests.kit.project import DEADLINE_SECONDS, FACTORY

POOL = [{"agent": "scripted", "model": "small"}, {"agent": "scripted", "model": "large"}]


@pytest.fixture
def project(project):
    """A project that has chosen no agent, and whose only agent lists two models."""
    profile = json.loads((project.home / "harnesses/scripted.json").read_text())
    project.add_profile(**profile, pool_models=["small", "large"])
    (project.home / "config.json").write_text('{"sandbox": "off"}')
    return project


def config(project):
    return json.loads((project.home / "config.json").read_text())


def press_enter(project, *flags):
    """Run `factory .` on a terminal, take each default, and return the saved config."""
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "wb", buffering=0) as keyboard, os.fdopen(theirs, "wb") as terminal:
        keyboard.write(b"\n\n\n")
        subprocess.run(
            [FACTORY, ".", "--drain", *flags],
            cwd=project.root,
            env=project.env,
            stdin=terminal,
            stdout=terminal,
            timeout=DEADLINE_SECONDS,
            check=True,
        )
    return config(project)


def test_a_new_project_gets_the_pool_by_default(project):
    saved = press_enter(project)
    assert saved["pool"] == POOL
    assert "model" not in saved


def test_a_chosen_model_is_kept(project):
    saved = press_enter(project, "--model", "large")
    assert saved["model"] == "large"
    assert "pool" not in saved


def test_a_project_that_has_run_is_only_told_of_the_pool(project):
    project.ok(".", "--drain")
    assert "pool" not in press_enter(project)
    findings = json.loads(project.run("doctor", "--json").stdout)["checks"]
    defaults = next(finding for finding in findings if finding["name"] == "defaults")
    assert json.dumps(POOL) in defaults["fix"]
