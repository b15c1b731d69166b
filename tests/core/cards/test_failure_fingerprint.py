import pytest

from bandit_py.core.cards.failure_fingerprint import failure_fingerprint


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Ran 2 tests in 0.006s", "Ran 2 tests in 0.013s"),
        ('File "/w/gate-1/tree/a.py", line 11', 'File "/w/gate-2/tree/a.py", line 14'),
        ("<Cart object at 0x7f3a2c001d90>", "<Cart object at 0x7f99b8e4a510>"),
        ("09:30:01 a_test.go:12: boom (3 ms)", "09:31:17 a_test.go:15: boom (41 ms)"),
    ],
)
def test_one_failure_has_one_fingerprint(first, second):
    assert failure_fingerprint(first) == failure_fingerprint(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [("5 != 0", "4 != 0"), ("3 failed in 1s", "2 failed in 1s"), ("/w/a.py", "/w/b.py")],
)
def test_progress_changes_the_fingerprint(first, second):
    assert failure_fingerprint(first) != failure_fingerprint(second)
