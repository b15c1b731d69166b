"""Describes a run of a check for the log: how it ended, and which tests failed."""

from bandit_py.core.events.results import Failure
from bandit_py.core.text import clip, list_some, one_line
from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.run.check import Check, CheckOutcome
from bandit_py.system.git.commits import printable_path

MAX_LISTED_FAILURES = 20


def summarise(check: Check, outcome: CheckOutcome, attempt: int) -> str:
    """Say how a check ended, as in "exit 1 in run 2 of 5". `attempt` is its last run's number."""
    summary = _describe_ending(check, outcome)
    if outcome.status == 0 and not outcome.is_green:
        if check.owner == "hidden":  # A report's error can quote a hidden test's name.
            summary += ", but its report is not green"
        else:
            summary += f", but {outcome.report_error or 'its report has failures'}"
    if check.repeat > 1 and outcome.is_green:
        summary += f", {attempt} times in a row"
    elif check.repeat > 1:
        summary += f" in run {attempt} of {check.repeat}"
    if outcome.refusal and check.owner != "hidden":  # A hidden check's paths are hidden too.
        summary += f". {outcome.refusal.removesuffix('.')}"
    return summary


def summarise_rewrite(check: Check, outcome: CheckOutcome, paths: list[str]) -> str:
    """Say how a check ended that rewrote these files of the change. A hidden one names none."""
    names = "files of this change"
    if check.owner != "hidden":
        names = list_some([printable_path(path) for path in paths])
    return f"{_describe_ending(check, outcome)}, and it rewrote {names}"


def list_failures(outcome: CheckOutcome) -> tuple[Failure, ...]:
    """Return the first failed tests of a run, shortened for the log."""
    return tuple(
        Failure(
            test=one_line(case.id),
            place=case.place,
            message=clip(case.message, 400),
            attachments=case.attachments,
        )
        for case in with_status(outcome.report, "failed")[:MAX_LISTED_FAILURES]
    )


def _describe_ending(check: Check, outcome: CheckOutcome) -> str:
    """Give the exit status in words, or the time limit at which the check was killed."""
    if outcome.status is None:
        return f"killed at its limit of {check.timeout_seconds:g} s"
    return f"exit {outcome.status}"
