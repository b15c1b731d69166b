"""Writes the files that are made from the code. With --check it only names the stale ones."""

import sys
from pathlib import Path

from generators import commands, config, events

ROOT = Path(__file__).parents[1]
FILES = {
    "docs/reference/commands.md": commands.page,
    "docs/reference/config.md": config.page,
    "docs/reference/events.md": events.page,
    "config.schema.json": config.schema_file,
}

if __name__ == "__main__":
    for name, make in FILES.items():
        path, text = ROOT / name, make()
        if "--check" not in sys.argv:
            path.write_text(text)
        elif path.read_text() != text:
            print(name)
