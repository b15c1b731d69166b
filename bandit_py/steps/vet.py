"""The `vet` step: keeps those of the examiner's tests that fail before the card's work."""

from bandit_py.core import events as e
from bandit_py.core.events.results import ExamTest
from bandit_py.crew.examiner import read_exam
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import SetupFailedError
from bandit_py.gate.run.project_faults import setup_fault
from bandit_py.steps.branch import card_commits
from bandit_py.steps.check_runner import check_runner_for
from bandit_py.steps.context import StepContext


def vet(context: StepContext) -> e.StepEnded:
    """Run each test that the examiner drafted on the base, and keep those that run and fail."""
    blobs = context.services.blobs
    base = card_commits.up_to_date(context).head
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
