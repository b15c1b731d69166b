"""Writes `goal/` from the ledger."""

from datetime import UTC, datetime

from bandit_py.core.ledger.describe import describe_phase, lever_lines, measure_lines
from bandit_py.core.ledger.state import Ledger, MeasureState
from bandit_py.store.files import update_file
from bandit_py.store.paths import ProjectPaths


def write_ledger(project: ProjectPaths, ledger: Ledger) -> None:
    """Write a page for each measure and lever, and a summary. Delete those of removed ones."""
    files = _render_files(ledger)
    for name, text in files.items():
        update_file(project.goal / name, text.encode())
    for path in (*project.goal.glob("measures/*"), *project.goal.glob("levers/*")):
        if path.suffix in (".md", ".csv") and f"{path.parent.name}/{path.name}" not in files:
            path.unlink()


def _render_files(ledger: Ledger) -> dict[str, str]:
    """Return the text of each file, by its path under `goal/`."""
    pages = {f"measures/{name}.md": measure_lines(state) for name, state in ledger.measures.items()}
    pages |= {f"levers/{name}.md": lever_lines(state) for name, state in ledger.levers.items()}
    files = {name: _render_page(*lines) for name, lines in pages.items()}
    headings = [lines[0] for lines in pages.values()]
    files["ledger.md"] = _render_page("The ledger", describe_phase(ledger), *headings)
    for name, state in ledger.measures.items():
        files[f"measures/{name}.csv"] = _render_history(state)
    return files


def _render_history(measure: MeasureState) -> str:
    """Return the measure's latest readings as CSV."""
    rows = ["time,value\n"]
    for time, value in measure.history:
        rows.append(f"{datetime.fromtimestamp(time, UTC):%FT%TZ},{value!r}\n")
    return "".join(rows)


def _render_page(title: str, *lines: str) -> str:
    """Return a Markdown page with the lines as a list under the title."""
    return f"# {title}\n\n" + "".join(f"- {line}\n" for line in lines)
