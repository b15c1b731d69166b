import pytest

from bandit_py.harness.acp.turn_result import tokens


@pytest.mark.parametrize(
    ("total", "output"),
    [(180, 50), (160, 30), (None, 50)],
    ids=["beside the output, as in opencode", "within it, as in Codex", "no total"],
)
def test_thought_tokens_are_counted_once(total, output):
    usage = {"inputTokens": 100, "cachedReadTokens": 30, "outputTokens": 30, "thoughtTokens": 20}
    assert tokens({"usage": usage | {"totalTokens": total}}).output_tokens == output
