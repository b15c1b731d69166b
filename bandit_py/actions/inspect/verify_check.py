"""Runs the gate with no daemon: again for a landed card, or for any branch."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from bandit_py.actions.agents.family import refuse_handed_down
from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.temporary_workspaces import temporary_pool
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.check_commands import require_commands
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import GateResult
from bandit_py.core.redaction import for_use
from bandit_py.gate.empty_project import adapt_to_empty_base
from bandit_py.gate.gate import run_gate
from bandit_py.gate.request import GateRequest, project_request
from bandit_py.gate.run.cache import CheckCache
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.steps.branch import card_commits
from bandit_py.steps.card_checks import card_request, hidden_files
from bandit_py.store.config_files import CONFIG, LOCAL_CONFIG, read_settings, read_stored_settings
from bandit_py.store.files import read_file
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import new_token
from bandit_py.system.sandbox.bubblewrap import choose_sandbox

USUAL_TARGETS = (
    "main",
    "master",
    "origin/HEAD",
    "origin/main",
    "origin/master",
    "trunk",
    "develop",
)
_BRANCH_REF = re.compile(r"refs/(?:heads|remotes/[^/]+)/(.+)")


@dataclass(frozen=True)
class Verification:
    """A gate run's result, a reader for its checks' output, and why it failed if it did."""

    result: GateResult
    read_output: Callable[[str], str]
    shortfall: str | None = None


def verify(factory: Factory, number: int) -> Verification:
    """Run the gate again for a done card, and return the result.

    It uses no cache, new workspaces, and the settings that the card landed under.
    """
    with factory.session(number) as state:
        card = state.card(number)
        settings = state.settings
        refuse_handed_down(state, card, "verify")
    if card.column != "done" or not (card.attempt.gate and card.attempt.work):
        raise RefusedError(f"Card {number} is not done. Only a done card can be verified.")
    if card.spec.outputs:
        raise RefusedError(f"Card {number} made a document, so there is no commit to verify.")
    git = factory.git
    blobs = factory.store.blobs
    settings = _settings_at_landing(factory, card, settings)
    commit = card.delivery.commit or card.attempt.work.head
    if git.resolve(commit) is None:
        raise RefusedError(f"The repository no longer has commit {commit[:12]}.")
    parent = git.resolve(f"{commit}^") if card.delivery.commit else card.attempt.work.base
    request = card_request(
        card,
        settings,
        blobs,
        card_commits.base_with_given_files(git, blobs, card, parent or commit),
        commit,
        landing=True,
    )
    if card.spec.scaffolds:
        request = adapt_to_empty_base(git, request)
    # Probes could lower the evidence of a card that landed without them.
    request = replace(request, max_probes=0)
    proof = _run_gate(factory, settings, request, None, hidden_files(card, blobs))
    was_red = card.evidence in ("proven", "shown")
    if was_red and proof.result.green and proof.result.evidence not in ("proven", "shown"):
        return replace(proof, shortfall="no check is red on the base any more")
    return replace(proof, shortfall=proof.result.cause)


def _settings_at_landing(factory: Factory, card: Card, current: Settings) -> Settings:
    """Return the settings of the card's last gate run, fit for running it again here.

    They get the current sandbox, and no hooks or remote workers.
    """
    blobs = factory.store.blobs
    settings = current
    blob = card.history(e.GateFinished)[-1].settings
    if blob and (content := blobs.get(blob)):
        settings = read_stored_settings(content)
    return for_use(settings.with_sandbox_of(current).without_hooks_and_temporal(), blobs.secrets)


def check(
    factory: Factory, ref: str, base: str | None, fields: Mapping[str, object]
) -> Verification:
    """Run the gate on `ref` against its merge base with `base`, by default the main branch.

    `fields` are the card fields given as flags, such as `checks` and `allow`.
    """
    git = factory.git
    project = factory.project
    git.require_version()
    spec = Spec.read({"title": "check", "onto": ref, **fields}, "The flag")
    require_commands(spec.checks)
    settings = read_settings(*(read_file(project.home / name) for name in (CONFIG, LOCAL_CONFIG)))
    if not (spec.checks or settings.checks):
        raise FactoryError(
            "There are no checks to run. Give --check CMD, or set `checks` in .bandit/config.json."
        )
    commit = _resolve_commit(git, ref)
    own = [Check("check", c, "user", settings.check_seconds, spec.repeat) for c in spec.checks]
    base = base or next(filter(git.resolve, USUAL_TARGETS), "HEAD")
    request = project_request(settings, _merge_base(git, commit, base), commit, own, landing=True)
    request = replace(request, target=_target_branch(git, base))
    cache = CheckCache(project.private_dir / "hand-checks") if project.exists else None
    proof = _run_gate(
        factory, settings, replace(request, allow=spec.allow, may_be_empty=True), cache
    )
    return replace(proof, shortfall=proof.result.cause)


def _merge_base(git: Git, commit: str, base: str) -> str:
    """Return the commit to compare with: the merge base, or the parent if that is `commit`."""
    found = git.ask("merge-base", commit, _resolve_commit(git, base))
    if found is None:
        raise FactoryError("Cannot tell what to compare with. Name a related branch with --base.")
    if found != commit:
        return found
    return git.resolve(f"{commit}^") or commit


def _target_branch(git: Git, base: str) -> str | None:
    """Name the branch that `base` is, without its remote. For a commit, name the usual one."""
    for name in filter(git.resolve, (base, *USUAL_TARGETS)):
        ref = git.ask("rev-parse", "--symbolic-full-name", name) or ""
        if branch := _BRANCH_REF.fullmatch(ref):
            return branch[1]
    return None


def _resolve_commit(git: Git, ref: str) -> str:
    """Return the commit that `ref` names, or raise with advice."""
    if commit := git.resolve(ref):
        return commit
    raise FactoryError(f"'{ref}' is not a branch or commit here. See `git branch --all`.")


def _run_gate(
    factory: Factory,
    settings: Settings,
    request: GateRequest,
    cache: CheckCache | None,
    hidden: Mapping[str, bytes] | None = None,
) -> Verification:
    """Run the gate in throwaway workspaces, and keep the checks' output in memory."""
    outputs: dict[str, str] = {}

    def keep_output(text: str) -> str:
        """Keep a check's output, without keys, and return the name by which to read it."""
        name = new_token()
        outputs[name] = factory.store.secrets.redact(text)
        return name

    sandbox = choose_sandbox(factory.git, settings)
    with temporary_pool(factory.git) as (pool, cancel_token):
        check_runner = CheckRunner(
            pool, settings, sandbox, cancel_token, keep_output, cache, hidden or {}
        )
        try:
            return Verification(run_gate(request, check_runner), lambda name: outputs.get(name, ""))
        except FaultError as error:
            raise RefusedError(f"Nothing can be proven: {error}") from None
