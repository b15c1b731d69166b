"""Breaks the lines that a card changed, and asks whether the card's own tests notice."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from bandit_py.core.events.results import Evidence
from bandit_py.core.events.strength import Concern, Probe
from bandit_py.core.text import count, list_some
from bandit_py.gate.commit_files import LINK_MODE
from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import SetupFailedError
from bandit_py.gate.stages.evidence import with_own_tests
from bandit_py.gate.stages.gate_run import GateRun
from bandit_py.gate.strength.changed_tests import changed_tests, is_product_code
from bandit_py.gate.strength.mutations import ChangedCode, choose
from bandit_py.gate.strength.own_tests import may_run_suite, narrow, without_suites
from bandit_py.gate.strength.probe_languages import probe_language
from bandit_py.gate.strength.probe_runs import ProbeRuns
from bandit_py.system.git.commits import Change, printable_path

MAX_FILES = 40
MAX_FILE_CHARACTERS = 500_000
# Honest tests miss some probes. A concern takes this many survivors, or two if no more exist.
ENOUGH_SURVIVORS = 3
_IMPORT = re.compile(r"""\b(from|import|require)[ (]+["']""")
_HUNK = re.compile(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


def run_probes(gate: GateRun, evidence: Evidence) -> Evidence:
    """Record a green gate's probes, and return its evidence: at most `held` if none is noticed."""
    evidence = with_own_tests(gate, evidence)
    gate.why_no_probes = _probe(gate, evidence)
    is_unnoticed = bool(gate.probes) and not any(probe.noticed for probe in gate.probes)
    return "held" if is_unnoticed and evidence == "shown" else evidence


def _probe(gate: GateRun, evidence: Evidence) -> str | None:
    """Run the probes. Return why none ran, or None if some did."""
    if not gate.request.max_probes:
        return "They are switched off for this run."
    if gate.went_red_to_green:
        return "The user's own check went from red to green."
    code = list(_changed_code(gate))
    if not code:
        return "No line of Python, JavaScript, TypeScript, Go or Rust changed that can be probed."
    test_files = changed_tests(gate.guarded).files
    for check in gate.checks_of("actor", "user", "project"):
        for tests in narrow(gate.guarded.candidate, check.command, test_files):
            if tested := [file for file in code if file.language.family == tests.family]:
                own = replace(check, command=tests.command, reports=())
                prober = _Prober(gate, own, tested, "The card's tests")
                return prober.probe(_may_read_source(gate, test_files, tested))
    # With no test, a check that is green on the base too claims nothing. Refactors are like that.
    if test_files or evidence == "shown":
        for whole in gate.checks_of("actor", "user"):
            check = whole if test_files else _part_that_shows(gate, whole)
            if _is_own_check(gate, check, test_files):
                subject = f"The check {check.label}"
                return _Prober(gate, check, code, subject).probe(may_only_read=True)
    if not test_files:
        return "The card adds or changes no test."
    return "No check could be narrowed to the card's own tests."


def _may_read_source(gate: GateRun, test_files: list[str], code: list[ChangedCode]) -> bool:
    """Tell whether a test asks for source text, or names a changed file other than to import it."""
    names = "|".join(re.escape(posixpath.basename(file.path)) for file in code)
    naming = re.compile(rf"getsource|\b({names})")
    texts = (gate.guarded.candidate.text(path) or "" for path in test_files)
    lines = (line for text in texts for line in text.split("\n"))
    return any(naming.search(line) and not _IMPORT.search(line) for line in lines)


def _part_that_shows(gate: GateRun, check: Check) -> Check:
    """Return an actor's check without its suites, if the rest fails on the base and no test did.

    In `pytest && grep -q new a.py`, that is the `grep`. Any other check is returned whole.
    """
    guarded = gate.guarded
    results = gate.runner.results
    before = results.get((check.command, "base+tests")) or results.get((check.command, "base"))
    if check.owner != "actor" or before is None or before.green:
        return check
    if with_status(before.report, "failed") or (before.tally and before.tally.failed):
        return check
    rest = without_suites(guarded.candidate, check.command, guarded.changed_paths)
    if rest == check.command:
        return check
    part = replace(check, command=rest, reports=())
    try:
        result = gate.runner.measure(part, guarded.base_with_new_tests(part), "base+tests")
    except SetupFailedError:
        return check
    return check if result.green else part


def _is_own_check(gate: GateRun, check: Check, test_files: list[str]) -> bool:
    """Tell whether the check runs what the actor wrote for this card, and no suite."""
    if check.owner == "user" and not any(path in check.command for path in test_files):
        return False
    if any(check.command == other.command for other in gate.runner.settings.checks):
        return False
    return not may_run_suite(gate.guarded.candidate, check.command, gate.guarded.changed_paths)


class _Prober:
    """Runs one check on the probes of some files, and gives the gate the results."""

    def __init__(self, gate: GateRun, check: Check, code: list[ChangedCode], subject: str) -> None:
        self._gate = gate
        self._code = {file.path: file for file in code}
        self._subject = subject
        self._build_seconds = max(file.language.build_seconds for file in code)
        self._runs = ProbeRuns(gate, check)

    def probe(self, may_only_read: bool) -> str | None:
        """Run the probes, and raise the concern if it is due. Return why none ran, if none did.

        A check that `may_only_read` the code, as `grep` does, must first show that it runs it.
        """
        if problem := self._runs.problem:
            return problem
        if may_only_read and self._never_runs_code():
            return None
        probes = self._gate.probes
        mutations = [mutation for file in self._code.values() for mutation in file.mutations]
        seed = " ".join(change.after.object for change in self._gate.guarded.changes)
        is_exhaustive = len(mutations) <= self._runs.runs_left
        for mutation in choose(mutations, seed, self._runs.runs_left):
            if not self._runs.can_run:
                is_exhaustive = False
                break
            broken = {mutation.path: mutation.apply(self._code[mutation.path].source)}
            noticed = self._runs.notices(broken, self._build_seconds)
            if noticed is not None:
                path = printable_path(mutation.path)
                probes.append(
                    Probe(path=path, line=mutation.line, text=mutation.text, noticed=noticed)
                )
        if any(probe.noticed for probe in probes):
            return None
        if len(probes) >= ENOUGH_SURVIVORS or (is_exhaustive and len(probes) > 1):
            places = list_some(list(dict.fromkeys(f"{p.path}:{p.line}" for p in probes)))
            self._raise_concern(f"noticed none of {count(len(probes), 'small break')} at {places}")
        elif not may_only_read:
            self._never_runs_code()
        return None if probes else "No break of the changed lines could be built and run."

    def _never_runs_code(self) -> bool:
        """Raise the concern and return True if the check stays green when changed code crashes.

        Where no statement in a function changed, the files are made not to parse.
        """
        files = [file for file in self._code.values() if file.statements]
        if files:
            broken = {file.path: file.with_crashes() for file in files}
            line = files[0].statements[0].range().start.line + 1
            text = "every changed statement was made to crash"
        else:
            files = list(self._code.values())
            broken = {file.path: f"{file.source}\n)(\n" for file in files}
            line = files[0].mutations[0].line
            text = "every changed file was made not to parse"
        if not self._runs.can_run or self._runs.notices(broken, self._build_seconds) is not False:
            return False
        path = printable_path(files[0].path)
        self._gate.probes.append(Probe(path=path, line=line, text=text, noticed=False))
        self._raise_concern(f"never ran the changed code, and stayed green when {text}")
        return True

    def _raise_concern(self, fact: str) -> None:
        """Give the gate the concern `unnoticed`, about the files whose probes survived."""
        paths = tuple(dict.fromkeys(probe.path for probe in self._gate.probes))
        concern = Concern(kind="unnoticed", text=f"{self._subject} {fact}.", subjects=paths)
        self._gate.concerns.append(concern)


def _changed_code(gate: GateRun) -> Iterator[ChangedCode]:
    """Yield the product's changed files that have a line to probe, up to `MAX_FILES`."""
    guarded = gate.guarded
    scratch = {path for c in gate.concerns if c.kind == "scratch" for path in c.subjects}
    changes = [
        (change, language)
        for change in guarded.changes
        if (language := probe_language(change.path))
        and change.after.exists
        and change.after.mode != LINK_MODE
        and change.path not in scratch
        and is_product_code(guarded, change)
    ]
    for change, language in changes[:MAX_FILES]:
        source = guarded.candidate.text(change.path) or ""
        # A file that is not UTF-8 would not be written back as it was.
        if len(source) <= MAX_FILE_CHARACTERS and "\N{REPLACEMENT CHARACTER}" not in source:
            file = ChangedCode(change.path, source, _changed_lines(gate, change, source), language)
            if file.is_searchable and (file.mutations or file.statements):
                yield file


def _changed_lines(gate: GateRun, change: Change, source: str) -> set[int]:
    """Return the numbers of the file's lines that are new, or differ by more than their ends."""
    if not change.before.exists:
        return set(range(1, source.count("\n") + 2))
    options = ("-U0", "--inter-hunk-context=0", "--text", "--no-ext-diff", "--no-color")
    blobs = (change.before.object, change.after.object)
    patch = gate.runner.pool.git.run("diff", *options, "--ignore-space-at-eol", *blobs)
    hunks = ((int(first), int(length or 1)) for first, length in _HUNK.findall(patch))
    return {line for first, length in hunks for line in range(first, first + length)}
