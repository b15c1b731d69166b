"""Runs checks on commits, each in a clean workspace, and keeps the record."""

import hashlib
import re
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from bandit_py.core.cards.failure_fingerprint import failure_fingerprint
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import CheckRun, Failure, Side
from bandit_py.core.text import clip, list_some, one_line
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.conventions import COVERAGE_SHORTFALL
from bandit_py.gate.guard.named_files import NamedFiles
from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.reports.runner_counts import RunnerCounts, lacks_target, read_counts
from bandit_py.gate.run.cache import CheckCache, Result
from bandit_py.gate.run.check import Check, CheckOutcome, run_check
from bandit_py.gate.run.rewritten_files import rewrite_diff, rewritten_files
from bandit_py.system import disk_space
from bandit_py.system.disk import remove
from bandit_py.system.git import commits
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace.pool import WorkspacePool
from bandit_py.system.workspace.preparation import SetupError, prepare
from bandit_py.system.workspace.refs import Target, visible_refs
from bandit_py.system.workspace.workspace import Workspace

MAX_LISTED_FAILURES = 20
TAIL_CHARACTERS = 220
REWRITE_ADVICE = (
    "The check rewrote files of this change, so its result is not about the files that would "
    "land. Make these edits, so that it has nothing left to rewrite:"
)
# A runner's ruled line is as wide as the terminal, and would crowd out the cause.
_RULER = re.compile(r"[=_!*-]{5,}")
_PLAIN_GO_TEST = re.compile(r"((?:cd \S+ && )?(?:\w+=\S* )*go test)( [^|;&<>]*|)")


class SetupFailedError(Exception):
    def __init__(self, run: CheckRun, output: str) -> None:
        self.run, self.output = run, output


