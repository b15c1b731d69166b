"""`factory confidence`."""

from collections.abc import Iterator
from dataclasses import asdict
from statistics import fmean

from bandit_py.actions.agents import serfs
from bandit_py.cli.learn.ledger_shared import say_claims
from bandit_py.cli.options import AsJson, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.core.cards.verdict_accuracy import Judgement
from bandit_py.core.describe.json_views import ledger_view
from bandit_py.core.ledger.describe import describe_phase, lever_lines, measure_lines
from bandit_py.core.ledger.state import ESTABLISHED_AT
from bandit_py.core.text import count

BANDS = ((0.9, "0.9 to 1"), (0.7, "0.7 to 0.9"), (0.5, "0.5 to 0.7"), (0, "under 0.5"))


def confidence(as_json: AsJson = False) -> None:
    """Show the ledger's claims, and each grader's stated confidence beside its record."""
    factory = open_current_factory()
    records = serfs.track_records(factory)
    ledger = factory.store.state.ledger
    inherited = factory.store.state.family.claims
    if as_json:
        graders = {model: list(map(asdict, judgements)) for model, judgements in records.items()}
        say_json({**ledger_view(ledger), "graders": graders, "inherited": inherited})
        return
    if say_claims(
        [*map(lever_lines, ledger.levers.values()), *map(measure_lines, ledger.measures.values())]
    ):
        say(f"{describe_phase(ledger)}\nA claim is established at {ESTABLISHED_AT:.0%} sure.\n")
    if inherited:
        say_claims([["Established in child factories", *inherited]])
    if not records:
        say("No verdicts yet. They come as cards are graded.")
    for model, judgements in records.items():
        unreadable = sum(1 for judgement in judgements if judgement.verdict == "unreadable")
        contradicted = sum(1 for judgement in judgements if judgement.gate_was_red)
        totals = f"{unreadable} unreadable, {count(contradicted, 'contradiction')} of the gate"
        say(f"{model}: {count(len(judgements), 'verdict')}, {totals}", bold=True)
        for line in _calibration_lines(judgements):
            say(f"  {line}")
    if records:
        say("\nWork counts as good if it landed and was neither reverted nor reopened.")


def _calibration_lines(judgements: list[Judgement]) -> Iterator[str]:
    """Yield a line for each band of stated confidence, with how often its verdicts were right."""
    bands: dict[str, list[Judgement]] = {label: [] for _, label in (*BANDS, (0, "not stated"))}
    for judgement in (each for each in judgements if each.was_right is not None):
        stated = judgement.confidence
        fitting = (label for least, label in BANDS if stated is not None and stated >= least)
        bands[next(fitting, "not stated")].append(judgement)
    for label, members in bands.items():
        if members:
            right = sum(1 for judgement in members if judgement.was_right)
            mean = fmean(judgement.confidence or 0 for judgement in members)
            said = f", said {mean:.0%}" if label != "not stated" else ""
            record = f"right in {right} of {len(members)} ({right / len(members):.0%})"
            yield f"confidence {label}{said}: {record}"
