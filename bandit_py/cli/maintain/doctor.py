"""`factory doctor`."""

from dataclasses import asdict
from pathlib import Path

import typer

from bandit_py.cli.options import AsJson
from bandit_py.cli.output import say, say_json

MARKS = {"ok": ("ok  ", None), "warn": ("warn", "yellow"), "fail": ("FAIL", "red")}


def doctor(as_json: AsJson = False) -> None:
    """Check that a run can work here, and say how to mend what cannot. Exits 1 on a failure."""
    from bandit_py.actions.maintain.doctor.checklist import examine

    findings = list(examine(Path.cwd()))
    is_ok = all(finding.status != "fail" for finding in findings)
    if as_json:
        say_json({"ok": is_ok, "checks": list(map(asdict, findings))})
    else:
        for finding in findings:
            mark, colour = MARKS[finding.status]
            say(f"{mark}  {finding.name:<10} {finding.detail}", colour)
            if finding.fix:
                say(f"{'':<17}Fix: {finding.fix}")
    if not is_ok:
        raise typer.Exit(1)
