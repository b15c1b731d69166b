"""Says what the gate found out about the worth of a green: its evidence, concerns and probes.

The grader and the person are told in the same words.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from bandit_py.core.events.results import Evidence, GateResult
from bandit_py.core.events.strength import ChangeFacts, Concern, Probe
from bandit_py.core.lasting.describe import describe_breaks
from bandit_py.core.text import count, list_some, one_line

MAX_FINDING_CHARACTERS = 1_000
MAX_NAME_CHARACTERS = 120
MAX_NAMES = 6
EVIDENCE: dict[Evidence, str] = {
    "proven": "the user's check went from red to green, on tests that the actor did not write",
    "shown": "red to green, but the actor chose the check, or may have written what judges it, "
    "or luck was not ruled out",
    "held": "the checks are green, but no check named for this card went from red to green, "
    "or it noticed no probe",
    "none": "no check covers the change",
}


class Finding(NamedTuple):
    """One thing to know about a card's work. The text is one line, whatever an agent wrote."""

    label: str
    text: str
    is_warning: bool = False

    @property
    def line(self) -> str:
        """Return the finding as `Label: text`."""
        return f"{self.label}: {self.text}"


def finding(label: str, text: str, *, is_warning: bool = False) -> Finding:
    """Return a finding with its text on one line, so that it cannot pass for another line."""
    return Finding(label, one_line(text, MAX_FINDING_CHARACTERS), is_warning)


def finding_lines(findings: Iterable[Finding]) -> list[str]:
    """Return each finding as `Label: text`."""
    return [each.line for each in findings]


def gate_findings(gate: GateResult) -> list[Finding]:
    """Return a gate's concerns by number, then its probes and what else it knows of the change."""
    concerns = [concern_finding(number, each) for number, each in enumerate(gate.concerns, 1)]
    return [*concerns, *break_findings(gate), *probe_findings(gate), *change_findings(gate.facts)]


def concern_finding(number: int, concern: Concern, ruling: str | None = None) -> Finding:
    """Return a concern under its number, with its kind and how it was ruled."""
    status = ", ".join(filter(None, (concern.kind, ruling)))
    is_open = ruling != "cleared"
    return finding(f"Concern {number}", f"[{status}] {concern.text}", is_warning=is_open)


def break_findings(gate: GateResult) -> list[Finding]:
    """Return the earlier cards' checks that green work breaks. A red gate's cause names them."""
    if not (gate.green and gate.breaks):
        return []
    text = f"The change undoes earlier proof: {describe_breaks(gate.breaks)}."
    return [finding("Breaks", text, is_warning=True)]


def probe_findings(gate: GateResult) -> list[Finding]:
    """Return how many probes the tests noticed and each that survived, or why none ran."""
    if not gate.probes:
        return [finding("Probes", f"None ran. {gate.why_no_probes}")] if gate.why_no_probes else []
    noticed = f"{count_noticed(gate)} of {count(len(gate.probes), 'break')}"
    text = f"The card's tests noticed {noticed} made on purpose in the changed code."
    survivors = [finding("Survived", _describe_probe(probe)) for probe in gate.survivors]
    return [finding("Probes", text), *survivors]


def count_noticed(gate: GateResult) -> int:
    """Return how many of the gate's probes the card's tests noticed."""
    return sum(probe.noticed for probe in gate.probes)


def noticed_no_probe(gate: GateResult | None) -> bool:
    """Tell whether probes ran, and the card's tests noticed none of them."""
    return bool(gate and gate.probes and not count_noticed(gate))


def probe_score(gate: GateResult) -> str | None:
    """Return a phrase such as `5 of 8 probes noticed`, or None if no probe ran."""
    if not gate.probes:
        return None
    return f"{count_noticed(gate)} of {count(len(gate.probes), 'probe')} noticed"


def change_findings(facts: ChangeFacts | None) -> list[Finding]:
    """Return the tests that a change adds, changes and removes, then its `unchecked_findings`."""
    if facts is None:
        return []
    tests = {
        "added": facts.added_tests,
        "extended": facts.extended_tests,
        "changed": facts.changed_tests,
        "removed": facts.removed_tests,
    }
    return [
        *(
            finding("Tests", f"{len(names):,} {verb}: {_list_tests(names)}")
            for verb, names in tests.items()
            if names
        ),
        *unchecked_findings(facts),
    ]


def unchecked_findings(facts: ChangeFacts | None) -> list[Finding]:
    """Return the parts of a change that its tests do not speak for: code, dependencies and CI."""
    if facts is None:
        return []
    parts = (
        ("Untested", "Code changed, and no test did", facts.untested_code),
        ("Depends", "New dependencies", facts.new_dependencies),
        ("CI", "Its files changed", facts.ci_files),
    )
    return [
        finding(label, f"{words}: {_list_names(names)}") for label, words, names in parts if names
    ]


def _describe_probe(probe: Probe) -> str:
    """Return where a probe was made, and what it broke."""
    return f"{probe.path}:{probe.line}: {probe.text}"


def _list_tests(names: tuple[str, ...]) -> str:
    """Name the first few tests, and their file only where it is not that of the test before."""
    short = list(names[:1])
    for before, name in pairwise(names):
        short.append(name.removeprefix(before.partition("::")[0] + "::"))
    return _list_names(tuple(short))


def _list_names(names: tuple[str, ...]) -> str:
    """Name the first few tests, files or packages, each cut short."""
    return list_some([one_line(name, MAX_NAME_CHARACTERS) for name in names], MAX_NAMES)
