"""Writes `goal/` from the ledger."""

from datetime import UTC, datetime

from bandit_py.core.ledger.describe import describe_phase, lever_lines, measure_lines
from bandit_py.core.ledger.state import Ledger
from bandit_py.store.files import update_file
from bandit_py.store.paths import ProjectPaths


def write_ledger(project: ProjectPaths, ledger: Ledger) -> None:
    claims = {
        f"measures/{name}.md": measure_lines(gauge) for name, gauge in ledger.measures.items()
    }
    claims |= {f"levers/{name}.md": lever_lines(bet) for name, bet in ledger.levers.items()}
    files = {name: _page(*lines) for name, lines in claims.items()}
    files["ledger.md"] = _page(
        "The ledger", describe_phase(ledger), *(c[0] for c in claims.values())
    )
    for name, gauge in ledger.measures.items():
        rows = (
            f"{datetime.fromtimestamp(t, UTC):%FT%TZ},{value!r}\n" for t, value in gauge.history
        )
        files[f"measures/{name}.csv"] = "time,value\n" + "".join(rows)
    for name, text in files.items():
        update_file(project.goal / name, text.encode())
    for path in (*project.goal.glob("measures/*"), *project.goal.glob("levers/*")):
        if path.suffix in (".md", ".csv") and f"{path.parent.name}/{path.name}" not in files:
            path.unlink()


def _page(title: str, *lines: str) -> str:
    return f"# {title}\n\n" + "".join(f"- {line}\n" for line in lines)
