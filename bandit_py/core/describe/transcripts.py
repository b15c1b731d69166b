"""Tells an agent's tool calls from its own words in a transcript."""


def tool_call(line: str) -> tuple[str, str] | None:
    """Return the tool and the detail of a line such as `[Edit: app.py]`, or None for another."""
    name, colon, detail = line[1:-1].partition(": ")
    return (name, detail) if colon and line.startswith("[") and line.endswith("]") else None
