"""The governor and the ledger in plain words."""

from collections.abc import Sequence
from statistics import fmean

from bandit_py.core import events as e
from bandit_py.core.governor.arms import STAGES, Draw, Offer
from bandit_py.core.ledger.state import Claim, Ledger, LeverState, MeasureState
from bandit_py.core.text import count, list_some, one_line

BARS = "▁▂▃▄▅▆▇█"
_RULES = {
    "new": "as it is new, and yet to be tried",
    "thrift": "for the most success per dollar",
    "worth": "for the best chance less its cost, in the last round",
    "only": "as the only arm left",
}


def describe_draw(draw: Draw) -> str:
    offers = list_some([_offer(offer) for offer in draw.offers], 4)
    skipped = f"; passed over: {list_some(draw.passed_over)}" if draw.passed_over else ""
    return f"drawn {_RULES[draw.rule]} ({STAGES[draw.stage]}: {offers}{skipped})"


def _offer(offer: Offer) -> str:
    price = "unknown cost" if offer.cost_usd is None else f"${offer.cost_usd:.3g}"
    return f"{offer.arm} {offer.chance:.0%} at {price}"


def describe_ledger_event(event: e.LedgerEvent) -> str:
    match event:
        case e.MeasureRead(values=values) if values:
            return f"measure {event.name}: {fmean(values):.6g}"
        case e.MeasureRead():
            return f"measure {event.name}: no reading, since {event.problem}"
        case e.LeverPulled():
            moves = [
                f"{name} {fmean(move.before):.6g} → {fmean(move.after):.6g}"
                for name, move in event.moves.items()
            ]
            moves += [f"{name}: no reading, since {why}" for name, why in event.problems.items()]
            found = "; ".join(moves) or "no reading of its own"
            return f"lever {event.name}, pulled by card {event.by_card}: {found}"
        case e.LeverFrozen():
            return f"FROZEN lever {event.name}: {event.reason}. See: factory confidence"
        case e.LeversDrawn():
            ranked = sorted(event.draws.items(), key=lambda pair: -pair[1])
            return f"levers drawn: {list_some([f'{name} {draw:.2f}' for name, draw in ranked])}"
    return f"{event.type.replace('.', ' ')}: {event.name}".removesuffix(": ")


def describe_phase(ledger: Ledger) -> str:
    if ledger.phase == "governor":
        return "Phase: governor. Thompson draws order the lever cards."
    return (
        "Phase: bootstrap. The governor takes over once a measure is corroborated by one of "
        "another source, and two levers have been pulled."
    )


def measure_lines(gauge: MeasureState) -> list[str]:
    measure, values = gauge.measure, [value for _, value in gauge.history]
    facts = [f"{measure.direction} is better", f"source {measure.source}"]
    facts += [f"floor {measure.floor:g}"] if measure.floor is not None else []
    facts += [f"every {measure.every_seconds:g} s"] if measure.every_seconds else []
    reading = (
        f"{values[-1]:.6g}, noise {gauge.noise:.2g}  {sparkline(values[-30:])}"
        if values
        else "none yet"
    )
    return [
        f"measure {measure.name}: {_standing(gauge.claim, gauge.claim.status)}",
        f"`{one_line(measure.command)}` ({', '.join(facts)})",
        f"reading: {reading}",
        *([f"no reading last time, since {gauge.problem}"] if gauge.problem else []),
        *gauge.claim.evidence,
    ]


def lever_lines(bet: LeverState) -> list[str]:
    lever = bet.lever
    return [
        f"lever {lever.name}: {_standing(bet.claim, bet.status)}",
        f"{one_line(lever.hypothesis) or 'This kind of work'} → {lever.measure}",
        f"{count(bet.pulls, 'pull')}, {bet.claim.agreed} paid",
        *([f"{bet.frozen}. If it is sound: factory lever thaw {lever.name}"] if bet.frozen else []),
        *bet.claim.evidence,
    ]


def _standing(claim: Claim, status: str) -> str:
    return f"{status}, standing {claim.standing:.2f}, {min(claim.probability, 0.999):.1%} sure"


def sparkline(values: Sequence[float], least: float | None = None) -> str:
    low = min(values, default=0) if least is None else least
    span = max(values, default=0) - low or 1
    return "".join(BARS[round((value - low) / span * (len(BARS) - 1))] for value in values)
