"""Runs the examiner's tests as hidden checks, and adds them to the commit that lands."""

from dataclasses import replace

from bandit_py.core.cards.card import Card
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import GateResult
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.gate import run_gate
from bandit_py.gate.request import GateRequest
from bandit_py.gate.run.check import Check
from bandit_py.steps.check_runner import check_runner_for, read_hidden_blob
from bandit_py.steps.context import StepContext
from bandit_py.store.blobs import Blobs
from bandit_py.system.git import commits

MODEL_WRITTEN = "A model wrote the examiner's tests from the card's criteria."


def examine(context: StepContext, request: GateRequest, result: GateResult) -> GateResult:
    """Run the examiner's tests after a green gate, and return `result` with their outcome.

    They show a change without proving it, since the user did not write them.
    """
    blobs = context.services.blobs
    if not (context.card.attempt.exam and result.green):
        return result
    checks = exam_checks(context.card, context.settings, blobs)
    request = replace(request, checks=checks, weigh=False, may_be_empty=True, waive_guard=True)
    exam = run_gate(request, check_runner_for(context, exam_files(context.card, blobs)))
    result = result.with_runs(result.runs + exam.runs).with_notes(MODEL_WRITTEN)
    if not exam.green:
        return result.turned_red_by_exam("a hidden test of the examiner's is red")
    return result.with_evidence("proven" if result.evidence == "proven" else "shown")


def exam_checks(card: Card, settings: Settings, blobs: Blobs) -> tuple[Check, ...]:
    """Return a hidden check for each of the examiner's tests of the card."""
    commands = (
        blobs.restored(read_hidden_blob(blobs, test.command)).decode()
        for test in card.attempt.exam or ()
    )
    return tuple(
        Check(f"examiner's test {number}", command, "hidden", settings.check_seconds)
        for number, command in enumerate(commands, 1)
    )


def exam_files(card: Card, blobs: Blobs) -> dict[str, bytes]:
    """Return the contents of the examiner's test files, by path."""
    return {
        test.path: blobs.restored(read_hidden_blob(blobs, test.blob))
        for test in card.attempt.exam or ()
    }


def with_exam(context: StepContext, head: str) -> str:
    """Return a commit of `head` plus the examiner's tests, without replacing any of its files."""
    git = context.services.git
    entries = {
        path: commits.store_file(git, path, content, executable=content.startswith(b"#!"))
        for path, content in exam_files(context.card, context.services.blobs).items()
        if not CommitFiles(git, head).has(path)
    }
    return commits.overlay(git, head, entries)
