"""The examiner's tests: kept if they fail on the base, then run as hidden checks."""

from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import ExamTest, GateResult
from bandit_py.crew.examiner import read_exam
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.gate import run_gate
from bandit_py.gate.request import GateRequest
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import SetupFailedError, setup_fault
from bandit_py.steps.branch import card_commits
from bandit_py.steps.check_runner import check_runner_for, read_hidden_blob
from bandit_py.steps.context import StepContext
from bandit_py.store.blobs import Blobs
from bandit_py.system.git import commits

MODEL_WRITTEN = "A model wrote the examiner's tests from the card's criteria."


def vet(context: StepContext) -> e.StepEnded:
    blobs, base = context.services.blobs, card_commits.up_to_date(context).head
    drafts = read_exam(
        blobs.secrets.restore(blobs.text(context.card.dialogue.turns[-1].turn.reply))
    )
    kept = []
    for draft in drafts:
        if CommitFiles(context.services.git, base).has(draft.path):
            continue
        check = Check("examiner's test", draft.command, "hidden", context.settings.check_seconds)
        content = draft.content.encode()
        check_runner = check_runner_for(context, {draft.path: content})
        check_runner.set_base(base, context.card.spec.onto)
        try:
            result = check_runner.run(check, base, "base")
        except SetupFailedError as error:
            raise setup_fault(error.output) from None
        if not (result.green or result.broken):
            command = blobs.put(blobs.marked(draft.command.encode()))
            blob = blobs.put(blobs.marked(content))
            kept.append(ExamTest(path=draft.path, blob=blob, command=command))
    return context.event(e.ExamSet, tests=kept, dropped=len(drafts) - len(kept))


def examine(context: StepContext, request: GateRequest, result: GateResult) -> GateResult:
    """They come last, and show a change without proving it: the user did not write them."""
    blobs = context.services.blobs
    if not (context.card.attempt.exam and result.green):
        return result
    checks = exam_checks(context.card, context.settings, blobs)
    request = replace(request, checks=checks, weigh=False, may_be_empty=True, waive_guard=True)
    exam = run_gate(request, check_runner_for(context, exam_files(context.card, blobs)))
    evidence = "proven" if result.evidence == "proven" else "shown"
    update = {
        "cause": None if exam.green else "a hidden test of the examiner's is red",
        "evidence": evidence if exam.green else None,
        "exam_red": not exam.green,
        "runs": result.runs + exam.runs,
        "notes": (*result.notes, MODEL_WRITTEN),
    }
    return result.model_copy(update=update)


def exam_checks(card: Card, settings: Settings, blobs: Blobs) -> tuple[Check, ...]:
    commands = (
        blobs.restored(read_hidden_blob(blobs, test.command)).decode()
        for test in card.attempt.exam or ()
    )
    return tuple(
        Check(f"examiner's test {number}", command, "hidden", settings.check_seconds)
        for number, command in enumerate(commands, 1)
    )


def exam_files(card: Card, blobs: Blobs) -> dict[str, bytes]:
    return {
        test.path: blobs.restored(read_hidden_blob(blobs, test.blob))
        for test in card.attempt.exam or ()
    }


def with_exam(context: StepContext, head: str) -> str:
    """The work with the tests added, to land. A file of the actor's own keeps its place."""
    git = context.services.git
    entries = {
        path: commits.store_file(git, path, content, executable=content.startswith(b"#!"))
        for path, content in exam_files(context.card, context.services.blobs).items()
        if not CommitFiles(git, head).has(path)
    }
    return commits.overlay(git, head, entries)
