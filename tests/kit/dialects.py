"""One answer, or one error, in each wire format that the agents speak."""

import json
import time
import uuid
from datetime import UTC, datetime

FRESH_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 1000, 200, 50  # Of every answer.
RETRY_AFTER_SECONDS, QUOTA_RESET_SECONDS = 2, 3600


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def messages_stream(model, call, text):
    usage = {
        "input_tokens": FRESH_TOKENS,
        "cache_read_input_tokens": CACHED_TOKENS,
        "cache_creation_input_tokens": 0,
        "output_tokens": 1,
    }
    if call:
        block = {"type": "tool_use", "id": new_id("toolu"), "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    return [
        {
            "type": "message_start",
            "message": {
                "id": new_id("msg"),
                "type": "message",
                "role": "assistant",
                "model": model,
                "content": [],
                "stop_reason": None,
                "stop_sequence": None,
                "usage": usage,
            },
        },
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "usage": {"output_tokens": OUTPUT_TOKENS},
            "delta": {"stop_reason": "tool_use" if call else "end_turn", "stop_sequence": None},
        },
        {"type": "message_stop"},
    ]


def responses_stream(model, call, text):
    if call:
        item = {"id": new_id("fc"), "call_id": new_id("call"), "name": call[0]}
        if isinstance(call[1], str):
            item |= {"type": "custom_tool_call", "input": call[1]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call[1])}
        if "." in call[0]:  # Codex groups the tools of an MCP server.
            item["namespace"], item["name"] = call[0].split(".")
        opened, deltas = item, []
    else:
        item = {
            "type": "message",
            "id": new_id("msg"),
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        }
        opened = {**item, "content": []}
        deltas = [
            {
                "type": "response.output_text.delta",
                "item_id": item["id"],
                "output_index": 0,
                "content_index": 0,
                "delta": text,
            }
        ]
    response = {"id": new_id("resp"), "model": model, "created_at": int(time.time())}
    usage = {
        "input_tokens": FRESH_TOKENS + CACHED_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": FRESH_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS,
    }
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.added", "output_index": 0, "item": opened},
        *deltas,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {
            "type": "response.completed",
            "response": {**response, "status": "completed", "output": [item], "usage": usage},
        },
    ]


def chat_stream(model, call, text):
    delta = {"role": "assistant", "content": text}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta = {
            "role": "assistant",
            "tool_calls": [
                {"index": 0, "id": new_id("call"), "type": "function", "function": function}
            ],
        }
    chunk = {
        "id": new_id("chatcmpl"),
        "object": "chat.completion.chunk",
        "model": model,
        "created": int(time.time()),
    }
    usage = {
        "prompt_tokens": FRESH_TOKENS + CACHED_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "total_tokens": FRESH_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS,
    }
    finish = "tool_calls" if call else "stop"
    return [
        {**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
        {**chunk, "choices": [], "usage": usage},
    ]


def anthropic_error(status, is_quota):
    kind, message = {
        401: ("authentication_error", "invalid x-api-key"),
        429: ("rate_limit_error", "This request would exceed your rate limit."),
    }.get(status, ("api_error", "Internal server error"))
    wait = QUOTA_RESET_SECONDS if is_quota else RETRY_AFTER_SECONDS
    reset = int(time.time()) + wait
    headers = {"retry-after": wait} if status == 429 else {}
    if is_quota:
        headers |= {
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-reset": reset,
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
        }
    elif status == 429:
        stamp = datetime.fromtimestamp(reset, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        headers |= {
            "anthropic-ratelimit-requests-limit": 50,
            "anthropic-ratelimit-requests-remaining": 0,
            "anthropic-ratelimit-requests-reset": stamp,
        }
    return {"type": "error", "error": {"type": kind, "message": message}}, headers


def openai_error(status, is_quota):
    if is_quota:
        reset = int(time.time()) + QUOTA_RESET_SECONDS
        error = {
            "type": "usage_limit_reached",
            "message": "The usage limit has been reached",
            "plan_type": "plus",
            "resets_at": reset,
        }
        return {"error": error}, {
            "x-codex-primary-used-percent": 100,
            "x-codex-primary-window-minutes": 300,
            "x-codex-primary-reset-at": reset,
        }
    kind, code, message = {
        401: ("invalid_request_error", "invalid_api_key", "Incorrect API key provided."),
        429: ("requests", "rate_limit_exceeded", "Rate limit reached. Please try again in 2s."),
    }.get(status, ("server_error", None, "The server had an error."))
    limits = {
        "retry-after": RETRY_AFTER_SECONDS,
        "x-ratelimit-limit-requests": 50,
        "x-ratelimit-remaining-requests": 0,
        "x-ratelimit-reset-requests": f"{RETRY_AFTER_SECONDS}s",
    }
    error = {"type": kind, "code": code, "message": message, "param": None}
    return {"error": error}, limits if status == 429 else {}


DIALECTS = {
    "messages": (messages_stream, anthropic_error),
    "responses": (responses_stream, openai_error),
    "completions": (chat_stream, openai_error),
}
