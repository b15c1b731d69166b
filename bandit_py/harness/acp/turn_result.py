"""Reads how a turn ended: its stop reason, its error and its tokens."""

import json

from acp import RequestError

from bandit_py.core.events.faults import Fault
from bandit_py.core.usage import Usage
from bandit_py.harness.acp.capabilities import object_at
from bandit_py.harness.provider_errors import classify_error
from bandit_py.harness.streams.json_lines import Event, count, usage_of

LOGIN_NEEDED = -32000
STOPS = {
    "max_tokens": "The agent reached its limit of tokens before it had finished.",
    "max_turn_requests": "The agent reached its limit of requests before it had finished.",
    "refusal": "The model refused to go on.",
    "cancelled": "The agent cancelled the turn.",
}


def stop_fault(reason: object) -> Fault | None:
    """Return the fault for an ACP stop reason, or None if the turn ended normally."""
    if reason == "end_turn":
        return None
    unknown = f"The agent stopped for an unknown reason: {reason!r:.100}."
    return Fault(kind="crash", message=STOPS.get(str(reason), unknown))


def error_fault(error: RequestError, last_error: Fault | None) -> Fault:
    """Return the fault for a JSON-RPC error.

    ACP has no code for a limit or a failing provider, so agents say it in prose, or in `data`.
    """
    details = f" {json.dumps(error.data, ensure_ascii=False)}" if error.data else ""
    fault = failure(f"{error}{details}".replace("usageLimit", "usage_limit"), last_error)
    # Some agents use this code for any error.
    if error.code == LOGIN_NEEDED and fault.kind in ("auth", "crash"):
        advice = "Sign in with the agent's own program, or export its key."
        return Fault(kind="auth", message=f"{fault.message.rstrip('.')}. {advice}")
    return fault


def failure(message: str, last_error: Fault | None) -> Fault:
    """Classify a failed turn's message, falling back on `last_error` if it names no known cause.

    That is the error that the agent was retrying, which often has the status that the message
    lacks.
    """
    fault = classify_error(message.strip() or "The agent's turn failed.")
    return last_error if last_error and fault.fingerprint else fault


def retry_fault(error: Event) -> Fault:
    """Return the fault for Codex's report of a model request that failed."""
    causes = object_at(error, "codexErrorInfo").values()
    status = next(filter(None, (count(cause, "httpStatusCode") for cause in causes)), None)
    return classify_error(str(error.get("additionalDetails") or error.get("message")), status)


def tokens(answer: Event) -> Usage:
    """Return the token counts in the agent's answer to the prompt."""
    if usage := object_at(answer, "usage"):
        counted = usage_of(
            usage, "inputTokens", "cachedReadTokens", "cachedWriteTokens", "outputTokens"
        )
        return counted + Usage(output_tokens=_uncounted_thoughts(usage, counted))
    quota = object_at(answer, "_meta", "quota", "token_count")  # Gemini CLI's.
    return usage_of(quota, "input_tokens", "", "", "output_tokens")


def _uncounted_thoughts(usage: Event, counted: Usage) -> int:
    """Return how many of the `thoughtTokens` are not in the `counted` ones.

    Codex includes them in its output tokens and opencode does not, which only the total shows.
    """
    thoughts = count(usage, "thoughtTokens")
    total = count(usage, "totalTokens")
    if not total:
        return thoughts
    read = counted.input_tokens + counted.cache_read_tokens + counted.cache_write_tokens
    return min(thoughts, max(0, total - read - counted.output_tokens))
