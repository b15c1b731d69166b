"""The examiner's tests: kept if they fail on the base, then run as hidden checks."""

from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.results import ExamTest, GateResult
from bandit_py.core.settings import Settings
from bandit_py.crew.exams import read_exam
from bandit_py.daemon import work as works
from bandit_py.daemon.assignment import Assignment
from bandit_py.daemon.benches import bench_for, stored
from bandit_py.gate.bench import SetupFailedError, setup_fault
from bandit_py.gate.checks import Check
from bandit_py.gate.gate import run_gate
from bandit_py.gate.request import GateRequest
from bandit_py.gate.tree import Tree
from bandit_py.store.blobs import Blobs
from bandit_py.system import commits

MODEL_WRITTEN = "A model wrote the examiner's tests from the card's criteria."


def vet(job: Assignment) -> e.StepEnded:
    blobs, base = job.site.blobs, works.up_to_date(job).head
    drafts = read_exam(blobs.secrets.restore(blobs.text(job.card.talk[-1].turn.reply)))
    kept = []
    for draft in drafts:
        if Tree(job.site.git, base).has(draft.path):
            continue
        check = Check("examiner's test", draft.command, "hidden", job.settings.check_seconds)
        content = draft.content.encode()
        bench = bench_for(job, {draft.path: content})
        bench.set_base(base, job.card.spec.onto)
        try:
            result = bench.run(check, base, "base")
        except SetupFailedError as error:
            raise setup_fault(error.output) from None
        if not (result.green or result.broken):
            command = blobs.put(blobs.marked(draft.command.encode()))
            blob = blobs.put(blobs.marked(content))
            kept.append(ExamTest(path=draft.path, blob=blob, command=command))
    return job.event(e.ExamSet, tests=kept, dropped=len(drafts) - len(kept))


def examine(job: Assignment, request: GateRequest, result: GateResult) -> GateResult:
    """They come last, and show a change without proving it: the user did not write them."""
    blobs = job.site.blobs
    if not (job.card.exam and result.green):
        return result
    checks = exam_checks(job.card, job.settings, blobs)
    request = replace(request, checks=checks, weigh=False, may_be_empty=True, waive_guard=True)
    exam = run_gate(request, bench_for(job, exam_files(job.card, blobs)))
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
    commands = (blobs.restored(stored(blobs, test.command)).decode() for test in card.exam or ())
    return tuple(
        Check(f"examiner's test {number}", command, "hidden", settings.check_seconds)
        for number, command in enumerate(commands, 1)
    )


def exam_files(card: Card, blobs: Blobs) -> dict[str, bytes]:
    return {test.path: blobs.restored(stored(blobs, test.blob)) for test in card.exam or ()}


def with_exam(job: Assignment, head: str) -> str:
    """The work with the tests added, to land. A file of the actor's own keeps its place."""
    git = job.site.git
    entries = {
        path: commits.store_file(git, path, content, executable=content.startswith(b"#!"))
        for path, content in exam_files(job.card, job.site.blobs).items()
        if not Tree(git, head).has(path)
    }
    return commits.overlay(git, head, entries)
