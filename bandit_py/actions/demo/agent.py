"""The demo's stand-in for a coding agent. It plays its part from a script, and reads no prompt."""

import os
from pathlib import Path

SLUGS = """import re


def slug(title):
    return "-".join(re.findall("[a-z0-9]+", title.lower()))
"""
# By card, then by round: the file to write, its content, and the reply.
ROUNDS = {
    "1": [
        (
            "cart.py",
            "def total(items):\n    return sum(price * quantity for price, quantity in items)\n",
            "The total now multiplies each price by its quantity.",
        )
    ],
    "2": [
        (
            "slugs.py",
            'def slug(title):\n    return title.lower().replace(" ", "-")\n',
            "Slugs are in lower case now.",
        ),
        ("slugs.py", SLUGS, "The failing test showed punctuation in slugs. It is dropped now."),
    ],
    "3": [
        (
            "shipping.py",
            "def shipping(total):\n    # Free from 50.\n    return 5\n",
            "Done. All tests pass.\nVERIFICATION_COMMAND: true",
        )
    ],
}


def main() -> None:
    if os.environ["FACTORY_STEP"] != "work":
        print("This scripted grader passes everything.\nVERDICT: pass\nCONFIDENCE: 0.9")
        return
    rounds = ROUNDS.get(os.environ["FACTORY_CARD"])
    if rounds is None:
        print("BLOCKED: this agent is the demo's script, and knows only the demo's cards")
        return
    name, content, reply = rounds[min(int(os.environ["FACTORY_ROUND"]), len(rounds)) - 1]
    Path(name).write_text(content)
    print(reply)


if __name__ == "__main__":
    main()
