"""Makes the pictures in docs/start from the sample night: `.venv/bin/python -m docs.picture`.

It needs Chromium and the counterpart `node`. The page looks best with the font Inter installed.
"""

import asyncio
import re
import tempfile
from contextlib import closing
from pathlib import Path

from bandit_py.tui.app import Dashboard
from docs.sample_night.run import run_night
from tests.kit.project import Project
from tests.tui.scene import open_factory, until
from tests.web.browser import Browser
from tests.web.conftest import start_server

FOLDER = Path(__file__).with_name("start")
CELLS = (150, 34)
PIXELS = {"width": 960, "height": 638}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, closing(run_night(Path(folder))) as project:
        draw_page(project, FOLDER / "page.png")
        asyncio.run(draw_dashboard(project, FOLDER / "watch.svg"))


def draw_page(project: Project, path: Path) -> None:
    """Save the top of the inbox."""
    server = start_server(project)
    with closing(Browser(project.env["HOME"])) as browser, browser.window(server) as open_tab:
        tab = open_tab("")
        tab.call("setViewportSize", PIXELS)
        tab.call("screenshot", {"path": str(path)})


async def draw_dashboard(project: Project, path: Path) -> None:
    """Save the board, with the running card's transcript beside it."""
    app = Dashboard(open_factory(project))
    async with app.run_test(size=CELLS) as pilot:
        await pilot.press("left")
        await until(pilot, "#6 live")
        svg = app.export_screenshot(title="factory watch", simplify=True)
    # Viewers of a picture load no fonts, and each line is stretched to its width in any case.
    svg = re.sub(r"(?s)@font-face \{.*?\}", "", svg)
    fonts = 'ui-monospace, Menlo, Consolas, "DejaVu Sans Mono"'
    path.write_text(svg.replace("Fira Code", fonts))


if __name__ == "__main__":
    main()
