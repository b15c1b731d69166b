"""One way to name a model, `provider/id`, and the shorthands for it."""

from collections.abc import Mapping

# The newest that opencode, pi and the price list all know. Claude Code has its own meanings.
SHORTHANDS = {
    "opus": "anthropic/claude-opus-5-5",
    "sonnet": "anthropic/claude-sonnet-5-5",
    "haiku": "anthropic/claude-haiku-5-5",
}


def full_name(model: str, own_names: Mapping[str, str]) -> str:
    """`own_names` maps a shorthand or a model, or a provider as `name/`, to an agent's word."""
    short = model.lower().removeprefix("anthropic/")
    model = short if short in SHORTHANDS else model
    name = own_names.get(model) or SHORTHANDS.get(model, model)
    provider, slash, rest = name.partition("/")
    return own_names.get(provider + slash, provider + slash) + rest if slash else name


def provider_of(model: str | None) -> str | None:
    return model.partition("/")[0] if model and "/" in model else None


def id_of(model: str) -> str:
    return model.split("/", 1)[-1]


def ollama_url(env: Mapping[str, str]) -> str:
    """As Ollama reads OLLAMA_HOST: the scheme and the port are optional."""
    host = env.get("OLLAMA_HOST", "").strip().rstrip("/") or "127.0.0.1"
    if "://" in host:
        return host
    return f"http://{host}" if ":" in host.rpartition("]")[2] else f"http://{host}:11434"
