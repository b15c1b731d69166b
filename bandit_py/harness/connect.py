"""Picks the harness that speaks a profile's protocol."""

import logging
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from bandit_py.core.config.profile import Profile
from bandit_py.harness.protocol import Harness, Sink, TurnRequest, TurnResult

_log = logging.getLogger(__name__)

# Each is imported by name when it is needed, since some of their libraries take seconds to load.
HARNESSES = {
    "headless": "headless:HeadlessHarness",
    "acp": "acp.harness:AcpHarness",
    "bridge": "hosted.bridge:BridgeHarness",
    "api": "api.harness:ApiHarness",
    "herdr": "panes.harness:PaneHarness",
    "uhp": "hosted.uhp.harness:UhpHarness",
}


def connect(profile: Profile, root: Path) -> Harness:
    """Return the harness that runs turns on the profile's agent, for the project at `root`."""
    kind = "bridge" if profile.protocol == "acp" and profile.url else profile.protocol
    harness_class = resolve_name(f"bandit_py.harness.{HARNESSES[kind]}")
    return _LoggedHarness(harness_class(profile, root), profile.name, kind)


@dataclass(frozen=True)
class _LoggedHarness:
    """Wraps a harness, and writes the start and the end of each turn to the debug log."""

    harness: Harness
    profile_name: str
    kind: str

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        """Run one turn. A fault's message is not logged, since it may quote the prompt."""
        turn = request.cancel_token.id
        _log.debug(
            "Turn %s starts: profile=%s protocol=%s model=%s may_edit=%s",
            turn,
            self.profile_name,
            self.kind,
            request.model,
            request.may_edit,
        )
        result = self.harness.run(request, sink)
        fault_kind = result.fault.kind if result.fault else None
        _log.debug(
            "Turn %s ended: fault=%s complete=%s tokens=%d",
            turn,
            fault_kind,
            result.is_whole,
            result.usage.tokens,
        )
        return result
