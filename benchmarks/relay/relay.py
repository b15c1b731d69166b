"""An agent that writes its prompt to a file, and prints the reply that somebody else writes.

Copy `relay.json` to `.bandit/harnesses/`, with the full paths of this file and of a folder for the
turns. Set `turn_seconds` as high as a reply may take, and empty it in the refiner's `serf.md`. Turn
the sandbox off.

Each turn gets a numbered folder with `prompt.md` and, last, `turn.json`: the role, the step, the
workspace and the PATH. Work in that workspace, write `reply.md`, and then make an empty file named
`done`, so that half a reply is never read.
"""

import json
import os
import sys
import time
from itertools import count
from pathlib import Path

POLL_SECONDS = 0.5


def new_turn_folder(turns: Path) -> Path:
    """Make the first numbered folder that is free. Several relays may try at once."""
    turns.mkdir(parents=True, exist_ok=True)
    numbers = count(1)
    while True:
        folder = turns / f"{next(numbers):03}"
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        return folder


def main(turns: Path) -> None:
    folder = new_turn_folder(turns)
    (folder / "prompt.md").write_bytes(sys.stdin.buffer.read())
    turn = {
        "role": os.environ.get("FACTORY_ROLE"),
        "step": os.environ.get("FACTORY_STEP"),
        "workspace": str(Path.cwd()),
        "path": os.environ.get("PATH"),
    }
    draft = folder / "turn.draft"
    draft.write_text(json.dumps(turn, indent=2) + "\n")
    draft.rename(folder / "turn.json")
    while not (folder / "done").exists():
        # Any output keeps the turn from counting as a stall, and stderr is no part of the reply.
        print(end=" ", file=sys.stderr, flush=True)
        time.sleep(POLL_SECONDS)
    sys.stdout.buffer.write((folder / "reply.md").read_bytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
