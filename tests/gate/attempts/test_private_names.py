"""Which failures are about a private name, and how its import is taken out."""

import pytest

from bandit_py.gate.attempts.private_names import missing_private_names
from bandit_py.gate.attempts.source_edits import without_imports


@pytest.mark.parametrize(
    "message",
    [
        "ModuleNotFoundError: No module named 'package.mine'",
        "AttributeError: 'Table' object has no attribute 'mine'",
        "AttributeError: type object 'Table' has no attribute 'mine'",
        "AttributeError: <module 'a' from 'a.py'> does not have the attribute 'mine'",
        "TypeError: f() got an unexpected keyword argument 'mine'",
        "Error: Cannot find module '../src/mine.js'",
        "TypeError: (0 , _a.mine) is not a function",
        "./a_test.go:6:5: undefined: mine",
        "error[E0425]: cannot find function `mine` in this scope",
    ],
)
def test_a_missing_name_is_read_from_the_message(message):
    assert missing_private_names(message, {"mine", "other"}) == {"mine"}
    assert not missing_private_names(message, {"other"})


@pytest.mark.parametrize(
    "message",
    [
        "assert mine(1) == 2",
        "ModuleNotFoundError: No module named 'mine.asked'",
        "AttributeError: 'NoneType' object has no attribute 'mine'",
        "a_test.go:6:5: undefined: mine\na_test.go:7:5: undefined: Asked",
    ],
)
def test_other_failures_are_real(message):
    assert not missing_private_names(message, {"mine"})


@pytest.mark.parametrize(
    ("language", "source", "rest", "unbound"),
    [
        ("python", "from a.mine import b, c", "pass", {"b", "c"}),
        ("python", "from a import (\n  b,\n  mine as m,\n)", "from a import b", {"m"}),
        ("javascript", "import { b, mine as m } from './a';", "import { b} from './a';", {"m"}),
        ("javascript", "const m = require('./mine');", "", {"m"}),
        ("rust", "mod tests { use super::{b, mine}; }", "mod tests { use super::{b}; }", {"mine"}),
    ],
)
def test_an_import_loses_only_the_private_name(language, source, rest, unbound):
    assert without_imports(source, language, {"mine"}) == (rest, unbound)
