"""The commands about the crew."""

from collections.abc import Iterator
from dataclasses import asdict
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer

from bandit_py.cli.common import Agent, AsJson, Model, given, here
from bandit_py.cli.output import say, say_json
from bandit_py.core.errors import FactoryError
from bandit_py.core.goal_story import bet_lines, gauge_lines, tell_phase
from bandit_py.core.ledger import ESTABLISHED_AT
from bandit_py.core.text import count, one_line, some
from bandit_py.core.views import ledger_view

if TYPE_CHECKING:
    from bandit_py.actions.crew import Member
    from bandit_py.core.track_record import Judgement

BANDS = ((0.9, "0.9 to 1"), (0.7, "0.7 to 0.9"), (0.5, "0.5 to 0.7"), (0, "under 0.5"))


def serf(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The new serf.")] = None,
    role: Annotated[
        str | None, typer.Option("--role", metavar="ROLE", help="Start from this role's prompt.")
    ] = None,
    mission: Annotated[str | None, typer.Option(metavar="TEXT", help="What it is for.")] = None,
    card: Annotated[int | None, typer.Option(metavar="ID", help="Give it this card.")] = None,
    agent: Agent = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Make a serf that can be summoned or given cards. With no name, show the crew."""
    from bandit_py.actions import crew

    fields = given(role=role, mission=mission, agent=agent, model=model)
    if name is not None:
        crew.add_serf(here(), name.lower(), fields, card)
        task = f", and does card {card}" if card else ""
        say(f"The serf {name.lower()} is in .bandit/serfs/{name.lower()}/{task}.", err=as_json)
    elif fields or card:
        raise FactoryError("Name the serf, as in: factory serf db-expert --mission TEXT")
    elif not as_json:
        for member in crew.crew_tree(here()):
            say("\n".join(_branch(member, "", "")))
    if as_json:
        say_json(list(map(_member_view, crew.crew_tree(here()))))


def _member_view(member: "Member") -> dict[str, object]:
    return {
        "name": member.name,
        "mission": member.serf.mission,
        "seat": member.seat or None,
        "called_for_one_card": member.one_shots,
        "children": list(map(_member_view, member.children)),
    }


def _branch(member: "Member", lead: str, indent: str) -> Iterator[str]:
    seat = f" [{member.seat}]" if member.seat else ""
    yield f"{lead}{member.name}{seat}  {one_line(member.serf.mission or '', 70)}".rstrip()
    for child in member.children:
        is_last = child is member.children[-1] and not member.one_shots
        yield from _branch(
            child, indent + ("└─ " if is_last else "├─ "), indent + ("   " if is_last else "│  ")
        )
    if member.one_shots:
        yield f"{indent}└─ called for one card: {some(member.one_shots)}"


def confidence(as_json: AsJson = False) -> None:
    """Show the ledger's claims, and each grader's stated confidence beside its record."""
    from bandit_py.actions import crew
    from bandit_py.cli.goals import say_claims

    records = crew.track_records(factory := here())
    ledger = factory.store.state.ledger
    if as_json:
        graders = {model: list(map(asdict, found)) for model, found in records.items()}
        say_json(
            {
                **ledger_view(ledger),
                "graders": graders,
                "inherited": factory.store.state.family.claims,
            }
        )
        return
    if say_claims(
        [*map(bet_lines, ledger.bets.values()), *map(gauge_lines, ledger.gauges.values())]
    ):
        say(f"{tell_phase(ledger)}\nA claim is established at {ESTABLISHED_AT:.0%} sure.\n")
    if inherited := factory.store.state.family.claims:
        say_claims([["Established in child factories", *inherited]])
    if not records:
        say("No verdicts yet. They come as cards are graded.")
    for model, found in records.items():
        unreadable = sum(judgement.verdict == "unreadable" for judgement in found)
        contradicted = sum(j.verdict == "pass" and j.sequel == "the gate was red" for j in found)
        totals = f"{unreadable} unreadable, {count(contradicted, 'contradiction')} of the gate"
        say(f"{model}: {count(len(found), 'verdict')}, {totals}", bold=True)
        for line in _calibration(found):
            say(f"  {line}")
    if records:
        say("\nWork counts as good if it landed and was neither reverted nor reopened.")


def _calibration(found: list["Judgement"]) -> Iterator[str]:
    bands: dict[str, list[Judgement]] = {label: [] for _, label in (*BANDS, (0, "not stated"))}
    for judgement in (j for j in found if j.was_right is not None):
        stated = judgement.confidence
        fitting = (label for least, label in BANDS if stated is not None and stated >= least)
        bands[next(fitting, "not stated")].append(judgement)
    for label, members in bands.items():
        if members:
            right = sum(bool(judgement.was_right) for judgement in members)
            mean = fmean(judgement.confidence or 0 for judgement in members)
            said = f", said {mean:.0%}" if label != "not stated" else ""
            record = f"right in {right} of {len(members)} ({right / len(members):.0%})"
            yield f"confidence {label}{said}: {record}"
