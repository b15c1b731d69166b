"""The wheel holds all that the program needs."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.kit.counterparts import CHECKOUT, missing


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_demo_passes_from_a_built_wheel(bare):
    uv = shutil.which("uv", path=f"{CHECKOUT}/.uv/bin:{os.environ['PATH']}")
    if not uv:
        missing("no uv to build the wheel with: run bin/test")
    # Setting up the checkout left the build backend in uv's cache, so only CI may go online.
    offline = [] if os.environ.get("CI") == "true" else ["--offline"]
    build = [uv, "build", *offline, "--wheel", "--out-dir", bare.folder, CHECKOUT]
    built = subprocess.run(build, capture_output=True, text=True)
    if "not found in the cache" in built.stderr:
        missing("uv's cache lacks the build backend: run `uv build --wheel` once")
    assert built.returncode == 0, built.stderr
    (wheel,) = bare.folder.glob("*.whl")
    venv = bare.folder / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(uv, "pip", "install", "--offline", "--no-deps", "--python", venv, wheel)
    # The dependencies are borrowed. Such a path's own .pth files, which name the checkout, are not.
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    options = {"cwd": bare.root, "env": bare.env}
    where = run(venv / "bin/python", "-c", "import bandit_py; print(bandit_py.__file__)", **options)
    assert str(packages) in where
    output = run(venv / "bin/factory", "demo", **options)
    assert "but there is a concern" in output
    assert "The agent's test fails on the old code" in output
    assert "answer:  Keep it short" in output
    assert "because the agent rewrote test_shipping.py" in output
    assert output.count("Landed on main") == 2
    (page,) = Path(bare.env["TMPDIR"]).glob("factory-demo-*/morning.html")
    assert page.as_uri() in output
    assert "Ship orders of 50" in page.read_text()
    assert "factory/task.md" in run(venv / "bin/factory", "install", "claude", "--user", **options)
    assert "Scaffold a Python API" in run(venv / "bin/factory", "init", "python-api", **options)
