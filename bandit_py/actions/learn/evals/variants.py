"""Makes the variants that an eval compares: frozen copies of the settings and the serfs' files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from bandit_py.actions.everyday.init import installed_agents
from bandit_py.actions.everyday.start import budget_warning, installed_profile
from bandit_py.actions.factory import Factory
from bandit_py.core.cards.spec import AttemptCount
from bandit_py.core.config.serf import MAIN_ROLES, read_serf
from bandit_py.core.config.settings import RunOptions, Seat, Settings, seat_of
from bandit_py.core.errors import FactoryError
from bandit_py.core.record import Record
from bandit_py.core.state import State
from bandit_py.harness.profiles import load_profiles
from bandit_py.store.config_files import CONFIG, LOCAL_CONFIG, MAX_TEXT_BYTES, PLAN
from bandit_py.store.files import decode, read_file

MAX_VARIANTS = 200
# Named one by one, so that no setting which acts on the world outside can reach a trial.
CARRIED = {
    "agent", "model", "transport", "roles", "rounds", "consult", "grade", "reviewers", "examine",
    "checks", "setup", "copy_files", "keep", "guard", "allow", "check_network", "fetch_private",
    "sandbox", "sandbox_writable", "sandbox_hidden", "sandbox_network", "prices",
    "probes", "probe_seconds", "concerns", "test_changes", "attempts",
    "card_budget_usd", "card_budget_tokens", "stall_seconds", "turn_seconds", "check_seconds",
}  # fmt: skip

Overlay = Mapping[str, bytes | None]  # By path under `.bandit/`. None deletes.


class Variant(Record):
    """One set-up under test: a seat, with the settings and prompts that it runs with."""

    name: str
    seat: Seat  # Of the role under test.
    config: dict[str, Any]
    files: dict[str, str]
    is_edited: bool = False
    checks_after_landing: bool = False  # The hidden checks judge the result, and guide no round.


@dataclass(frozen=True)
class Choices:
    """What the user asked to compare."""

    agents: Sequence[str] = ()
    models: Sequence[str] = ()
    pool: bool = False
    overlays: Sequence[tuple[str, Overlay]] = ()  # Each is compared with the files as they are.
    attempts: Sequence[str] = ()  # As they were typed.


def make_variants(factory: Factory, role: str, choices: Choices) -> list[Variant]:
    """Return a variant for each set of choices. Only `role` changes seats, never its judges."""
    if choices.attempts and role != "actor":
        raise FactoryError("--attempts is about the actor's work. Leave it out with --grader.")
    counts = [Settings.read({"attempts": typed}, "The flag").attempts for typed in choices.attempts]
    with factory.session() as state:
        if choices.pool and (choices.agents or choices.models or not state.settings.pool):
            raise FactoryError("--pool needs a `pool` in config.json, and no --agent or --model.")
        flags = product(choices.agents or (None,), choices.models or (None,))
        asked = [Seat.read({"agent": agent, "model": model}, "The flag") for agent, model in flags]
        seats = list(state.settings.pool) if choices.pool else asked
        first = seats[0].agent or next(iter(installed_agents(factory)), None)
        names = [name for name in state.files if name not in (CONFIG, LOCAL_CONFIG)]
        files = {name: read_file(factory.project.home / name) for name in names}
    variants = [
        _variant(state.settings, first, role, seat, {**files, **overlay}, label)
        for seat, (label, overlay) in product(seats, [("", {}), *choices.overlays])
    ]
    if counts:
        variants = [_with_attempts(*pair) for pair in product(variants, dict.fromkeys(counts))]
    if len(variants) > MAX_VARIANTS:
        raise FactoryError(
            f"That makes {len(variants)} variants, over the limit of {MAX_VARIANTS}. Ask for fewer."
        )
    return variants


def _variant(
    settings: Settings, first: str | None, role: str, seat: Seat, files: Overlay, label: str
) -> Variant:
    """Return the variant in which `seat` plays `role`, with these files under `.bandit/`."""
    texts = {name: decode(content, name) for name, content in files.items() if content is not None}
    serfs = {
        name: read_serf(text, name) for name, text in texts.items() if name.endswith("/serf.md")
    }
    own = serfs.get(f"serfs/{role}/serf.md")
    run = RunOptions(first_installed=first, visible=())
    chosen = seat_of(role, settings, run, own.seat if own else None).overridden_by(seat)
    roles = dict(settings.roles)
    if seat != Seat():
        roles[role] = chosen
        if role == "actor":
            # A specialist takes over the actor's work, so it must not bring in another model.
            roles["specialist"] = chosen
    own_settings = settings.with_seats(settings.agent or first, roles)
    return Variant(
        name=f"{chosen.label} + {label}" if label else chosen.label,
        seat=chosen,
        config=own_settings.model_dump(mode="json", include=CARRIED, exclude_defaults=True),
        files=texts,
        is_edited=bool(label),
    )


def _with_attempts(variant: Variant, attempts: AttemptCount) -> Variant:
    """Return the variant with this many attempts. A hidden check's proof would end them at one."""
    changes = {
        "name": f"{variant.name} + attempts {attempts}",
        "config": variant.config | {"attempts": attempts},
        "checks_after_landing": True,
    }
    return variant.model_copy(update=changes)


def read_overlay(folder: Path) -> Overlay:
    """Return the plan and the serfs' files from a folder that is laid out like `.bandit/`."""
    patterns = (PLAN, "serfs/*/prompt.md", "serfs/*/serf.md", "serfs/*/memory/[!.]*")
    paths = [path for pattern in patterns for path in folder.glob(pattern)]
    if not paths:
        raise FactoryError(
            f"--prompts {folder} holds no prompt. Lay it out like .bandit/, as in "
            f"{folder / 'serfs/actor/prompt.md'}"
        )
    return {str(path.relative_to(folder)): read_file(path, MAX_TEXT_BYTES) for path in paths}


def budget_warnings(factory: Factory, role: str, variant: Variant) -> Iterator[str]:
    """Yield why a budget may not hold for this variant. Raise if its agent is not installed."""
    settings = Settings.read(variant.config | {"budget_usd": 1}, variant.name)
    profiles = load_profiles(factory.project.harnesses)
    state = State(settings=settings)
    roles = MAIN_ROLES if role == "actor" else (role,)
    for each in roles:
        seat = variant.seat if each == role else state.seat(each)
        profile = installed_profile(factory, profiles, seat)
        if doubt := budget_warning(profile, profile.model_for(each, seat.model), settings):
            yield doubt
