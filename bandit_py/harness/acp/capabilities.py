"""Reads what an agent says it can do. What is absent or misshapen is not on offer."""

from bandit_py.core.config.model_names import id_of
from bandit_py.core.events.faults import FaultError
from bandit_py.harness.protocol import Advertised
from bandit_py.harness.streams.json_lines import Event

MAX_CHOICES_SHOWN = 30


def advertised(greeting: Event, program: str) -> Advertised:
    agent, capabilities = part(greeting, "agentInfo"), part(greeting, "agentCapabilities")
    features = [name for name, value in capabilities.items() if value is True]
    for group in ("prompt", "mcp", "session"):
        # Some say yes with `{}`.
        offered = part(capabilities, f"{group}Capabilities").items()
        features += [
            f"{group}:{name}" for name, to in offered if to is True or isinstance(to, dict)
        ]
    features += [f"auth:{method.get('id')}" for method in parts(greeting, "authMethods")]
    if part(greeting, "_meta", "steering").get("supported") is True:
        features.append("steering")
    name = f"{agent.get('name', program)} {agent.get('version', '')}"
    return Advertised(name.strip(), tuple(features))


def choose(session: Event, category: str, wanted: str) -> tuple[str, str]:
    """The option's id and the value to give it. Nothing that is only similar will do."""
    option = _option(session, category)
    groups = parts(option, "options")
    choices = [choice for group in groups for choice in parts(group, "options") or [group]]
    values = [choice["value"] for choice in choices if isinstance(choice.get("value"), str)]
    for name in (wanted, id_of(wanted)):
        if name in values:
            return str(option.get("id")), name
    values = values or (modes(session) if category == "mode" else [])
    shown = ", ".join(values[:MAX_CHOICES_SHOWN]) + (", …" if values[MAX_CHOICES_SHOWN:] else "")
    advice = f"Choose from: {shown}." if values else "It offers no choice: leave it unset."
    raise FaultError("launch", f"The agent has no {category} '{wanted}'. {advice}")


def current(session: Event, category: str) -> str | None:
    value = _option(session, category).get("currentValue")
    return value if isinstance(value, str) else None


def modes(session: Event) -> list[str]:
    """From the list that came before `configOptions`."""
    return [str(mode.get("id")) for mode in parts(part(session, "modes"), "availableModes")]


def part(fields: object, *keys: str) -> Event:
    for key in keys:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields if isinstance(fields, dict) else {}


def parts(fields: object, key: str) -> list[Event]:
    found = part(fields).get(key)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def _option(session: Event, category: str) -> Event:
    options = parts(session, "configOptions")
    return next((o for o in options if (o.get("category") or o.get("id")) == category), {})