@dataclass
class CheckRunner:
    pool: WorkspacePool
    settings: Settings
    sandbox: Sandbox
    cancel_token: CancelToken
    keep_output: Callable[[str], str]
    cache: CheckCache | None = None
    hidden_files: Mapping[str, bytes] = field(default_factory=dict)
    runs: list[CheckRun] = field(default_factory=list)
    results: dict[tuple[str, Side], Result] = field(default_factory=dict)  # The latest of each.
    last_output: str = ""
    target: Target | None = None
    _base: str | None = None
    _refs_digest: str = ""
    _measured: dict[tuple[Check, str], Result] = field(default_factory=dict)
    _trees: dict[str, str] = field(default_factory=dict)

    def set_base(self, base: str, branch: str | None) -> None:
        """Set the commit that changes are counted from. Every workspace has `branch` there."""
        self._base = base
        self.target = Target(branch, base) if branch else None
        refs = visible_refs(self.pool.git, self.target) if self.target else {}
        self._refs_digest = hashlib.sha256(ascii(sorted(refs.items())).encode()).hexdigest()

    def measure(self, check: Check, commit: str, side: Side) -> Result:
        """Run it, unless the answer is known. A candidate's red is never taken on trust."""
        known = self.recall(check, commit)
        if known and known.is_fresh and self._answers(known, commit, side):
            return self.adopt(known, check, side)
        return self.remember(check, commit, self.run(check, commit, side))

    def run(self, check: Check, commit: str, side: Side) -> Result:
        with self.pool.lend("gate") as workspace:
            try:
                self._prepare(workspace, check, commit, side)
                result = self._repeat(check, workspace, commit, side)
            finally:
                if check.owner == "hidden":
                    workspace.remove()
        self.runs.append(result.run)
        self.results[check.command, side] = result
        return result

    def recall(self, check: Check, commit: str) -> Result | None:
        """Return the last result on this tree, unless the check plainly needs another target."""
        known = self._measured.get((check, commit))
        if known is None and self.cache:
            known = self.cache.get(self._key(check, commit))
        if known and not self.has_same_target(known) and self._names_target(check, commit):
            return None
        return known

    def has_same_target(self, result: Result) -> bool:
        return result.target == self._refs_digest

    def remember(self, check: Check, commit: str, result: Result) -> Result:
        if result.rewrote_change:
            return result  # That red is about one change, and the tree may be the next one's base.
        self._measured[check, commit] = result
        if self.cache and not result.broken:
            run = result.run.model_copy(update={"command": ""})  # It may hold a key.
            self.cache.put(self._key(check, commit), replace(result, run=run))
        return result

    def adopt(self, known: Result, check: Check, side: Side) -> Result:
        same = {"side": side, "name": check.name, "owner": check.owner, "cached": True}
        same["command"] = "" if check.owner == "hidden" else check.command
        if self.results.get((check.command, side)) != known:
            self.runs.append(known.run.model_copy(update=same))
            self.results[check.command, side] = known
        return known

    def learn_trees(self, *commit_ids: str) -> None:
        self._trees.update(zip(commit_ids, commits.trees(self.pool.git, *commit_ids), strict=True))

    def _answers(self, known: Result, commit: str, side: Side) -> bool:
        """Tell whether a known result can stand for a run.

        One card's candidate is the next one's base, with the target moved. Its green serves
        there, since a green base proves nothing. Everything else needs the same target.
        """
        if side.startswith("base"):
            return known.green or self.has_same_target(known)
        rewrote_change = self._changed_among(known.rewritten, commit)
        return known.green and self.has_same_target(known) and not rewrote_change

    def _changed_among(self, paths: Collection[str], commit: str) -> list[str]:
        if not (paths and self._base):
            return []
        changes = commits.changes(self.pool.git, self._base, commit)
        return [change.path for change in changes if commits.printable_path(change.path) in paths]

    def _names_target(self, check: Check, commit: str) -> bool:
        names = ["git", re.escape(self.target.branch)] if self.target else ["git"]
        pattern = re.compile(rf"(?<![\w.-])({'|'.join(names)})(?![\w-]|\.\w)")
        tree = CommitFiles(self.pool.git, commit, self.laid_for(check))
        return NamedFiles(tree, check.command).mentions(pattern)

    def laid_for(self, check: Check) -> Mapping[str, bytes]:
        return self.hidden_files if check.owner == "hidden" else {}

    def _key(self, check: Check, commit: str) -> str:
        if commit not in self._trees:
            self.learn_trees(commit)
        settings = self.settings
        how = (settings.setup, settings.copy_files, settings.check_network, self.sandbox.active)
        what = (check.command, check.repeat, check.reports, check.service, self.laid_for(check))
        return repr((self._trees[commit], what, how))

    def _prepare(self, workspace: Workspace, check: Check, commit: str, side: Side) -> None:
        if check.owner == "hidden":
            workspace.remove()  # What an earlier candidate left in `keep` must not see them.
        try:
            prepare(
                workspace,
                commit,
                self.settings,
                self.sandbox,
                self.cancel_token,
                target=self.target,
            )
        except SetupError as error:
            disk_space.require_room(workspace.path, error.output)
            run = CheckRun(
                name="setup",
                command=self.settings.setup or "",
                owner="project",
                side=side,
                green=False,
                summary="failed",
                seconds=0,
                output=self.keep_output(error.output),
            )
            raise SetupFailedError(run, error.output) from None
        for path, content in self.laid_for(check).items():
            _lay(workspace, path, content)

    def _repeat(self, check: Check, workspace: Workspace, commit: str, side: Side) -> Result:
        seconds, is_hidden = 0.0, check.owner == "hidden"
        where = (workspace, self.settings, self.sandbox, self.cancel_token)
        rewritten: set[str] = set()
        for attempt in range(1, check.repeat + 1):  # noqa: B007
            outcome = run_check(_reporting(check), *where)
            seconds += outcome.seconds
            if not _is_green(outcome):
                disk_space.require_room(workspace.path, outcome.output)
            found = rewritten_files(workspace) - self.laid_for(check).keys()
            rewritten.update(map(commits.printable_path, found))
            own = [] if side.startswith("base") else self._changed_among(rewritten, commit)
            if own or not _is_green(outcome):
                break
        summary = _summary(check, outcome, attempt)
        is_green = _is_green(outcome) and not own
        if own:
            diff = rewrite_diff(CommitFiles(self.pool.git, commit), workspace, own)
            outcome = replace(outcome, output=f"{outcome.output}\n{REWRITE_ADVICE}\n{diff}\n")
            names = (
                "files of this change"
                if is_hidden
                else list_some(list(map(commits.printable_path, own)))
            )
            summary = f"{_ending(check, outcome)}, and it rewrote {names}"
        self.last_output = outcome.output
        run = CheckRun(
            name=check.name,
            command="" if is_hidden else check.command,
            owner=check.owner,
            side=side,
            green=is_green,
            summary=summary,
            seconds=round(seconds, 3),
            output=self.keep_output(outcome.output),
            gist=None if is_green else failure_fingerprint(outcome.output),
            failures=() if is_hidden else _failures(outcome),
        )
        broken = outcome.cannot_start or outcome.status is None
        return Result(
            *(run, outcome.report, outcome.report_error, broken, time.time()),
            tally=_tally(outcome),
            lacks_coverage=bool(COVERAGE_SHORTFALL.search(outcome.output)),
            is_undefined=lacks_target(check.command, outcome.output),
            target=self._refs_digest,
            rewritten=tuple(sorted(rewritten)),
            rewrote_change=bool(own),
        )


