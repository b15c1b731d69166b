"""Fills the HTML templates. Every text is escaped, so that it stays text."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from bandit_py.actions.steer.approve import work_to_approve
from bandit_py.core.attempts.findings import running_attempt
from bandit_py.core.attempts.overview import attempt_notes, attempt_table, overviews
from bandit_py.core.attempts.views import choosable_attempts
from bandit_py.core.cards.offered_actions import offered_actions
from bandit_py.core.describe.amounts import format_date, format_dollars, format_duration
from bandit_py.core.text import count, one_line, printable, without_colour

ASSETS = Path(__file__).with_name("assets")
TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, **values: object) -> str:
    """Return the template of this name, filled with the values."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    """Return the templates' environment, with the filters that all of them may use."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_visible_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "attempt_notes": attempt_notes,
        "attempt_overviews": overviews,
        "attempt_table": attempt_table,
        "choosable_attempts": choosable_attempts,
        "counted": count,
        "dollars": format_dollars,
        "duration": format_duration,
        "moment": format_date,
        "offered_actions": offered_actions,
        "one_line": one_line,
        "running_attempt": running_attempt,
        "work_to_approve": work_to_approve,
    }
    return environment


def _as_visible_text(value: object) -> object:
    """Return a value as it is shown: None as nothing, and control characters as escapes."""
    if value is None:
        return ""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(without_colour(value))
    return value
