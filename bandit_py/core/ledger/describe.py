"""Describes the ledger and its events for people."""

from collections.abc import Sequence
from statistics import fmean

from bandit_py.core import events as e
from bandit_py.core.ledger.state import Claim, Ledger, LeverState, MeasureState
from bandit_py.core.text import count, list_some, one_line

BARS = "▁▂▃▄▅▆▇█"
SPARKLINE_READINGS = 30


def describe_ledger_event(event: e.LedgerEvent) -> str:
    """Return one line that says what happened to a measure or a lever."""
    match event:
        case e.MeasureRead(values=values) if values:
            return f"measure {event.name}: {fmean(values):.6g}"
        case e.MeasureRead():
            return f"measure {event.name}: no reading, since {event.problem}"
        case e.LeverPulled():
            return _describe_pull(event)
        case e.LeverFrozen():
            return f"FROZEN lever {event.name}: {event.reason}. See: factory confidence"
        case e.LeversDrawn():
            ranked = sorted(event.draws.items(), key=lambda pair: -pair[1])
            return f"levers drawn: {list_some([f'{name} {draw:.2f}' for name, draw in ranked])}"
    return f"{event.type.replace('.', ' ')}: {event.name}".removesuffix(": ")


def _describe_pull(pull: e.LeverPulled) -> str:
    """Return one line with each measure's reading before and after a lever's card landed."""
    readings = [
        f"{name} {fmean(move.before):.6g} → {fmean(move.after):.6g}"
        for name, move in pull.moves.items()
    ]
    readings += [f"{name}: no reading, since {why}" for name, why in pull.problems.items()]
    summary = "; ".join(readings) or "no reading of its own"
    return f"lever {pull.name}, pulled by card {pull.by_card}: {summary}"


def describe_phase(ledger: Ledger) -> str:
    """Return a sentence on whether the ledger knows enough yet to order the levers' cards."""
    if ledger.phase == "governor":
        return "Phase: governor. Thompson draws order the lever cards."
    return (
        "Phase: bootstrap. The governor takes over once a measure is corroborated by one of "
        "another source, and two levers have been pulled."
    )


def measure_lines(state: MeasureState) -> list[str]:
    """Return a heading for a measure, then its definition, its readings and its evidence."""
    measure = state.measure
    facts = [f"{measure.direction} is better", f"source {measure.source}"]
    if measure.floor is not None:
        facts.append(f"floor {measure.floor:g}")
    if measure.every_seconds:
        facts.append(f"every {measure.every_seconds:g} s")
    lines = [
        f"measure {measure.name}: {_describe_claim(state.claim, state.claim.status)}",
        f"`{one_line(measure.command)}` ({', '.join(facts)})",
        f"reading: {_describe_readings(state)}",
    ]
    if state.problem:
        lines.append(f"no reading last time, since {state.problem}")
    return lines + state.claim.evidence


def lever_lines(state: LeverState) -> list[str]:
    """Return a heading for a lever, then its hypothesis, its record and its evidence."""
    lever = state.lever
    lines = [
        f"lever {lever.name}: {_describe_claim(state.claim, state.status)}",
        f"{one_line(lever.hypothesis) or 'This kind of work'} → {lever.measure}",
        f"{count(state.pulls, 'pull')}, {state.claim.agreed} paid",
    ]
    if state.frozen:
        lines.append(f"{state.frozen}. If it is sound: factory lever thaw {lever.name}")
    return lines + state.claim.evidence


def sparkline(values: Sequence[float], least: float | None = None) -> str:
    """Return a bar character for each value, scaled from `least` or the lowest to the highest."""
    low = min(values, default=0) if least is None else least
    span = (max(values, default=0) - low) or 1
    return "".join(BARS[round((value - low) / span * (len(BARS) - 1))] for value in values)


def _describe_readings(state: MeasureState) -> str:
    """Return a measure's latest value, its noise and a sparkline of its recent values."""
    values = [value for _, value in state.history]
    if not values:
        return "none yet"
    return f"{values[-1]:.6g}, noise {state.noise:.2g}  {sparkline(values[-SPARKLINE_READINGS:])}"


def _describe_claim(claim: Claim, status: str) -> str:
    """Return `status` with the claim's two scores. Its probability never shows as 100%."""
    return f"{status}, standing {claim.standing:.2f}, {min(claim.probability, 0.999):.1%} sure"
