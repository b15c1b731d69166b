"""A small Python project with one bug, and shell lines for a scripted actor to work on it."""

import shlex

SUITE = "python -m pytest -q"
BUGGY = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return 2 * a\n"
FIXED = BUGGY.replace("a - b", "a + b")
TESTS = """import calc


def test_add():
    assert calc.add(2, 3) == 5


def test_double():
    assert calc.double(2) == 4


def test_double_zero():
    assert calc.double(0) == 0
"""
FILES = {
    "calc.py": BUGGY,
    "tests/test_calc.py": TESTS,
    "pyproject.toml": '[project]\nname = "calc"\nversion = "1.0"\ndependencies = ["psutil"]\n',
    "Makefile": "test: lint\n\t@sh scripts/run.sh\n\nlint:\n\t@true\n\nrun:\n\tpython calc.py\n",
    "scripts/run.sh": f"{SUITE}\n",
    ".gitignore": "*.local\n",
}


def put(path, content):
    folder = shlex.quote(path.rpartition("/")[0] or ".")
    return f"mkdir -p {folder}; printf %s {shlex.quote(content)} >{shlex.quote(path)}\n"


def append(path, content):
    return f"printf %s {shlex.quote(content)} >>{shlex.quote(path)}\n"


FIX = put("calc.py", FIXED)


def calculator(bare, files=None, **config):
    bare.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # Our own plugins only slow it down.
    return bare.create(FILES | (files or {}), **{"rounds": 1} | config)
