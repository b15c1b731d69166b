"""Merging one attempt's tests into another's work."""

from bandit_py.gate.attempts.borrowing import borrow_tests
from tests.kit.attempts import BASE, files_of


def borrow(repository, ours, theirs):
    chosen, lender = repository.changes(BASE, ours, theirs)
    head, tests = borrow_tests(lender, chosen.request.base, chosen.request.commit)
    assert borrow_tests(lender, chosen.request.base, chosen.request.commit) == (head, tests)
    changed = repository.project.git("diff", "--name-only", chosen.request.commit, head).split()
    return tests, {path: repository.project.git("show", f"{head}:{path}") for path in changed}


def with_tests(*tests):
    return {"test_names.py": BASE["test_names.py"] + "".join(f"\n\n{test}\n" for test in tests)}


def test_only_the_tests_that_it_lacks_are_added(repository):
    tests, files = borrow(repository, files_of("only spaces"), files_of("complete"))
    assert tests == ["test_names.py::test_capitals"]
    assert files == {"test_names.py": files_of("complete")["test_names.py"].strip()}


def test_tests_that_share_lines_both_stay_whole(repository):
    ours, theirs = (f"def test_{n}():\n    name = '{n}'\n    assert clean(name)" for n in "ab")
    _, files = borrow(repository, with_tests(ours), with_tests(theirs))
    assert files["test_names.py"] == with_tests(ours, theirs)["test_names.py"].strip()


def test_a_test_of_the_same_name_or_the_same_body_is_left(repository):
    theirs = with_tests("def test_a():\n    assert 2", "def test_b():\n    assert 1")
    assert borrow(repository, with_tests("def test_a():\n    assert 1"), theirs) == ([], {})


def test_a_file_is_left_if_the_merge_would_change_a_test(repository):
    edited = files_of("complete")["test_names.py"].replace("'a') == 'a'", "'b') == 'b'")
    assert borrow(repository, files_of("only spaces"), {"test_names.py": edited}) == ([], {})


def test_a_new_file_comes_with_its_new_data(repository):
    theirs = {"tests/test_more.py": "def test_more():\n    assert 1", "tests/names.txt": "a"}
    assert borrow(repository, files_of("complete"), theirs)[1] == theirs
