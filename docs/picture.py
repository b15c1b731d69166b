"""Makes docs/start/watch.svg from a real run: `.venv/bin/python -m docs.picture`.

The daemon, git and the gate are real. The agent is this file, and what it says it spent is made up.
"""

import asyncio
import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

SIZE = (150, 34)
# Title, module, and what the agent does. It stops at a `...`, to be seen at work.
CARDS = (
    ("Count each item's quantity in the total", "cart", "Read Edit Bash"),
    ("Make slugs safe for URLs", "slugs", "Read Edit"),
    ("Round prices to whole cents", "prices", "Grep Read Edit Bash"),
    ("Lock an account after five failed logins", "login", "Grep Read Read Edit Bash"),
    ("Ship orders of 50 or more for free", "shipping", "Grep Read Edit Bash ..."),
    ("Page the order history", "orders", "Grep Read Edit ..."),
    ("Email a receipt after checkout", "receipt", ""),
    ("Add a dark theme to the shop", "theme", ""),
    ("Export orders as CSV", "export", ""),
)
FLAGS = {4: ["--review"], 7: ["--after", 5], 8: ["--priority", 1]}
SECOND_TRIES = (2, 6)
TOOLS = {
    "Grep": ("pattern", "import {}", "First, who uses this module."),
    "Read": ("file_path", "{}.py", ""),
    "Edit": ("file_path", "{}.py", "The rule belongs in one place, so I will put it there."),
    "Bash": ("command", "python -m unittest test_{}", "Now the card's own check."),
}


def agent() -> None:
    """Speaks Claude Code's stream format."""

    def emit(**block: object) -> None:
        print(json.dumps({"type": "assistant", "message": {"content": [block]}}), flush=True)

    number, step = int(os.environ["FACTORY_CARD"]), os.environ["FACTORY_STEP"]
    _, module, script = CARDS[number - 1]
    is_right = number not in SECOND_TRIES or os.environ["FACTORY_ROUND"] != "1"
    calls = script.split() if step == "work" else []
    for index, name in enumerate(calls):
        usage = {"message": {"usage": {"input_tokens": 9000 + 700 * number}}}
        event = {"type": "stream_event", "event": {"type": "message_start", **usage}}
        print(json.dumps(event), flush=True)
        if name == "...":
            time.sleep(600 * is_right)
            continue
        key, value, words = TOOLS[name]
        if words:
            emit(type="text", text=words)
        emit(type="tool_use", id=str(index), name=name, input={key: value.format(module)})
        time.sleep(0.7)
    if calls:
        Path(f"{module}.py").write_text(f"DONE = {is_right}  # Card {number}.\n")
    replies = {"grade": "VERDICT: pass\nCONFIDENCE: 0.9", "triage": "TRIAGE: fixable"}
    usage = {"input_tokens": (9000 + 700 * number) * len(calls) + 4000}
    print(json.dumps({"type": "result", "result": replies.get(step, "Done."), "usage": usage}))


def main() -> None:
    from tests.kit.project import Project, wait_until

    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder), None, "shop")
        project.installed = True
        files = {f"{module}.py": "DONE = False\n" for _, module, _ in CARDS}
        files |= {f"test_{name}": f"from {name[:-3]} import DONE\nassert DONE\n" for name in files}
        prices = {"demo": {"input": 3, "output": 15}}
        project.create(files, budget_usd=5, model="demo", prices=prices, consult="never")
        arguments = {"args": [__file__, "agent"], "model_args": ["{model_id}"]}
        project.configure(agent="script")
        project.add_profile("script", command=sys.executable, stream="claude", **arguments)

        def add(*numbers: int) -> None:
            for number in numbers:
                title, module, _ = CARDS[number - 1]
                project.task(title, "--check", f"python test_{module}.py", *FLAGS.get(number, ()))

        add(*range(1, 8))
        project.spawn("start")
        try:
            wait_until(lambda: project.events("step.started", card=6, step="work", round=2))
            wait_until(lambda: project.events("card.held"))
            add(8, 9)
            project.ok("chat", "actor", "Orders from abroad still pay.", "--card", 5)
            time.sleep(4)
            svg = asyncio.run(_photograph(project))
        finally:
            project.close()
    # Viewers of a README load no fonts, and each line is stretched to its width in any case.
    svg = re.sub(r"(?s)@font-face \{.*?\}", "", svg)
    fonts = 'ui-monospace, Menlo, Consolas, "DejaVu Sans Mono"'
    Path(__file__).parent.joinpath("start/watch.svg").write_text(svg.replace("Fira Code", fonts))


async def _photograph(project: object) -> str:
    from bandit_py.tui.app import Dashboard
    from tests.tui.scene import open_factory, until

    app = Dashboard(open_factory(project))
    async with app.run_test(size=SIZE) as pilot:
        await pilot.press("left")
        await until(pilot, "#5 live")
        return app.export_screenshot(title="factory watch", simplify=True)


if __name__ == "__main__":
    agent() if "agent" in sys.argv else main()
