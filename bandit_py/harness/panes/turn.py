"""Decides when a turn in a pane is over. An interface never exits by itself."""

import time
from contextlib import suppress
from queue import Empty

from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.harness.panes.terminal_relay import TerminalRelay
from bandit_py.harness.panes.turn_monitor import TurnMonitor
from bandit_py.harness.protocol import Delivered, Sink, TurnRequest, TurnResult
from bandit_py.system.process import runner

START_SECONDS = 120.0  # For the agent to take up its prompt.
SETTLE_SECONDS = 1.5  # After its last word: a transcript lags, and a queued message may follow.
TYPING_SECONDS = 30.0  # After a person's last key.
PASTE_SECONDS = 5.0  # For the agent to take up a message.
READY_SECONDS = 1.0  # A screen this still is taken to be waiting for input.
MAX_SCREEN_LENGTH = 600
# Words come first, since a leading `/` or `!` would make a command of the message.
MESSAGE = "A message from the person who runs the factory: {text}"


class PaneTurn:
    def __init__(
        self, request: TurnRequest, sink: Sink, report: TurnMonitor, relay: TerminalRelay
    ) -> None:
        self._request, self._sink, self._report, self._relay = request, sink, report, relay
        self._watchdog = request.watchdog()
        self._unsent: str | None = None  # The prompt, if the command has no place for it.
        self._has_started = False
        self._looked_at = self._held_until = 0.0
        self._finished_at: float | None = None
        self._cut: Fault | None = None

    def run(self, command: runner.Command) -> TurnResult:
        self._unsent = self._request.prompt if command.stdin else None
        report, seated = self._report, self._relay.seat(command)
        try:
            status = runner.run(
                seated, self._request.cancel_token, report.read_stderr, None, self._is_over
            )
        except FaultError as error:
            report.poll()
            # A turn that has said its last word is paid for, and a stop must not discard it.
            return report.result(None, None if report.is_finished else error.fault)
        report.poll()
        if status is not None and not report.is_finished and report.trouble is None:
            message = f"The agent left its pane with status {status} before it had replied."
            self._cut = Fault(kind="crash", message=f"{message} {self._screen()}")
        return report.result(None, self._cut)

    def _is_over(self, seconds: float) -> bool:
        report, relay, now = self._report, self._relay, time.monotonic()
        has_drawn = not report.is_live and (relay.drawn_at or 0) > self._looked_at
        self._looked_at = now
        if report.poll() or has_drawn:
            self._has_started = True
            self._watchdog.hear()
        is_attended = relay.typed_at is not None and now - relay.typed_at < TYPING_SECONDS
        alarm = self._watchdog.check(seconds, is_waiting=is_attended or bool(report.open_tools))
        if not relay.is_closed:
            self._paste(now)
        if report.is_finished:
            self._finished_at = self._finished_at or now
            is_held = is_attended or now < max(self._held_until, self._finished_at + SETTLE_SECONDS)
            return relay.is_closed or not is_held or seconds >= self._request.turn_seconds
        self._finished_at = None
        if relay.is_closed:
            self._cut = Fault(kind="crash", message="Its pane was closed during the turn.")
        elif not self._has_started and not is_attended and (alarm or seconds > START_SECONDS):
            message = "The agent never took up its prompt, and may be waiting at a dialog."
            self._cut = Fault(kind="launch", message=f"{message} {self._screen()}")
        elif alarm or (report.is_hopeless and not is_attended):
            self._cut = report.trouble or alarm
        return self._cut is not None

    def _paste(self, now: float) -> None:
        relay = self._relay
        if relay.is_pasting:
            self._held_until = now + PASTE_SECONDS
        elif self._unsent is not None:
            if relay.drawn_at and now - relay.drawn_at > READY_SECONDS:
                relay.paste(self._unsent)
                self._unsent = None
        # Before the start, its Enter could answer a dialog.
        elif self._has_started and not self._report.is_finished:
            with suppress(Empty):
                message = self._request.inbox.get_nowait()
                relay.paste(MESSAGE.format(text=message.text))
                self._sink(Delivered(message.number))

    def _screen(self) -> str:
        words = self._report.redact(self._relay.last_words())[-MAX_SCREEN_LENGTH:]
        return f"Its screen last showed: {words or 'nothing'}"
