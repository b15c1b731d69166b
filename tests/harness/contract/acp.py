"""The stand-in ACP agent. It asks before it writes, so the factory's answer decides."""

from contextlib import contextmanager

from tests.harness.acp_agent import permission, say, stand_in, update

LACKS = {}

CALL = update("tool_call", toolCallId="1", title="Write hello.txt", kind="edit")
CALL_ENDED = update("tool_call_update", toolCallId="1", status="completed")
USAGE = {"inputTokens": 100, "outputTokens": 20, "totalTokens": 120}
TURNS = {
    "edit": [
        CALL,
        permission(),
        {"shell": "echo hello >hello.txt"},
        CALL_ENDED,
        say("Wrote it."),
        {"result": {"stopReason": "end_turn", "usage": USAGE}},
    ],
    "hang": [CALL, CALL_ENDED, {"shell": "sleep 600"}],
    "limit": [{"error": {"code": -32603, "message": "Rate limit: try again in 1 hour"}}],
    "auth": [{"error": {"code": -32000, "message": "Authentication required"}}],
}


@contextmanager
def agent(behaviour, workspace):
    yield stand_in(workspace.parent, TURNS[behaviour]), {}
