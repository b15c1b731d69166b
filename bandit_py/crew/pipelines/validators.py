"""Runs the mechanical checks that a pipeline names for a document."""

import re
from collections.abc import Callable, Iterator

from bandit_py.core.errors import FactoryError
from bandit_py.core.phases.document import read_phases
from bandit_py.crew.pipelines import contracts, specs
from bandit_py.crew.pipelines.blocks import split_blocks
from bandit_py.crew.pipelines.draft import DraftDocument

MAX_PROBLEMS = 12
MAX_BRIEF_CHARACTERS = 12_000


def validate(draft: DraftDocument) -> None:
    """Raise `FactoryError` with the draft's problems, all at once since each retry costs a turn."""
    problems = list(specs.missing_sections(draft.text, draft.document.sections))
    for name in draft.document.validators:
        problems += VALIDATORS[name](draft)
    if problems:
        raise FactoryError("\n".join(problems[:MAX_PROBLEMS]))


def _phases(draft: DraftDocument) -> Iterator[str]:
    """Yield problems for phases that lack criteria, a check or risks, or have too many criteria."""
    try:
        phases = read_phases(draft.text, draft.document.path)
    except FactoryError as error:
        yield str(error)
        return
    for phase in phases:
        name = f"Phase {phase.number}"
        size = len(phase.accept)
        if not size:
            yield f"{name} has no acceptance criteria."
        if draft.max_criteria and size > draft.max_criteria:
            yield f"{name} has {size} criteria, over the {draft.max_criteria} of a card. Split it."
        if not phase.checks and not specs.stated_words(phase.body, "No check"):
            yield (
                f"{name} needs a check: under `### Checks`, an item that is a command in backticks "
                "and nothing else. Or else a line `No check: WHY`."
            )
        if not re.search(r"(?im)^[-#*_> ]{0,9}risks?\b|\brisks?[*_]{0,2}:", phase.body):
            yield f"{name} needs a line `Risks: …`."


def _importable(draft: DraftDocument) -> Iterator[str]:
    """Yield the problem that keeps the document from being imported as cards, if there is one."""
    try:
        read_phases(draft.text, draft.document.path)
    except FactoryError as error:
        yield str(error)


def _blocking(draft: DraftDocument) -> Iterator[str]:
    """Yield a problem if `## Blocking issues` is not a list."""
    if not draft.items("Blocking issues"):
        yield "`## Blocking issues` must be a list, with items such as `- B1: WHAT`."


def _brief(draft: DraftDocument) -> Iterator[str]:
    """Yield a problem if the document is too long for one that every agent reads on every turn."""
    if len(draft.text) > MAX_BRIEF_CHARACTERS:
        yield f"It has {len(draft.text):,} characters. Cut it to {MAX_BRIEF_CHARACTERS:,}."


def _untagged(draft: DraftDocument) -> Iterator[str]:
    """Yield a problem for each tagged block in the document, since those belong to other tools."""
    for block in split_blocks(draft.text)[1]:
        yield f"Leave out the tagged block {block.splitlines()[0][:80]}, or put it in a fence."


VALIDATORS: dict[str, Callable[[DraftDocument], Iterator[str]]] = {
    "requirements": specs.requirements,
    "criteria": specs.criteria,
    "tier": specs.tier,
    "stories": specs.stories,
    "coverage": specs.coverage,
    "contracts": contracts.contracts,
    "dbml": contracts.dbml,
    "phases": _phases,
    "importable": _importable,
    "blocking": _blocking,
    "brief": _brief,
    "untagged": _untagged,
}
