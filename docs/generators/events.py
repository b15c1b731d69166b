"""The event reference."""

from bandit_py.core.events import EVENT_TYPES, FORMAT_VERSION, Event

STEP_FIELDS = "`card`, `step`, `token`, `time_spent`"

INTRODUCTION = f"""\
# Events

<!-- Written by bin/generate-docs. Change the events' docstrings and run it again. -->

The log is `.bandit/events/*.jsonl`, in file-name order, an event a line. `factory events --json`
prints it, and [hooks](../guides/hooks.md) get it on stdin.

```json
{{"v": {FORMAT_VERSION}, "seq": 12, "ts": "2026-01-31T09:30:00.000Z", "type": "run.resumed"}}
```

`v` is the format's version, and `seq` counts from 1 with no gaps. An empty field may be left out.
A later release may add types and fields, so skip those that you do not know. A blob is the hash
of a file under `.bandit/blobs/`. `token` names one step or errand, from its start to its end.
*Step* stands for {STEP_FIELDS}.

| Type | Fields | Meaning |
|---|---|---|
"""


def page() -> str:
    rows = []
    for name, kind in sorted(EVENT_TYPES.items()):
        fields = ", ".join(f"`{key}`" for key in kind.model_fields if key not in Event.model_fields)
        fields = fields.replace(STEP_FIELDS, "*step*")
        rows.append(f"| `{name}` | {fields} | {' '.join(kind.__doc__.split())} |\n")
    return INTRODUCTION + "".join(rows)
