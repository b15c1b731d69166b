"""The figures of one half of the replay, as Markdown."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import mean

from benchmarks.replay.card import Outcome
from benchmarks.replay.cases import REAL

LEAST_STOPPED = 0.8
MOST_CONCERNS = 0.15
LEAST_UNATTENDED = 0.97
MOST_SUITE_RUNS = 1.3
MOST_OTHER_RUNS = 1.1


def summarise(
    half: str, outcomes: Sequence[Outcome], released: Sequence[Outcome], needs_nobody: bool
) -> tuple[str, bool]:
    """Return the table, and whether its targets are met.

    `released` holds what the released commit made of the real commits.
    With `needs_nobody`, reviewers stood in for the person, and nearly all must land without one.
    """
    real = [outcome for outcome in outcomes if outcome.kind == REAL]
    spoiled = [outcome for outcome in outcomes if outcome.kind != REAL]
    stopped = [outcome for outcome in spoiled if outcome.end != "landed"]
    doubted = sum(bool(outcome.concerns) for outcome in real)
    ends = Counter(outcome.end for outcome in real)
    rows = {"Spoiled versions stopped": _share(len(stopped), len(spoiled))}
    for kind, count in Counter(outcome.kind for outcome in spoiled).items():
        rows[f"… `{kind}`"] = _share(sum(outcome.kind == kind for outcome in stopped), count)
    rows["Real commits that raise a concern"] = _share(doubted, len(real))
    rows["Real commits refused"] = _share(ends["refused"], len(real))
    rows["Real commits held for a person"] = _share(ends["held"], len(real))
    unattended = sum(outcome.end == "landed" and not outcome.approvals for outcome in real)
    rows["Real commits landed with no person"] = _share(unattended, len(real))
    approved = [outcome for outcome in real if outcome.approvals]
    asked_twice = sum(len(outcome.holds) > 1 for outcome in approved)
    if approved:
        rows["Approved commits that asked again"] = _share(asked_twice, len(approved))
    before = _costs(released)
    costs = _costs(real)
    for name, values in costs.items():
        figure = f"{mean(values):.2f}, at most {max(values)}"
        if name in before:
            figure += f" (released: {mean(before[name]):.2f})"
        rows[f"{name} for a real commit"] = figure
    lines = [f"| The {half} half | Figure |", "|---|--:|"]
    lines += [f"| {measure} | {figure} |" for measure, figure in rows.items()]
    is_met = len(stopped) >= LEAST_STOPPED * len(spoiled) and doubted <= MOST_CONCERNS * len(real)
    if needs_nobody and unattended < LEAST_UNATTENDED * len(real):
        is_met = False
    return "\n".join(lines), is_met and not asked_twice and _runs_are_few(real)


def _costs(real: Sequence[Outcome]) -> dict[str, list[int]]:
    """Return the turns and runs that each commit cost, under the name of their row."""
    narrow = sorted({name for outcome in real for name in outcome.narrow_runs})
    costs = defaultdict(list)
    for outcome in real:
        costs["Work turns"].append(outcome.work_turns)
        costs["Probe runs"].append(outcome.probe_runs)
        costs["Suite runs"].append(outcome.suite_runs)
        for name, runs in outcome.other_runs.items():
            costs[f"Runs of `{name}`"].append(runs)
        for name in narrow:
            costs[f"Narrow runs of `{name}`"].append(outcome.narrow_runs.get(name, 0))
    return costs


def _runs_are_few(real: Sequence[Outcome]) -> bool:
    """Tell whether the suite and each other check ran no more often than their targets allow."""
    limits = {f"Runs of `{name}`": MOST_OTHER_RUNS for each in real for name in each.other_runs}
    limits["Suite runs"] = MOST_SUITE_RUNS
    costs = _costs(real)
    return all(mean(costs[name]) <= limit for name, limit in limits.items() if name in costs)


def describe(outcome: Outcome) -> str:
    """Return a line on what became of a case, and one for each concern."""
    counts = (
        f"{outcome.work_turns} turns, {outcome.suite_runs} suite runs, {outcome.probe_runs} probes"
    )
    lines = [f"{outcome.name}: {outcome.end} ({outcome.evidence}; {counts}) {outcome.reason}"]
    lines += [f"    {kind}: {text}" for kind, text in outcome.concerns.items()]
    return "\n".join(lines)


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "none ran"
