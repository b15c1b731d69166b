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
SETTLE_SECONDS = 1.5  # After its final reply: a transcript lags, and a queued message may follow.
TYPING_SECONDS = 30.0  # After a person's last key.
PASTE_SECONDS = 5.0  # For the agent to take up a message.
READY_SECONDS = 1.0  # A screen this still is taken to be waiting for input.
MAX_SCREEN_LENGTH = 600
# Words come first, since a leading `/` or `!` would make a command of the message.
MESSAGE = "A message from the person who runs the factory: {text}"


class PaneTurn:
    """One run of an agent's interface in a pane, under the turn's time limits."""

    def __init__(
        self, request: TurnRequest, sink: Sink, monitor: TurnMonitor, relay: TerminalRelay
    ) -> None:
        self._request = request
        self._sink = sink
        self._monitor = monitor
        self._relay = relay
        self._watchdog = request.watchdog()
        self._unsent_prompt: str | None = None  # The prompt, if the command has no place for it.
        self._has_started = False
        self._polled_at = 0.0
        self._held_until = 0.0
        self._finished_at: float | None = None
        self._abort_reason: Fault | None = None

    def run(self, command: runner.Command) -> TurnResult:
        """Start the interface, wait until the turn is over, and return its result."""
        self._unsent_prompt = self._request.prompt if command.stdin else None
        monitor = self._monitor
        attached = self._relay.attach(command)
        try:
            status = runner.run(
                attached, self._request.cancel_token, monitor.read_stderr, None, self._is_over
            )
        except FaultError as error:
            monitor.poll()
            # A turn that has finished is paid for, and a stop must not discard it.
            return monitor.result(None, None if monitor.is_finished else error.fault)
        monitor.poll()
        if status is not None and not monitor.is_finished and monitor.last_error is None:
            message = f"The agent left its pane with status {status} before it had replied."
            self._abort_reason = Fault(kind="crash", message=f"{message} {self._describe_screen()}")
        return monitor.result(None, self._abort_reason)

    def _is_over(self, seconds: float) -> bool:
        """Poll the agent, and tell whether to end its interface, `seconds` into the turn.

        A person who is typing keeps a finished or silent turn open.
        """
        monitor = self._monitor
        relay = self._relay
        now = time.monotonic()
        has_drawn = not monitor.is_live and (relay.drawn_at or 0) > self._polled_at
        self._polled_at = now
        if monitor.poll() or has_drawn:
            self._has_started = True
            self._watchdog.note_output()
        is_person_typing = relay.typed_at is not None and now - relay.typed_at < TYPING_SECONDS
        alarm = self._watchdog.check(
            seconds, is_waiting=is_person_typing or bool(monitor.open_tools)
        )
        if not relay.is_closed:
            self._paste_pending(now)
        if monitor.is_finished:
            if self._finished_at is None:
                self._finished_at = now
            settled_at = max(self._held_until, self._finished_at + SETTLE_SECONDS)
            is_held = is_person_typing or now < settled_at
            return relay.is_closed or not is_held or seconds >= self._request.turn_seconds
        self._finished_at = None
        self._abort_reason = self._reason_to_abort(seconds, alarm, is_person_typing)
        return self._abort_reason is not None

    def _reason_to_abort(
        self, seconds: float, alarm: Fault | None, is_person_typing: bool
    ) -> Fault | None:
        """Return the fault for which to end an unfinished turn, given the watchdog's `alarm`."""
        if self._relay.is_closed:
            return Fault(kind="crash", message="Its pane was closed during the turn.")
        if not self._has_started and not is_person_typing and (alarm or seconds > START_SECONDS):
            message = "The agent never took up its prompt, and may be waiting at a dialog."
            return Fault(kind="launch", message=f"{message} {self._describe_screen()}")
        if alarm or (self._monitor.should_give_up and not is_person_typing):
            return self._monitor.last_error or alarm
        return None

    def _paste_pending(self, now: float) -> None:
        """Type the prompt or the next waiting message into the interface, if it is ready."""
        relay = self._relay
        if relay.is_pasting:
            self._held_until = now + PASTE_SECONDS
        elif self._unsent_prompt is not None:
            if relay.drawn_at and now - relay.drawn_at > READY_SECONDS:
                relay.paste(self._unsent_prompt)
                self._unsent_prompt = None
        # Before the start, its Enter could answer a dialog.
        elif self._has_started and not self._monitor.is_finished:
            with suppress(Empty):
                message = self._request.inbox.get_nowait()
                relay.paste(MESSAGE.format(text=message.text))
                self._sink(Delivered(message.number))

    def _describe_screen(self) -> str:
        """Return a sentence, for an error message, that quotes the end of the screen's text."""
        text = self._monitor.redact(self._relay.recent_text())[-MAX_SCREEN_LENGTH:]
        return f"Its screen last showed: {text or 'nothing'}"
