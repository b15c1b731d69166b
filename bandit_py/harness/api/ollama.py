"""Asks Ollama for a model's context, since it drops what does not fit and reports nothing.

Its OpenAI and Anthropic routes cannot set the size: https://docs.ollama.com/context-length
"""

import logging
from collections.abc import Mapping

import httpx

from bandit_py.core.events.faults import FaultError
from bandit_py.harness.api.waiting import Waiter
from bandit_py.harness.hosted.http_common import is_local
from bandit_py.harness.hosted.waiting import trusted_certificates

_log = logging.getLogger(__name__)

TIMEOUT = httpx.Timeout(300, connect=5)  # Ollama gives a model as long to load.
LARGER_CONTEXT = (
    "Raise the context length in Ollama's settings, or start it with "
    "`OLLAMA_CONTEXT_LENGTH=64000 ollama serve`."
)


def ollama_context(
    waiter: Waiter, url: str, headers: Mapping[str, str], model_id: str, least: int
) -> int | None:
    """Return the tokens of context that the Ollama at `url` gives the model, or None if unknown.

    Raises FaultError if they are fewer than `least`.
    """
    try:
        tokens = waiter.wait(_ask(url, headers, model_id))
    except (
        httpx.HTTPError,
        httpx.InvalidURL,
        OSError,
        ValueError,
        LookupError,
        TypeError,
    ) as error:
        # If Ollama is down or lacks the model, the turn's own request says so.
        _log.debug("Ollama did not state its context: %s", type(error).__name__)
        return None
    if tokens and tokens < least:
        raise FaultError(
            "launch",
            f"Ollama gives {model_id} a context of {tokens:,} tokens, and this agent needs "
            f"{least:,}. It would drop the task without warning. {LARGER_CONTEXT} "
            "If `ollama ps` then shows no more, the model has no more: choose another.",
        )
    return tokens


async def _ask(url: str, headers: Mapping[str, str], model_id: str) -> int | None:
    """Load the model, and return its context from the list of loaded models.

    Only that list has the size in use, which depends on the server, the model and the memory.
    A cloud model is not in it.
    """
    async with httpx.AsyncClient(
        base_url=url,
        headers=headers,
        timeout=TIMEOUT,
        verify=trusted_certificates(),
        trust_env=not is_local(url),
    ) as client:
        (await client.post("api/generate", json={"model": model_id})).raise_for_status()
        loaded = (await client.get("api/ps")).json()["models"]
    sizes = (
        int(model["context_length"])
        for model in loaded
        if _short_name(str(model["name"])) == _short_name(model_id)
    )
    return next(sizes, None) or None


def _short_name(model_id: str) -> str:
    """Return a model's name without the parts that Ollama takes as defaults, in lower case."""
    name = model_id.lower().removeprefix("registry.ollama.ai/")
    return name.removeprefix("library/").removesuffix(":latest")
