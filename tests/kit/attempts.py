"""A project with a bug of two cases, and an actor that writes a given version in each attempt."""

BASE = {
    "names.py": "def clean(name):\n    return name\n",
    "test_names.py": "from names import clean\n\n\n"
    "def test_plain():\n    assert clean('a') == 'a'\n",
}
SPACES = ("spaces", "clean(' a ') == 'a'")
CAPITALS = ("capitals", "clean('A') == 'a'")
# What `clean` returns, and the new tests of that version.
VERSIONS = {
    "complete": ("name.strip().lower()", [SPACES, CAPITALS]),
    "also complete": ("name.lower().strip()", [("both", "clean(' B ') == 'b'")]),
    "only spaces": ("name.strip()", [SPACES]),
    "only capitals": ("name.lower()", [CAPITALS]),
    "keeps capitals": ("name.strip()", [SPACES, ("case_kept", "clean('A') == 'A'")]),
    "wrong": ("name", [SPACES]),
}
WORK = """
cp "$PROMPT" "$CONTROL/prompt-of-attempt-$FACTORY_ATTEMPT"
cp names.py "$CONTROL/seen-by-attempt-$FACTORY_ATTEMPT"
cp "$CONTROL/attempt-$FACTORY_ATTEMPT"/* .
echo "This is the summary of attempt $FACTORY_ATTEMPT."
"""
# It stands in for pytest, which takes thirty times as long to start, and runs dozens of times.
RUNNER = """import test_names

cases = ""
for name, test in vars(test_names).items():
    if name.startswith("test_"):
        try:
            test()
            failure = ""
        except AssertionError:
            failure = f'<failure message="{name} is wrong"/>'
        cases += f'<testcase classname="test_names" name="{name}">{failure}</testcase>'
with open("report.xml", "w") as report:
    report.write(f"<testsuite>{cases}</testsuite>")
raise SystemExit("<failure" in cases)
"""
PROJECT = BASE | {"run_tests.py": RUNNER, ".gitignore": "report.xml\n"}
CHECKS = [{"name": "test", "command": "python -BS run_tests.py", "reports": ["report.xml"]}]


def files_of(version):
    value, tests = VERSIONS[version]
    added = "".join(f"\n\ndef test_{name}():\n    assert {claim}\n" for name, claim in tests)
    return {
        "names.py": f"def clean(name):\n    return {value}\n",
        "test_names.py": BASE["test_names.py"] + added,
    }


def script_attempt(project, number, version):
    folder = project.control / f"attempt-{number}"
    folder.mkdir(exist_ok=True)
    for name, text in files_of(version).items():
        (folder / name).write_text(text)


def with_attempts(project, *versions, **config):
    """The project, in which a card gets one attempt for each of the versions."""
    settings = {"checks": CHECKS, "consult": "never", "probes": 0, "attempts": len(versions)}
    project.create(PROJECT, **settings | config)
    project.script(work=WORK)
    for number, version in enumerate(versions, 1):
        script_attempt(project, number, version)
    return project


def landed_version(project):
    code = project.git("show", "main:names.py") + "\n"
    return next((name for name in VERSIONS if files_of(name)["names.py"] == code), None)
