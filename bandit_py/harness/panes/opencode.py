"""Follows opencode's interface by the plugin in hooks/."""

from collections.abc import Mapping

import orjson

from bandit_py.harness.panes.turn_monitor import TurnMonitor
from bandit_py.harness.provider_errors import classify_error
from bandit_py.harness.streams.json_lines import Event, amount
from bandit_py.harness.streams.opencode import OpencodeStream


class OpencodeMonitor(TurnMonitor, OpencodeStream):
    """Follows a turn of opencode in a pane."""

    hook = "opencode.js"

    def prepare(self, env: Mapping[str, str]) -> None:
        """Write the plugin, and the config that loads it, into the turn's scratch folder."""
        super().prepare(env)
        plugin = self._request.scratch / "opencode.js"
        # A question would wait for a person who may not be there.
        config = {"plugin": [plugin.as_uri()], "permission": {"question": "deny"}}
        plugin.with_suffix(".json").write_bytes(orjson.dumps(config))

    def _read_event(self, event: Event) -> None:
        """Update the turn from one of the plugin's events."""
        match event:
            case {"type": "step_start"}:  # It opens no call, since the plugin reports each one.
                self._note_progress()
            case {"type": "tool", "status": "running", "call": str(call), "name": str(name)}:
                if call not in self.open_tools:
                    self.open_tools.add(call)
                    self._report_tool_call(name, event.get("input"))
            case {"type": "tool", "call": str(call)}:
                self.open_tools.discard(call)
            case {"type": "retry", "message": str(message)}:
                next_ms = event.get("next")
                at = {"at": next_ms / 1000} if isinstance(next_ms, int | float) else None
                self._note_error(classify_error(message, resets_at=amount(at, "at")))
            case {"type": "idle"}:
                self._finish(self.last_error)
            case _:
                super()._read_event(event)
