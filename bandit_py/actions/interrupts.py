"""How a command that has something to clean up takes Ctrl+C, `kill` and a closed terminal."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def calling_on_interrupt(react: Callable[[int], object]) -> Iterator[None]:
    """`react` gets the signal's number."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, lambda n, _: react(n)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def interruptible(clean_up: Callable[[], None] = lambda: None) -> Iterator[None]:
    """The first interrupt ends the block. None cuts short its unwinding, or `clean_up`."""
    heard: list[int] = []
    is_open = True

    def end(number: int) -> None:
        heard.append(number)
        if is_open and len(heard) == 1:
            raise _ending(number)

    with calling_on_interrupt(end):
        try:
            yield
        finally:
            is_open = False
            clean_up()
    if heard:
        raise _ending(heard[0])


def _ending(number: int) -> BaseException:
    return KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)
