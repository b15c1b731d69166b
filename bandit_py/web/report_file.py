"""Writes the story as one HTML file, which needs no server, script or network."""

import base64
import hashlib
from pathlib import Path

from markupsafe import Markup

from bandit_py.core.describe.story import Story
from bandit_py.core.errors import FactoryError
from bandit_py.web.rendering import ASSETS, render

STYLESHEETS = ("base.css", "entry.css", "story.css")


def write_report(story: Story, project_name: str, path: Path) -> None:
    """Write the whole story to `path`, with commands in the place of the page's buttons."""
    styles = "".join((ASSETS / name).read_text(encoding="utf-8") for name in STYLESHEETS)
    html = render(
        "report.html",
        story=story,
        project_name=project_name,
        root=None,
        max_entries=None,
        styles=Markup(styles),
        styles_hash=base64.b64encode(hashlib.sha256(styles.encode()).digest()).decode(),
    )
    try:
        path.write_text(html, encoding="utf-8")
    except OSError as error:
        raise FactoryError(f"Cannot write {path}: {error.strerror}. Name another file.") from None