def project_fault(cause: str, output: str, advice: str = "") -> FaultError:
    """Builds the fault that pauses work, with the last lines of the output and the next step."""
    plain = (_RULER.sub("", line).strip() for line in output.split("\n"))
    lines = [line for line in plain if line][-4:]
    while len(lines) > 1 and len(" | ".join(lines)) > TAIL_CHARACTERS:
        del lines[0]
    tail = one_line(" | ".join(lines)[-TAIL_CHARACTERS:], TAIL_CHARACTERS)
    parts = (f"{cause}.", tail and f"It ends: {tail}", advice and f"({advice}.)")
    return FaultError("project", " ".join(filter(None, parts)))


def setup_fault(output: str) -> FaultError:
    advice = "Mend that, or `setup` in .bandit/config.json"
    return project_fault("The project's `setup` fails on the base", output, advice)


def _reporting(check: Check) -> Check:
    """Plain `go test` says `ok` of a package in which no test ran."""
    if check.reports or not (go := _PLAIN_GO_TEST.fullmatch(check.command)):
        return check
    return replace(check, command=f"{go[1]} -json{go[2]}", reports=("-",))


def _tally(outcome: CheckOutcome) -> RunnerCounts | None:
    return None if outcome.report else read_counts(outcome.output)


def _is_green(outcome: CheckOutcome) -> bool:
    failed = with_status(outcome.report, "failed")
    return outcome.status == 0 and not outcome.report_error and not failed


def _ending(check: Check, outcome: CheckOutcome) -> str:
    if outcome.status is None:
        return f"killed at its limit of {check.timeout_seconds:g} s"
    return f"exit {outcome.status}"


def _summary(check: Check, outcome: CheckOutcome, attempt: int) -> str:
    summary = _ending(check, outcome)
    if outcome.status == 0 and not _is_green(outcome):
        flaw = outcome.report_error or "its report has failures"
        # A report's error can quote a hidden test's name.
        summary += f", but {'its report is not green' if check.owner == 'hidden' else flaw}"
    if check.repeat > 1:
        in_a_row = f", {attempt} times in a row"
        summary += in_a_row if _is_green(outcome) else f" in run {attempt} of {check.repeat}"
    return summary


def _failures(outcome: CheckOutcome) -> tuple[Failure, ...]:
    return tuple(
        Failure(
            test=one_line(case.id),
            place=case.place,
            message=clip(case.message, 400),
            attachments=case.attachments,
        )
        for case in with_status(outcome.report, "failed")[:MAX_LISTED_FAILURES]
    )


def _lay(workspace: Workspace, path: str, content: bytes) -> None:
    """The candidate may have put a link where a hidden file goes, to have it written elsewhere."""
    place = workspace.path
    *folders, name = path.split("/")
    for folder in folders:
        place /= folder
        if place.is_symlink() or place.is_file():
            place.unlink()
        place.mkdir(exist_ok=True)
    remove(place / name)
    (place / name).write_bytes(content)
    (place / name).chmod(0o755)
