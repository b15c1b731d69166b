"""Reads what an agent says it can do. What is absent or misshapen is not on offer."""

from bandit_py.core.config.model_names import id_of
from bandit_py.core.events.faults import FaultError
from bandit_py.harness.protocol import Advertised
from bandit_py.harness.streams.json_lines import Event

MAX_CHOICES_SHOWN = 30


def advertised(initialize_result: Event, program: str) -> Advertised:
    """Return the agent's name and features from its answer to `initialize`.

    `program` is the name to use if it gives none.
    """
    agent = object_at(initialize_result, "agentInfo")
    capabilities = object_at(initialize_result, "agentCapabilities")
    features = [name for name, value in capabilities.items() if value is True]
    for group in ("prompt", "mcp", "session"):
        # Some say yes with `{}`.
        offered = object_at(capabilities, f"{group}Capabilities").items()
        features += [
            f"{group}:{name}" for name, value in offered if value is True or isinstance(value, dict)
        ]
    features += [
        f"auth:{method.get('id')}" for method in objects_in(initialize_result, "authMethods")
    ]
    if object_at(initialize_result, "_meta", "steering").get("supported") is True:
        features.append("steering")
    name = f"{agent.get('name', program)} {agent.get('version', '')}"
    return Advertised(name.strip(), tuple(features))


def find_choice(session: Event, category: str, wanted: str) -> tuple[str, str]:
    """Return the id of the session's "model" or "mode" option, and its value that means `wanted`.

    Nothing that is only similar will do: FaultError then lists the choices.
    """
    option = _option(session, category)
    groups = objects_in(option, "options")
    choices = [choice for group in groups for choice in objects_in(group, "options") or [group]]
    values = [choice["value"] for choice in choices if isinstance(choice.get("value"), str)]
    for name in (wanted, id_of(wanted)):
        if name in values:
            return str(option.get("id")), name
    if not values and category == "mode":
        values = mode_ids(session)
    shown = ", ".join(values[:MAX_CHOICES_SHOWN])
    if len(values) > MAX_CHOICES_SHOWN:
        shown += ", …"
    advice = f"Choose from: {shown}." if values else "It offers no choice: leave it unset."
    raise FaultError("launch", f"The agent has no {category} '{wanted}'. {advice}")


def current_value(session: Event, category: str) -> str | None:
    """Return the present value of the session's option in `category`, or None."""
    value = _option(session, category).get("currentValue")
    return value if isinstance(value, str) else None


def mode_ids(session: Event) -> list[str]:
    """Return the ids in the session's list of modes, which is older in ACP than `configOptions`."""
    return [
        str(mode.get("id")) for mode in objects_in(object_at(session, "modes"), "availableModes")
    ]


def object_at(fields: object, *keys: str) -> Event:
    """Return the dict found by following `keys` through nested dicts, or {} if there is none."""
    for key in keys:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields if isinstance(fields, dict) else {}


def objects_in(fields: object, key: str) -> list[Event]:
    """Return the dicts in the list under `key`, or [] if there is no such list."""
    found = object_at(fields).get(key)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def _option(session: Event, category: str) -> Event:
    """Return the session's config option with this category or id, or {}."""
    options = objects_in(session, "configOptions")
    return next((o for o in options if (o.get("category") or o.get("id")) == category), {})
