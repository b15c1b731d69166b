"""Writes a card as the Markdown file `card.md`."""

from bandit_py.core.cards.spec import Spec
from bandit_py.core.markdown import as_code

LIST_OPTIONS = ("after", "allow", "reports", "outputs")
OPTIONS = (
    "onto",
    "repeat",
    "priority",
    "review",
    "reviewers",
    "examine",
    "once",
    "attempts",
    "serf",
    "lever",
    *LIST_OPTIONS,
)


def render_card(spec: Spec) -> str:
    """Return the text of `card.md` for a spec: title, body, criteria, checks and options."""
    return render_with_body(spec, spec.body)


def render_with_body(spec: Spec, body: str) -> str:
    """Return the text of `card.md` for a spec, with `body` in place of the spec's own."""
    parts = [f"# {spec.title}", body]
    if spec.accept:
        parts += ["## Acceptance", "\n".join(map(_bullet, spec.accept))]
    if spec.checks:
        parts += ["## Checks", "\n".join(_bullet(as_code(check)) for check in spec.checks)]
    options = [f"{name}: {_format_option(getattr(spec, name))}".strip() for name in OPTIONS]
    parts += ["## Options", "\n".join(map(_bullet, options))]
    return "\n\n".join(filter(None, parts)) + "\n"


def _format_option(value: object) -> str:
    """Return an option's value as `card.md` spells it: yes or no, a list with commas, or text."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def _bullet(text: str) -> str:
    """Return the text as one Markdown list item, with its further lines indented."""
    return "- " + text.replace("\n", "\n  ")
