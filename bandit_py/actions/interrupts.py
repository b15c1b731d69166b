"""Handles Ctrl+C, `kill` and a closed terminal for a command that has to clean up."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def calling_on_interrupt(handle: Callable[[int], object]) -> Iterator[None]:
    """Call `handle` with the signal's number on SIGINT, SIGTERM or SIGHUP, during the block."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, lambda n, _: handle(n)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def interruptible(clean_up: Callable[[], None] = lambda: None) -> Iterator[None]:
    """End the block with an exception at the first interrupt, and always call `clean_up`.

    Later interrupts cut short neither the block's unwinding nor `clean_up`.
    """
    received: list[int] = []
    may_raise = True

    def on_signal(number: int) -> None:
        """Record the signal, and raise if it is the first and the block still runs."""
        received.append(number)
        if may_raise and len(received) == 1:
            raise _exception_for(number)

    with calling_on_interrupt(on_signal):
        try:
            yield
        finally:
            may_raise = False
            clean_up()
    if received:
        raise _exception_for(received[0])


def _exception_for(number: int) -> BaseException:
    """Return the exception by which a process ends on the signal `number`."""
    return KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)
