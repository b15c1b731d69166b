"""Taking new tests out of a check's shell command."""

import pytest

from bandit_py.gate.guard.command_edits import without_tests


@pytest.mark.parametrize(
    ("command", "rest"),
    [
        ("pytest new.py && make test", "true && make test"),
        ("make test && pytest new.py 2>&1 | grep ok", "make test && true"),
        ("pytest new.py >log; pytest old.py", "true; pytest old.py"),
        ("! pytest new.py || exit 1", "true || exit 1"),
        ("if pytest new.py; then make test; fi", "if true; then make test; fi"),
        ("{ pytest new.py; make test; } | tee log", "{ true; make test; } | tee log"),
        ("out=$(pytest new.py; make test)", "out=$(true; make test)"),
        ("pytest new.py <<END && make test\nx\nEND", "true <<END && make test\nx\nEND"),
        ("echo 'é; ü' && pytest new.py # it's new\nmake", "echo 'é; ü' && true # it's new\nmake"),
        ("pytest 'new.py' old.py", "pytest  old.py"),
        ("pytest old.py -k test_new -q", "pytest old.py  -q"),
    ],
)
def test_only_the_new_tests_are_taken_out(command, rest):
    assert without_tests(command, {"new.py", "test_new"}, {"old.py"}) == rest
