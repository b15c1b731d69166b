"""The job that adds a card when the project's checks turn red on a target, and closes it again."""

import hashlib
import time

from bandit_py.core import events as e
from bandit_py.core.cards.card import OPEN_COLUMNS, Card
from bandit_py.core.config.sources import RedTargetSource
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import FaultError
from bandit_py.core.redaction import for_use
from bandit_py.core.sources import red_target as rules
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.daemon.jobs.sources.adding import add_card, target_of
from bandit_py.gate.red_target import CheckOnTip, TargetRuns
from bandit_py.gate.reports.preexisting_failures import is_mostly_red
from bandit_py.gate.request import project_request
from bandit_py.gate.run.cache import CheckCache
from bandit_py.gate.run.check_runner import CheckRunner, SetupFailedError
from bandit_py.system.git import commits
from bandit_py.system.git.github_cli import GitHubCli
from bandit_py.system.git.remote import Remotes
from bandit_py.system.sandbox.bubblewrap import choose_sandbox


def look(job_context: JobContext) -> None:
    """Run the checks on each source's target, if it has moved or the last look had a problem."""
    with job_context.store.locked() as state:
        sources = [each for each in state.settings.sources if isinstance(each, RedTargetSource)]
    for source in sources:
        try:
            _TargetLook(job_context, source).run()
        except (FactoryError, FaultError) as error:
            if job_context.cancel_token.stop.is_set():
                raise
            job_context.store.warn(f"The source {source.name} cannot look. {error}")


