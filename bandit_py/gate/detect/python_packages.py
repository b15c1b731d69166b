"""Finds what pip must install for a Python project's tests, wherever the project lists it."""

import itertools
import re
import shlex
from dataclasses import dataclass

from bandit_py.gate.detect import ci_files
from bandit_py.gate.detect.repository import RepositoryFacts
from bandit_py.gate.toml_data import strings_in, table_at, walk

PYPROJECT = "pyproject.toml"
PIP = ".venv/bin/python -m pip install"
FOR_TESTS = r"(unit)?test(s|ing)?"
FOR_DEVELOPMENT = r"dev(elop(ment)?)?|ci|default"
FOR_FEATURES = r"all|full"
NO_LIST = r"(?!)"
REQUIREMENT_FILES = ("/*requirements*.txt", "/requirements/*.txt", "/test*/*requirements*.txt")
REQUIREMENT = re.compile(r"[A-Za-z][\w.-]*(\[[\w,-]+\])?( *[<>=~!]=? *[\w.*]+,?)*( *;[^$]+)?")
CI_ONLY = re.compile(r"(pip|tox|nox|uv|poetry|hatch|pdm|twine|build|wheel|codecov|coveralls)\b")


@dataclass(frozen=True)
class PipInstall:
    """A `setup` that builds `.venv` with pip, and the text of the lists that it installs."""

    setup: str
    listed: str


def pip_installs(facts: RepositoryFacts) -> list[PipInstall]:
    """Return the smallest install that should run the tests, then one of all that they may need.

    The last leaves out the project itself, since an application often cannot be built.
    """
    if not (_is_package(facts) or facts.matching(*REQUIREMENT_FILES)):
        return []
    purpose = FOR_TESTS
    more = []
    if _install(facts, purpose, []) == _install(facts, NO_LIST, []):  # None is for the tests alone.
        purpose = FOR_DEVELOPMENT
        more = _tox_packages(facts)
    wide = "|".join([FOR_TESTS, FOR_DEVELOPMENT, FOR_FEATURES, *_lists_in_use(facts)])
    needs = strings_in((table_at(facts.toml(PYPROJECT), "project") or {}).get("dependencies"))
    installs = [
        _install(facts, purpose, more),
        _install(facts, wide, _tox_packages(facts) + _ci_packages(facts)),
        _install(facts, purpose, needs + more, with_project=False),
    ]
    return list(dict.fromkeys(installs))


def _install(
    facts: RepositoryFacts, purpose: str, more: list[str], with_project: bool = True
) -> PipInstall:
    """Return the install of the project, pytest, and the lists whose name matches `purpose`."""

    def wanted(lists: dict[str, object] | None) -> dict[str, object]:
        """Return the lists that serve the purpose."""
        return {name: items for name, items in (lists or {}).items() if re.fullmatch(purpose, name)}

    files = [
        name
        for name in facts.matching(*REQUIREMENT_FILES)
        if name == "requirements.txt" or wanted(dict.fromkeys(re.findall("[a-z]+", name)))
    ]
    extras = wanted(_extras(facts))
    groups = wanted(table_at(facts.toml(PYPROJECT), "dependency-groups"))
    packages = strings_in(wanted(_tool_lists(facts))) + more
    if not with_project:
        packages += strings_in(extras)
    packages = [name for name in dict.fromkeys(packages) if REQUIREMENT.fullmatch(name)]
    listed = "\n".join([*map(facts.text, files), *strings_in([extras, groups]), *packages])
    words = [word for name in files for word in ("-r", name)]
    if with_project and _is_package(facts):
        words += ["-e", f".[{','.join(extras)}]" if extras else "."]
    words += [word for name in groups for word in ("--group", name)]
    words += packages
    if not re.search(r"(?m)^pytest(?![\w-])", listed):
        words.append("pytest")
    newer_pip = f"{PIP} 'pip>=25.1' && " if groups else ""  # The first that knows `--group`.
    setup = f"python3 -m venv .venv && {newer_pip}{PIP} {shlex.join(words)}"
    return PipInstall(setup, f"{listed}\npytest")


def _is_package(facts: RepositoryFacts) -> bool:
    """Tell whether pip can install the project itself."""
    is_declared = not facts.toml(PYPROJECT).keys().isdisjoint(("project", "build-system"))
    return is_declared or facts.has("setup.py")


def _extras(facts: RepositoryFacts) -> dict[str, object]:
    """Return the project's extras by name. Those of setup.py are a guess, which pip forgives."""
    in_code = facts.text("setup.py").partition("extras_require")[2]
    extras: dict[str, object] = dict.fromkeys(re.findall(r"""["'](\w+)["']\s*:""", in_code))
    extras |= facts.ini("setup.cfg").get("options.extras_require", {})
    return extras | (table_at(facts.toml(PYPROJECT), "project", "optional-dependencies") or {})


def _tool_lists(facts: RepositoryFacts) -> dict[str, object]:
    """Return the lists of packages that only Poetry, Hatch, PDM or uv would read, by name."""
    tools = table_at(facts.toml(PYPROJECT), "tool")
    lists = dict(table_at(tools, "pdm", "dev-dependencies") or {})
    for tool in ("uv", "poetry", "rye"):
        if found := (table_at(tools, tool) or {}).get("dev-dependencies"):
            lists["dev"] = list(found) if isinstance(found, dict) else found
    for name, group in (table_at(tools, "poetry", "group") or {}).items():
        lists[name] = list(table_at(group, "dependencies") or {})
    for name, env in (table_at(tools, "hatch", "envs") or {}).items():
        found = [value for key, value in walk(env) if key.endswith("dependencies")]
        lists[name.removeprefix("hatch-")] = found
    return lists


def _tox_packages(facts: RepositoryFacts) -> list[str]:
    """Return what tox installs in every environment."""
    lines = facts.ini("tox.ini").get("testenv", {}).get("deps", "").splitlines()
    base = table_at(facts.toml(PYPROJECT), "tool", "tox", "env_run_base") or {}
    return [line.partition("#")[0].strip() for line in lines] + strings_in(base.get("deps"))


def _lists_in_use(facts: RepositoryFacts) -> list[str]:
    """Return the extras and groups that tox or CI installs, but not those for the manual."""
    tox = facts.ini("tox.ini").get("testenv", {})
    texts = [tox.get("extras", ""), tox.get("dependency_groups", "")]
    for call in ci_files.commands(facts):
        texts += re.findall(r"\binstall .*\.\[(.*?)\]", " ".join(call.words))
    return [name for name in re.findall(r"[\w-]+", " ".join(texts)) if not name.startswith("doc")]


def _ci_packages(facts: RepositoryFacts) -> list[str]:
    """Return the packages that CI installs by name together with pytest."""
    packages = []
    for call in ci_files.commands(facts):
        if re.search(r"\bpip3? install .*\bpytest", " ".join(call.words)):
            words = call.words[call.words.index("install") :]
            pairs = itertools.pairwise(words)
            named = [word for before, word in pairs if before not in ("-r", "-c", "--group")]
            packages += [word for word in named if not CI_ONLY.match(word)]
    return packages
