"""Makes lasting checks ready to run, for a gate and for the daemon's job alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from bandit_py.core.config.settings import Settings
from bandit_py.core.lasting.checks import LastingCheck
from bandit_py.core.redaction import for_use
from bandit_py.gate.commit_files import sizes
from bandit_py.gate.lasting import LastingRun
from bandit_py.gate.request import project_request
from bandit_py.gate.run.cache import CheckCache
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.steps.check_runner import read_hidden_blob
from bandit_py.steps.context import ProjectServices
from bandit_py.system.git.repository import Git
from bandit_py.system.git.rewritten_history import read_commits
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.sandbox.bubblewrap import Sandbox


@dataclass(frozen=True)
class LastingRuns:
    """Builds the run of each lasting check on one target."""

    services: ProjectServices
    settings: Settings  # With its keys in place.
    sandbox: Sandbox
    cancel_token: CancelToken
    target: str

    def of(self, lasting: LastingCheck) -> LastingRun:
        """Return the check's run. Raise `FaultError` or `MissingKeyError` if a part is gone."""
        services = self.services
        blobs = services.blobs
        command = lasting.command
        if lasting.is_hidden:
            command = read_hidden_blob(blobs, command).decode()
        check = Check(
            name=f"{lasting.name} of card {lasting.card}",
            command=services.secrets.restore(command),
            owner="hidden" if lasting.is_hidden else "user",
            timeout_seconds=self.settings.check_seconds,
            repeat=lasting.repeat,
            reports=for_use(lasting.reports, services.secrets),
        )
        # That gives it the lock and the service of a project's check with the same command.
        request = project_request(self.settings, lasting.commit, lasting.commit, [check], False)
        runner = CheckRunner(
            services.pool,
            self.settings,
            self.sandbox,
            self.cancel_token,
            blobs.put_text,
            CheckCache(services.project.check_cache),
            {file.path: read_hidden_blob(blobs, file.blob) for file in lasting.hidden_files},
        )
        return LastingRun(request.checks[0], runner, self.target)


def binding(git: Git, checks: Sequence[LastingCheck], commit: str) -> list[list[LastingCheck]]:
    """Return the checks whose card is in the commit's history, in groups that one run serves.

    A card that stayed on its branch, or was merged on the remote, binds once the target has it.
    """
    if not checks:
        return []
    known = sizes(git, {check.commit for check in checks}).keys()
    merged = known - {each.id for each in read_commits(git, *known, f"^{commit}")}
    groups: dict[tuple[object, ...], list[LastingCheck]] = {}
    for check in checks:
        if check.commit in merged:
            groups.setdefault(check.run_key, []).append(check)
    return list(groups.values())
