"""One attempt's tests on another's code, with real git and real test runners."""

from dataclasses import replace

import pytest

from bandit_py.gate.attempts.private_wording import PrivateWording
from tests.kit.attempts import BASE, files_of

HELPER = "def _fold(name):\n    return name.lower()\n\n\ndef clean(name):\n    return _fold(name)\n"
USES_HELPER = """from names import clean, _fold as folded

def test_plain():
    assert clean('a') == 'a'

def test_helper():
    assert folded('A') == 'a'

def test_capitals():
    assert clean('A') == 'a'

def test_digits():
    assert clean('1') == '1'

def test_red_on_its_own_code():
    assert clean('A') == 'B'
"""
WITH_HELPER = {"names.py": HELPER, "test_names.py": USES_HELPER}
RAISES = "def f(n):\n    if {}:\n        raise ValueError('{}')\n"
EXPECTS_WORDING = """import pytest
from a import f

def test_negative():
    with pytest.raises(ValueError, match="be positive"):
        f(-1)

def test_whole_message():
    with pytest.raises(ValueError) as error:
        f(-1)
    assert str(error.value) == "must be positive"

def test_zero():
    with pytest.raises(ValueError, match="be positive"):
        f(0)
"""
SHELL_BASE = {"value": "old", "tests/run.sh": "for t in tests/*.test; do sh $t || exit; done\n"}


def names(tests):
    return [getattr(test, "test", test).rpartition("::")[2] for test in tests]


def shell_attempts(repository, test):
    first = {"value": "one", "tests/new.test": test}
    return repository.changes(SHELL_BASE, first, {"value": "two"}, command="sh tests/run.sh")


def test_a_private_import_silences_only_the_tests_that_use_it(repository):
    run = repository.first_on_second(repository.changes(BASE, WITH_HELPER, files_of("only spaces")))
    assert names(run.unusable) == ["test_helper"]
    assert names(run.failed) == ["test_capitals"]
    assert names(run.passed) == ["test_digits"]


def test_lacking_a_name_that_the_card_asks_for_is_a_failure(repository):
    changes = repository.changes(BASE, WITH_HELPER, files_of("complete"))
    run = repository.first_on_second(changes, "Add `_fold`.")
    assert (len(run.failed), run.unusable) == (3, ())
    assert "cannot import name '_fold'" in run.failed[0].message


def test_an_error_in_other_words_is_no_failure_but_a_missing_error_is(repository):
    changes = repository.changes(
        {"a.py": "def f(n):\n    pass\n"},
        {"a.py": RAISES.format("n <= 0", "must be positive"), "test_a.py": EXPECTS_WORDING},
        {"a.py": RAISES.format("n < 0", "too small")},
    )
    run = repository.first_on_second(changes)
    assert names(run.unusable) == ["test_negative", "test_whole_message"]
    assert names(run.failed) == ["test_zero"]
    assert "DID NOT RAISE" in run.failed[0].message


def test_only_an_errors_wording_that_the_card_does_not_give_is_loosened(repository):
    (change,) = repository.changes({"a.py": ""}, {"a.py": RAISES.format("n", "must be positive")})
    loosened = PrivateWording(change, "Refuse what is not positive.").loosened
    for before, after in {
        "assert 'must be' in str(error.value)": 'assert "" in str(error.value)',
        "self.assertIn('must be', str(e))": 'self.assertIn("", str(e))',
        "assertRaisesRegex(OSError, r'must\\sbe')": 'assertRaisesRegex(OSError, ".*")',
        "expect(f).toThrow('must be')": "expect(f).toThrow(/.*/)",
        "assert.throws(() => f(1, 2), /must be/);": "assert.throws(() => f(1, 2), /.*/);",
        'strings.Contains(err.Error(), "must be")': 'strings.Contains(err.Error(), "")',
        '#[should_panic(expected = "must be")]': '#[should_panic(expected = "")]',
    }.items():
        assert loosened(before) == after
    for kept in ("match='positive'", "match='-5'", "f('must be')", "'must be' in str(table)"):
        assert loosened(kept) == kept


def test_a_test_that_hangs_only_on_the_other_code_fails(repository):
    changes = shell_attempts(repository, "grep -q one value || tail -f value")
    (check,) = changes[0].request.checks
    changes[0].request = replace(changes[0].request, checks=(replace(check, timeout_seconds=2),))
    (failure,) = repository.first_on_second(changes).failed
    assert "killed at its limit of 2 s" in failure.message


def test_a_runner_with_no_report_goes_on_without_a_private_name(repository):
    tests = (
        "import unittest\nimport a\nclass T(unittest.TestCase):\n"
        "    def test_private(self):\n        assert a.mine == 1\n"
        "    def test_public(self):\n        assert a.f() == 1\n"
    )
    changes = repository.changes(
        {"a.py": "def f():\n    return 0\n"},
        {"a.py": "mine = 1\ndef f():\n    return mine\n", "test_a.py": tests},
        {"a.py": "def f():\n    return 1\n"},
        command="python3 -m unittest",
    )
    run = repository.first_on_second(changes)
    assert (run.passed, run.unusable, run.failed) == (("test_a.py",), ("what uses mine",), ())


def test_a_run_with_no_report_is_one_test(repository):
    run = repository.first_on_second(shell_attempts(repository, "grep -q one value"))
    assert names(run.failed) == ["tests/new.test"]


@pytest.mark.parametrize("passing_runs", ["1|3", "1|4", "1"])
def test_a_flaky_failure_does_not_count(repository, passing_runs):
    """Run 1 and run 5 are on its own code."""
    tally = repository.project.control / "runs"
    test = f"echo >>{tally}; case $(($(wc -l <{tally}))) in {passing_runs}) ;; *) exit 1 ;; esac"
    run = repository.first_on_second(shell_attempts(repository, test))
    assert (run.failed, run.why_not_run) == ((), None)


def test_a_failed_setup_is_no_failed_test(repository):
    changes = shell_attempts(repository, "grep -q one value")
    run = repository.first_on_second(changes, setup="grep -q one value")
    assert not run.failed
    assert "`setup` failed" in run.why_not_run


def test_a_run_that_cannot_start_is_no_failed_test(repository):
    run = repository.first_on_second(shell_attempts(repository, "grep -q one value || exit 127"))
    assert not run.failed
    assert "exit 127" in run.why_not_run


def test_an_attempt_on_an_older_base_gets_what_has_landed_since(repository):
    _, older = shell_attempts(repository, "true")
    repository.project.git("checkout", "--quiet", older.request.base)
    first = {"value": "one", "tests/new.test": "test -f landed"}
    (newer,) = repository.changes({"landed": ""}, first, command="sh tests/run.sh")
    assert repository.first_on_second([newer, older]).passed == ("tests/new.test",)


def test_inline_tests_move_to_the_other_code_and_are_not_counted_as_code(repository):
    tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() { assert!(super::f() > 0); }\n}\n"
    first, second = repository.changes(
        {"src/lib.rs": "fn f() -> u8 { 0 }\n"},
        {"src/lib.rs": "fn f() -> u8 { 1 }\n" + tests},
        {"src/lib.rs": "fn f() -> u8 { 2 }\n"},
    )
    mixed = repository.project.git("show", f"{first.on_code_of(second)}:src/lib.rs")
    assert mixed + "\n" == "fn f() -> u8 { 2 }\n" + tests
    assert first.changed_lines() == 2
    assert "+    fn one()" in first.tests_diff()
    assert "{ 1 }" not in first.tests_diff()
