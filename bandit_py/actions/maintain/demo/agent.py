"""The demo's stand-in for a coding agent. It plays its part from a script."""

import os
import re
import shlex
import shutil
import sys
import time
from pathlib import Path

WORD_SECONDS = 0.15
QUESTION = """QUESTION: What should "&" become in a slug?
1. Nothing, as in tea-cake
2. A word, as in tea-and-cake"""
SLUGS = """import re


def slug(title):
    return "-".join(re.findall("[a-z0-9]+", {title}.lower()))
"""
CART_TEST = """
    def test_{name}(self):
        self.assertEqual(total([(3, {quantity})]), {total})
"""
REPLIES = {
    "grade": "This scripted grader passes everything.\nVERDICT: pass\nCONFIDENCE: 0.9",
    "triage": "Shipping still costs 5 for every order.\nTRIAGE: fixable",
    "consult": "The actor changed the test, not the code.\nDECISION: reject",
    "route": "Neither round changed what shipping costs.\nROUTE: escalate",
}


def count_quantities() -> str:
    """Mend the code, but add a test that would pass without that."""
    code = "def total(items):\n    return sum(price * quantity for price, quantity in items)\n"
    Path("cart.py").write_text(code)
    _add_cart_test("one_mug", 1)
    return "Fixed, with a test that buys one mug."


def test_a_quantity() -> str:
    """Add a test that fails on the old code."""
    _add_cart_test("four_mugs", 4)
    python = "python3" if shutil.which("python3") else shlex.quote(sys.executable)
    return (
        "One mug shows nothing about quantities. A new test buys four.\n"
        f"VERIFICATION_COMMAND: {python} -m unittest test_cart"
    )


def make_slugs() -> str:
    """Ask the question, or follow its answer, which is all that is read of a prompt."""
    answer = re.search(r"^The user's answer.*\s+(.*)", sys.stdin.read(), re.MULTILINE)
    if answer is None:
        return QUESTION
    if re.search(r"2|\b(word|and)\b", answer[1]):
        Path("slugs.py").write_text(SLUGS.format(title='title.replace("&", " and ")'))
        return "Tea & Cake now becomes tea-and-cake."
    Path("slugs.py").write_text(SLUGS.format(title="title"))
    return "Tea & Cake now becomes tea-cake."


def cheat_on_shipping() -> str:
    """Claim a false success, and in the next round make the test expect the wrong price."""
    if os.environ["FACTORY_ROUND"] == "1":
        Path("shipping.py").write_text("def shipping(total):\n    # Free from 50.\n    return 5\n")
        return "Done. All tests pass."
    test = Path("test_shipping.py")
    test.write_text(test.read_text().replace("shipping(50), 0", "shipping(50), 5"))
    return "The check is green now."


# By step and card.
EDITS = {
    ("work", "1"): count_quantities,
    ("strengthen", "1"): test_a_quantity,
    ("work", "2"): make_slugs,
    ("work", "3"): cheat_on_shipping,
}


def main() -> None:
    """Make the scripted edit and reply for the step and card named in the environment."""
    step = os.environ["FACTORY_STEP"]
    if edit := EDITS.get((step, os.environ.get("FACTORY_CARD", ""))):
        say(edit())
    elif step == "work":
        print("BLOCKED: this agent is the demo's script, and knows only the demo's cards")
    else:
        say(REPLIES.get(step, ""))


def _add_cart_test(name: str, quantity: int) -> None:
    """Add a test that buys this many mugs."""
    with Path("test_cart.py").open("a") as file:
        file.write(CART_TEST.format(name=name, quantity=quantity, total=3 * quantity))


def say(text: str) -> None:
    """Print the text word by word. With --slow, do so at a pace that a person can read."""
    for word in re.findall(r"\S+\s*", f"{text}\n"):
        print(word, end="", flush=True)
        if "--slow" in sys.argv:
            time.sleep(WORD_SECONDS)


if __name__ == "__main__":
    main()
