"""Lists, opens, closes and enters the panes of visible serfs."""

from collections.abc import Sequence
from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.core.errors import RefusedError, require_known
from bandit_py.harness.panes import panes
from bandit_py.harness.panes.panes import OpenPane, Panes


@dataclass(frozen=True)
class PaneRow:
    """One open terminal pane of a serf, as it is listed."""

    name: str
    role: str
    multiplexer: str
    live: bool  # A turn is running in it.
    card: int | None


def multiplexer_name() -> str | None:
    """Return "herdr" or "tmux", whichever new panes open in, or None if neither is installed."""
    return panes.multiplexer_name()


def list_panes(factory: Factory) -> list[PaneRow]:
    """Return a row for each of this project's open panes."""
    return [row for row, _ in _rows_and_panes(factory)]


def open_panes(factory: Factory, roles: Sequence[str]) -> dict[str, bool]:
    """Open a pane for each role that lacks one, and return by role whether one was opened.

    With no roles given, it takes the visible ones, or else the actor.
    """
    factory.require_human()
    with factory.session() as state:
        crew = list(state.crew)
        visible = state.settings.visible
    if not roles:
        roles = [role for role in visible if role != "none"]
    wanted = _expand_roles(roles or ["actor"], crew)
    own = Panes(factory.project.root)
    return {role: own.open(role) for role in wanted}


def close_panes(factory: Factory, roles: Sequence[str], force: bool) -> list[PaneRow]:
    """Close the roles' panes, or all, and return them. Only `force` closes one in mid-turn."""
    factory.require_human()
    listed = _rows_and_panes(factory)
    with factory.session() as state:
        wanted = _expand_roles(roles or ["all"], [*state.crew, *(row.role for row, _ in listed)])
    chosen = [(row, pane) for row, pane in listed if row.role in wanted]
    if not force and (busy := [row.name for row, _ in chosen if row.live]):
        raise RefusedError(
            f"A turn is live in {', '.join(busy)}. Add --force to end it; its edits are kept."
        )
    for _, pane in chosen:
        Panes(factory.project.root).close(pane)
    return [row for row, _ in chosen]


def show_live_pane(factory: Factory, role: str, card: int | None) -> bool:
    """Show the serf's pane in which a turn is live, on `card` if given. False if there is none."""
    for row, pane in _rows_and_panes(factory):
        if row.live and row.role == role and card in (None, row.card):
            Panes(factory.project.root).show(pane)
            return True
    return False


def attach(factory: Factory, role: str | None) -> None:
    """Show the pane of `role`, or any pane, preferring one in which a turn is running."""
    fitting = [
        (row, pane) for row, pane in _rows_and_panes(factory) if role in (None, row.role, row.name)
    ]
    if not fitting:
        whose = f" for '{role}'" if role else ""
        raise RefusedError(f"No pane is open{whose}. Open one with `factory panes open ROLE`.")
    _, pane = max(fitting, key=lambda found: found[0].live)
    Panes(factory.project.root).show(pane)


def _rows_and_panes(factory: Factory) -> list[tuple[PaneRow, OpenPane]]:
    """Return each open pane of this project, paired with its row for a listing."""
    own = Panes(factory.project.root)
    found = []
    for pane in own.all():
        turn = own.running_card(pane)
        card = int(turn) if turn and turn.isdecimal() else None
        found.append(
            (PaneRow(pane.name, pane.role, pane.multiplexer, turn is not None, card), pane)
        )
    return found


def _expand_roles(roles: Sequence[str], crew: Sequence[str]) -> list[str]:
    """Return the roles without repeats, with `all` meaning the crew. Raise for an unknown one."""
    for role in roles:
        require_known(role, [*crew, "all"], "role")
    return list(dict.fromkeys(crew if "all" in roles else roles))
