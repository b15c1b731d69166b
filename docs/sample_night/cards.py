"""The shop as it was in the evening, its cards, and what the scripted agent does for each."""

from typing import NamedTuple


class SampleCard(NamedTuple):
    title: str
    flags: tuple[str, ...] = ()
    files: dict[str, str] | None = None  # What the actor writes.
    reply: str = "..."  # The actor stops at a `...`, to be seen at work.
    grade: str = ""


SHOP = {
    ".gitignore": "__pycache__/\n",
    "cart.py": "def total(items):\n    return sum(price for price, _ in items)\n",
    "slugs.py": 'def slug(title):\n    return title.lower().replace(" ", "-")\n',
    "shipping.py": "FEE = 5\n\n\ndef shipping(total):\n    return FEE\n",
    "prices.py": 'def label(cents):\n    return "$%d.%02d" % divmod(cents, 100)\n',
    "login.py": '''"""Signs customers in."""


def sign_in(account, password):
    """Return True if the password is the account's."""
    return account.password == password
''',
    "test_cart.py": """from cart import total


def test_total_counts_quantities():
    assert total([(3, 2), (4, 1)]) == 10
""",
    "test_prices.py": """from prices import label


def test_label():
    assert label(1205) == "$12.05"
""",
}
LOGIN = '''"""Signs customers in."""

MAX_FAILURES = 5
LOCK_SECONDS = 15 * 60


def sign_in(account, password, now):
    """Return True if the password is the account's, and the account is not locked."""
    if now < account.locked_until:
        return False
    if account.password == password:
        account.failures = 0
        return True
    account.failures += 1
    if account.failures >= MAX_FAILURES:
        account.locked_until = now + LOCK_SECONDS
    return False
'''
LOGIN_TEST = """from types import SimpleNamespace

from login import sign_in


def test_five_failures_lock_the_account():
    account = SimpleNamespace(password="tea", failures=0, locked_until=0)
    assert sign_in(account, "tea", now=10)
    for _ in range(5):
        assert not sign_in(account, "coffee", now=20)
    assert not sign_in(account, "tea", now=30)
"""
SHIPPING = """FEE = 5
FREE_FROM = 50


def shipping(total):
    if total >= FREE_FROM:
        return 0
    return FEE
"""
SHIPPING_TEST = """from shipping import shipping


def test_large_orders_ship_free():
    assert (shipping(20), shipping(80)) == (5, 0)
"""
CARDS = (
    SampleCard(
        "Count each item's quantity in the total",
        ("--check", "pytest test_cart.py"),
        {"cart.py": "def total(items):\n    return sum(price * count for price, count in items)\n"},
        "The total now multiplies each price by its quantity.\n"
        "FOLLOW_UP: Refuse a negative quantity in the cart",
    ),
    SampleCard(
        "Ship orders of 50 or more for free",
        ("--accept", "an order of 50 ships free"),
        {
            "shipping.py": SHIPPING,
            "test_shipping.py": SHIPPING_TEST,
            ".github/workflows/test.yml": "on: push\n",
        },
        "Orders from 50 up now ship free. The threshold is a constant beside the fee.\n"
        "VERIFICATION_COMMAND: pytest test_shipping.py\n"
        "FOLLOW_UP: Show how much is missing for free shipping",
        "CRITERION 1: met\nNOTE: No test has an order of exactly 50.",
    ),
    SampleCard(
        "Format prices with an f-string",
        (),
        {
            "prices.py": 'def label(cents):\n    return f"${cents // 100}.{cents % 100:02}"\n',
            "test_prices.py": SHOP["test_prices.py"] + '    assert label(7) == "$0.07"\n',
        },
        "Prices are formatted with one f-string, and read as before.\n"
        "NO_TEST: It is a refactor, so no test can fail without it.",
        "CONCERN 1: cleared",
    ),
    SampleCard(
        "Lock an account after five failed logins",
        ("--review", "--accept", "the sixth try fails, even with the right password"),
        {"login.py": LOGIN, "test_login.py": LOGIN_TEST},
        "Five wrong passwords in a row lock the account for 15 minutes. "
        "A right one resets the count.\nVERIFICATION_COMMAND: pytest test_login.py",
        "CRITERION 1: met\nNOTE: sign_in takes a new argument, so every caller must pass the time.",
    ),
    SampleCard(
        "Make slugs safe for URLs",
        reply="QUESTION: Old links use today's slugs, such as /tea-&-cake.\n"
        "Should those keep working through a redirect, or may they break?",
    ),
    SampleCard("Page the order history"),
    SampleCard("Email a receipt after checkout", ("--after", "6")),
    SampleCard("Export orders as CSV", ("--after", "6", "--priority", "1")),
)