class _TargetLook:
    """One look of one source at its target."""

    def __init__(self, job_context: JobContext, source: RedTargetSource) -> None:
        self._context = job_context
        self._source = source
        self._git = job_context.services.git
        self._target = target_of(self._git, source)
        now = time.time()
        with job_context.store.locked() as state:
            known = state.sources[source.name]
            self._settings = state.settings
            self._origins = state.hidden_origins()
            self._landed_tip = state.tips.get(self._target)
            self._last = known.tested
            self._keys = set(known.cards)
            next_look = rules.next_look(state, source, now)
            self._is_due = next_look is not None and next_look <= now
            breakages = known.tested.breakages if known.tested else ()
            self._cards = {b.key: state.cards[known.cards[b.key]].snapshot() for b in breakages}
        self._remotes = Remotes.of(self._git, self._settings, job_context.cancel_token)
        inputs = repr((self._target, self._settings.checks, self._settings.setup))
        self._digest = hashlib.sha256(inputs.encode(errors="replace")).hexdigest()[:16]
        last = self._last
        self._settled_tip = last.settled_tip if last and last.digest == self._digest else None

    def run(self) -> None:
        """Run the checks if there is reason to, and record what they show."""
        tip = self._tip()
        last = self._last
        if last and (last.tip, last.digest) == (tip, self._digest) and not self._is_due:
            return
        earlier = for_use(list(last.breakages if last else ()), self._context.services.secrets)
        known = [breakage for breakage in earlier if not self._has_landed(breakage, tip)]
        if known != earlier or not (self._settled_tip and self._git.resolve(self._settled_tip)):
            self._settled_tip = None  # It is gone, or it has failures that are known no more.
        try:
            examined = self._examine(tip, known)
        except SetupFailedError:
            self._append(self._event(tip, known, "the project's `setup` fails"))
            return
        left = self._close_mended(known, examined)
        if left != known:
            self._settled_tip = None
        problem = next((each.problem for each in examined.values() if each.problem), None)
        if any(each.new for each in examined.values()):
            self._add(tip, examined, left, problem)
        else:
            self._append(self._event(tip, left, problem))

    def _tip(self) -> str:
        """Return the target's tip. For pull requests that is the remote's."""
        if self._settings.land == "pr":
            tip = self._remotes.upstream.fetch(self._target)
        else:
            tip = self._git.tip(self._target)
        if tip is None:
            raise FactoryError(f"There is no branch {self._target}. Set the source's `onto`.")
        return tip

    def _has_landed(self, breakage: e.Breakage, tip: str) -> bool:
        """Tell whether the tip has the card's fix, so that any failure there is a new one."""
        card = self._cards[breakage.key]
        commit = card.delivery.commit if card.column == "done" else None
        return bool(commit and self._git.is_ancestor(card.holders.get(commit) or commit, tip))

    def _examine(self, tip: str, known: list[e.Breakage]) -> dict[str, CheckOnTip]:
        """Return what each required check shows, but for green ones whose `paths` are unchanged."""
        services = self._context.services
        settings = for_use(self._settings.without_hooks_and_temporal(), services.secrets)
        runner = CheckRunner(
            services.pool,
            settings,
            choose_sandbox(self._git, settings, self._origins),
            self._context.cancel_token,
            services.blobs.put_text,
            CheckCache(services.project.check_cache),
        )
        gated_on = self._git.resolve(f"{tip}^") if tip == self._landed_tip else None
        runs = TargetRuns(runner, self._target, tip, self._settled_tip, gated_on)
        request = project_request(settings, tip, tip, (), landing=True)
        changes = commits.changes(self._git, self._settled_tip, tip) if self._settled_tip else []
        due = request.checks_due([change.path for change in changes])
        examined = {}
        for check in request.checks:
            tests = rules.known_tests(known, check.name)
            if check.required and (tests or check in due):
                examined[check.name] = runs.examine(check, tests)
        return examined

    def _close_mended(
        self, known: list[e.Breakage], examined: dict[str, CheckOnTip]
    ) -> list[e.Breakage]:
        """Cancel the cards whose failures are all over, and return what is left of the others."""
        left = []
        for breakage in known:
            mended = {
                check: examined[check].mended(tests) if check in examined else tests
                for check, tests in breakage.tests.items()
            }
            if rest := rules.still_red(breakage, mended):
                left.append(rest)
            else:
                self._close(self._cards[breakage.key])
        return left

    def _close(self, card: Card) -> None:
        """Cancel a card that is needed no more, unless it is what mended the target."""
        pushed = card.delivery.pull_request
        gh = GitHubCli(self._remotes)
        if pushed and card.column in OPEN_COLUMNS and gh.view(pushed.url).merged_as:
            return
        with self._context.store.transaction() as transaction:
            card = transaction.state.cards[card.id]
            if card.column in OPEN_COLUMNS and not (card.is_landing or card.delivery.merge):
                reason = f"Its failures are gone from {self._target}."
                transaction.append(e.CardClosed(card=card.id, reason=reason))

    def _add(
        self, tip: str, examined: dict[str, CheckOnTip], left: list[e.Breakage], problem: str | None
    ) -> None:
        """Add one card for all the new failures, and record the look in the same write."""
        new = {name: each for name, each in examined.items() if each.new}
        key = f"{tip} after {self._last.seq if self._last else 0}"
        tests = {name: tuple(sorted(each.new)) for name, each in new.items()}
        event = self._event(tip, [*left, e.Breakage(key=key, tests=tests)], problem)
        if key in self._keys:  # A crash cut that write short.
            self._append(event)
            return
        blamed = {name: each.commit for name, each in new.items()}
        fields = rules.card_text(self._target, tip, tests, blamed) | self._checks(examined, left)
        origin = rules.describe_origin(self._target, blamed.values())
        if not add_card(self._context, self._source, key, origin, fields, [event]):
            self._append(self._event(tip, left, "it is red, but the source may add no card now"))

    def _checks(self, examined: dict[str, CheckOnTip], left: list[e.Breakage]) -> dict[str, object]:
        """Return the card's `checks` and `reports`.

        It takes on the older failures that no gate excuses, or two cards would wait for each other.
        """
        whole = {check.name: check.command for check in self._settings.checks}
        chosen = {
            name: each.check
            for name, each in examined.items()
            if each.new or (rules.known_tests(left, name) and is_mostly_red(each.result))
        }
        # A card has one list of reports for all of its checks.
        reports = {check.reports for check in chosen.values()}
        if len(reports) > 1:
            return {"checks": [whole[name] for name in chosen]}
        return {"checks": [check.command for check in chosen.values()], "reports": reports.pop()}

    def _event(self, tip: str, breakages: list[e.Breakage], problem: str | None) -> e.TargetTested:
        """Return the record of this look."""
        return e.TargetTested(
            source=self._source.name,
            branch=self._target,
            tip=tip,
            digest=self._digest,
            breakages=tuple(breakages),
            problem=problem,
            settled_tip=self._settled_tip if problem else tip,
        )

    def _append(self, event: e.TargetTested) -> None:
        """Record a look that adds no card."""
        with self._context.store.transaction() as transaction:
            transaction.append(event)
