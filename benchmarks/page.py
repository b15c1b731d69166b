"""The page, in CPU time: the inbox with a long history, and a long diff in Chromium."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from subprocess import Popen

import httpx
import psutil

from bandit_py.web.pages.inbox import MAX_ENTRIES
from benchmarks.growth import MANY, grow
from benchmarks.rig import rig
from benchmarks.table import Row, median_ms
from tests.kit.project import DEADLINE_SECONDS
from tests.web.browser import Browser
from tests.web.conftest import start_server

NIGHT = 10
LOADS = 10  # In one sample, since the system counts CPU time in hundredths of a second.
SHORT, LONG = 500, 5_000
FRAMES = 60
WORK = """
case $FACTORY_CARD in 1) lines={short} ;; *) lines={long} ;; esac
seq $lines | sed 's/.*/price_& = total(items, "EUR", limit=&)  # In cents./' >prices$lines.py
echo done >"card-$FACTORY_CARD.txt"
"""
# It starts halfway down, where nothing has been laid out yet.
SCROLL = f"""(async () => {{
  const start = document.documentElement.scrollHeight / 2 - 4000;
  for (let frame = 1; frame <= {FRAMES}; frame++) {{
    scrollTo(0, start + 100 * frame);
    await new Promise(requestAnimationFrame);
  }}
  return scrollY - start;
}})()"""
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def inbox() -> Iterator[Row]:
    with rig() as new, rig() as old:
        old.seconds_to_land(1)
        grow(old, MANY - NIGHT)
        evening = time.time()
        for project in (old, new):
            project.seconds_to_land(NIGHT)
        servers = [start_server(project) for project in (old, new)]
        with httpx.Client(trust_env=False, timeout=DEADLINE_SECONDS) as client:

            def load(address: str, since: float, entries: int) -> None:
                page = client.get(address, params={"hours": (time.time() - since) / 3600})
                assert page.text.count("<article") == entries, page.text[-2000:]

            def trial(server: Popen, since: float, entries: int) -> float:
                once = partial(load, server.address, since, entries)
                return _cpu_seconds(lambda: [once() for _ in range(LOADS)], server.pid) / LOADS

            many, few = median_ms(9, *(partial(trial, each, evening, NIGHT) for each in servers))
            (crowded,) = median_ms(3, partial(trial, servers[0], evening - 3600, MAX_ENTRIES))
    yield Row("Inbox with 10,000 finished cards, against ten", many, "ms", few, at_most=1.5)
    yield Row("Inbox with all 10,000 in its period", crowded, "ms")


def diff() -> Iterator[Row]:
    with rig(probes=0) as project, closing(Browser(project.env["HOME"])) as browser:
        project.set_work(WORK.format(short=SHORT, long=LONG))
        project.seconds_to_land(2)
        with browser.window(start_server(project)) as open_tab:
            tab = open_tab("")

            def load(card: int) -> None:
                tab.go(f"cards/{card}/diff")
                tab.call("evaluate", PAINTED)

            def scroll() -> None:
                assert tab.call("evaluate", SCROLL) > 99 * FRAMES

            def frame(card: int, lines: int) -> float:
                load(card)
                assert tab.call("evaluate", "document.querySelectorAll('.line').length") > lines
                return _cpu_seconds(scroll) / FRAMES

            long, short = median_ms(5, lambda: frame(2, LONG), lambda: frame(1, SHORT))
            (opening,) = median_ms(3, lambda: _cpu_seconds(lambda: load(2)))
    yield Row("A frame of scrolling a 5,000-line diff, against 500", long, "ms", short, at_most=2)
    yield Row("Opening that diff", opening, "ms")


def _cpu_seconds(act: Callable[[], object], pid: int | None = None) -> float:
    """What `act` costs that process, or else all the processes that this one started."""

    def spent() -> float:
        processes = [psutil.Process(pid)] if pid else psutil.Process().children(recursive=True)
        return sum(sum(process.cpu_times()[:4]) for process in processes)

    before = spent()
    act()
    return spent() - before
