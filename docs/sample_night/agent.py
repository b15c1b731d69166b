"""The scripted agent. It speaks Claude Code's stream format."""

import json
import os
import time
from pathlib import Path

from cards import CARDS  # It runs as a script, in a workspace of the shop.

ACTION_SECONDS = 0.5


def main() -> None:
    number = int(os.environ["FACTORY_CARD"])
    card = CARDS[number - 1]
    if os.environ["FACTORY_STEP"] not in ("work", "strengthen"):
        finish(f"{card.grade}\nVERDICT: pass\nCONFIDENCE: 0.9", 4000)
        return
    say(type="text", text="First, who uses this code.")
    call("Grep", pattern="import")
    for name, content in (card.files or {}).items():
        call("Edit", file_path=name)
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    say(type="text", text="Now the tests.")
    call("Bash", command="pytest")
    if card.reply == "...":
        time.sleep(3600)
    finish(card.reply, 40_000 + 9_000 * number)


def say(**block: object) -> None:
    print(json.dumps({"type": "assistant", "message": {"content": [block]}}), flush=True)


def call(tool: str, **arguments: str) -> None:
    say(type="tool_use", id=str(time.time()), name=tool, input=arguments)
    time.sleep(ACTION_SECONDS)


def finish(reply: str, tokens: int) -> None:
    print(json.dumps({"type": "result", "result": reply, "usage": {"input_tokens": tokens}}))


if __name__ == "__main__":
    main()
