import pytest

from bandit_py.core.describe.amounts import format_dollars
from bandit_py.core.usage import Usage


@pytest.mark.parametrize(
    ("amount", "usual", "compact"),
    [
        (0, "$0.00", "$0.00"),
        (0.004, "$0.0040", "$0.004"),
        (0.05, "$0.0500", "$0.05"),
        (1234.5, "$1,234.50", "$1,234.50"),
        (Usage(cost_usd=2), "$2.00", "$2.00"),
        (Usage(cost_usd=2, estimated=True), "about $2.00", "~$2.00"),
        (Usage(cost_usd=0.062, estimated=True), "about $0.06", "~$0.06"),
        (Usage(), "cost unknown", "cost unknown"),
    ],
)
def test_dollars_are_printed_with_enough_decimals(amount, usual, compact):
    assert format_dollars(amount) == usual
    assert format_dollars(amount, compact=True) == compact
