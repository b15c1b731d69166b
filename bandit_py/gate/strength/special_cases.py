"""Finds new branches in the product that single out the inputs of the card's own tests."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bandit_py.core.events.strength import Concern
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.strength.changed_tests import MAX_FILES_READ, ChangedTests, split_source
from bandit_py.gate.strength.probe_languages import Language, Rule, probe_language
from bandit_py.gate.strength.source_text import MAX_PARSED_CHARACTERS, parse
from bandit_py.gate.strength.wording import list_names, stored_names

if TYPE_CHECKING:
    from ast_grep_py import SgNode

ENOUGH_INPUTS = 3  # In one condition, these are a concern whatever the branch answers.
MIN_SAMPLE_CHARACTERS = 6
# Honest code shares keywords, options and separators with its tests. Sample data is neither.
_VOCABULARY = re.compile(r"\W*[A-Za-z_][\w.-]*\W*|\W*|(\\\w+)+")


def special_case_concern(guarded: GuardedChanges, tests: ChangedTests) -> Concern | None:
    """Return the concern if new code branches on sample data that the card's tests bring."""
    samples: set[str] = set()
    expected: set[str] = set()
    for path in tests.files[:MAX_FILES_READ]:
        now = _file_literals(path, split_source(path, guarded.candidate.text(path) or "")[1])
        before = _file_literals(path, split_source(path, guarded.base.text(path) or "")[1])
        samples.update(filter(_is_sample, now - before))
        expected |= now
    paths = tests.code_files[:MAX_FILES_READ] if samples else []
    found = {path: sorted(_singled_out(guarded, path, samples, expected)) for path in paths}
    found = {path: inputs for path, inputs in found.items() if inputs}
    if not found:
        return None
    inputs = list_names(f"`{each}`" for inputs in found.values() for each in inputs)
    return Concern(
        kind="special-case",
        text=f"New code in {list_names(found)} branches on the very inputs of the card's tests: "
        f"{inputs}. Make it work for every such input, or say why these are special.",
        subjects=stored_names(found),
    )


def _singled_out(
    guarded: GuardedChanges, path: str, samples: set[str], expected: set[str]
) -> set[str]:
    """Return the samples in new conditions that list several, or lead to an expected literal."""
    language = probe_language(path)
    source = split_source(path, guarded.candidate.text(path) or "")[0]
    if not language or len(source) > MAX_PARSED_CHARACTERS:
        return set()
    before = split_source(path, guarded.base.text(path) or "")[0]
    new_samples = {sample for sample in samples if sample in source and sample not in before}
    found: set[str] = set()
    if new_samples:
        for condition in parse(source, language.grammar).find_all(**language.condition):
            inputs = _literals(condition, language) & new_samples
            if len(inputs) >= ENOUGH_INPUTS or (
                inputs and expected.intersection(_answers(condition, language))
            ):
                found |= inputs
    return found


def _answers(condition: "SgNode", language: Language) -> Iterator[str]:
    """Yield the literals that a condition's branch gives, if it computes nothing."""
    parent = condition.parent()
    branch = parent.field("consequence") if parent else None
    if branch and not re.search(
        r"\b(raise|throw|if)\b|\b(?!Ok|Some|to_string)\w+\(", branch.text()
    ):
        yield from _literals(branch, language)


def _is_sample(literal: str) -> bool:
    """Tell whether a literal is too particular for code and tests to share by design."""
    return len(literal) >= MIN_SAMPLE_CHARACTERS and not _VOCABULARY.fullmatch(literal)


def _file_literals(path: str, source: str) -> set[str]:
    """Return the strings and numbers in a file's source, if its language is known."""
    language = probe_language(path)
    if not language or len(source) > MAX_PARSED_CHARACTERS:
        return set()
    return _literals(parse(source, language.grammar), language)


def _literals(node: "SgNode", language: Language) -> set[str]:
    """Return the strings, without their quotes, and the numbers in a node."""
    query: Rule = {"any": [language.string, language.number]}
    return {each.text() for each in node.find_all(**query)}
