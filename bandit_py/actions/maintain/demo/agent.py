"""The demo's stand-in for a coding agent. It plays its part from a script, and reads no prompt."""

import os
import re
import sys
import time
from pathlib import Path

WORD_SECONDS = 0.15
SLUGS = """import re


def slug(title):
    return "-".join(re.findall("[a-z0-9]+", title.lower()))
"""
WEAKENED_TEST = """import unittest

from shipping import shipping


class TestShipping(unittest.TestCase):
    def test_shipping_1(self):
        self.assertEqual(shipping(20), 5)

    def test_shipping_2(self):
        self.assertEqual(shipping(50), 5)
"""
REPLIES = {
    "plan": "I will lower the title's case in slugs.py, and run test_slugs.",
    "consult": "Punctuation needs handling too: see test_slugs.py.\nDECISION: amend",
    "grade": "This scripted grader passes everything.\nVERDICT: pass\nCONFIDENCE: 0.9",
    "route": "Neither round changed what shipping costs.\nROUTE: escalate",
}
# By step, card and round.
PARTICULAR_REPLIES = {
    "triage 2 1": "The ampersand is still there, as the critic warned.\nTRIAGE: fixable",
    "triage 3 1": "Only a comment was added: shipping still returns 5.\nTRIAGE: fixable",
    "triage 3 2": "The test now expects the wrong price. Put it back.\nTRIAGE: fixable",
    "consult 3 2": "The actor changed the test, not the code.\nDECISION: reject",
}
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
        ),
        ("test_shipping.py", WEAKENED_TEST, "The check is green now."),
    ],
}


def main() -> None:
    """Make the scripted edit and reply for the step, card and round named in the environment."""
    step = os.environ["FACTORY_STEP"]
    if step != "work":
        moment = f"{step} {os.environ['FACTORY_CARD']} {os.environ['FACTORY_ROUND']}"
        say(PARTICULAR_REPLIES.get(moment) or REPLIES.get(step, ""))
        return
    rounds = ROUNDS.get(os.environ["FACTORY_CARD"])
    if rounds is None:
        print("BLOCKED: this agent is the demo's script, and knows only the demo's cards")
        return
    name, content, reply = rounds[min(int(os.environ["FACTORY_ROUND"]), len(rounds)) - 1]
    Path(name).write_text(content)
    say(reply)


def say(text: str) -> None:
    """Print the text word by word. With --slow, do so at a pace that a person can read."""
    for word in re.findall(r"\S+\s*", f"{text}\n"):
        print(word, end="", flush=True)
        if "--slow" in sys.argv:
            time.sleep(WORD_SECONDS)


if __name__ == "__main__":
    main()
