"""Which test libraries a TOML file takes from a path or a git address."""

import pytest

from bandit_py.gate.guard.library_sources import foreign_libraries


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("Cargo.toml", '[dev-dependencies]\nrstest={path="mine"}', {"rstest"}),
        ("Cargo.toml", '[dev-dependencies]\nrstest.git = "mine"', {"rstest"}),
        ("Cargo.toml", '[dev-dependencies]\n# rstest = { path = "mine" }\nrstest = "1"', set()),
        ("pyproject.toml", '[tool.uv.sources.pytest]\npath = "mine"', {"pytest"}),
        ("pyproject.toml", '[tool.pytest]\npath = "tests"', set()),
        ("pyproject.toml", 'dependencies = ["pytest @ file:///mine"]', {"pytest"}),
        ("Pipfile", '[dev-packages]\npytest = {git = "mine", editable = true}', {"pytest"}),
        ("uv.lock", '[[package]]\nsource = { git = "mine" }\nname = "pytest"', {"pytest"}),
        ("uv.lock", '[[package]]\nname = "pytest"\nsource = {\ngit = "mine" }', {"pytest"}),
    ],
)
def test_a_library_from_elsewhere_is_found_however_it_is_written(path, text, names):
    assert {name for name, _ in foreign_libraries(path, text)} == names
