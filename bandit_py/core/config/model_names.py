"""One way to name a model, `provider/id`, and the shorthands for it."""

from collections.abc import Mapping

# The newest that opencode, pi and the price list all know. Claude Code has its own meanings.
SHORTHANDS = {
    "opus": "anthropic/claude-opus-5-5",
    "sonnet": "anthropic/claude-sonnet-5-5",
    "haiku": "anthropic/claude-haiku-5-5",
}
OLLAMA_CONTEXT = "OLLAMA_CONTEXT_LENGTH"
ASSUMED_OLLAMA_CONTEXT = "64000"  # What Ollama advises for coding agents.


def full_name(model: str, own_names: Mapping[str, str]) -> str:
    """Return the name by which an agent knows the model, with any shorthand expanded.

    `own_names` maps a shorthand or a model, or a provider as `name/`, to the agent's name for it.
    """
    short = model.lower().removeprefix("anthropic/")
    if short in SHORTHANDS:
        model = short
    name = own_names.get(model) or SHORTHANDS.get(model, model)
    provider, slash, rest = name.partition("/")
    if not slash:
        return name
    prefix = f"{provider}/"
    return own_names.get(prefix, prefix) + rest


def provider_of(model: str | None) -> str | None:
    """Return the part of `provider/id` before the slash, or None if there is no slash."""
    return model.partition("/")[0] if model and "/" in model else None


def id_of(model: str) -> str:
    """Return the model's name without its provider."""
    return model.split("/", 1)[-1]


def ollama_url(env: Mapping[str, str]) -> str:
    """Return Ollama's address from OLLAMA_HOST, in which the scheme and the port are optional."""
    host = env.get("OLLAMA_HOST", "").strip().rstrip("/") or "127.0.0.1"
    if "://" in host:
        return host
    has_port = ":" in host.rpartition("]")[2]  # An IPv6 address has colons within its brackets.
    return f"http://{host}" if has_port else f"http://{host}:11434"


def ollama_context_of(env: Mapping[str, str]) -> str:
    """Return the tokens of context that an agent is to assume for an Ollama model, as digits."""
    tokens = env.get(OLLAMA_CONTEXT, "").strip().lstrip("0")
    return tokens if tokens.isascii() and tokens.isdecimal() else ASSUMED_OLLAMA_CONTEXT
