"""Asks an agent's program for its login and version, in the sandbox, without spending a turn."""

import os
import re
import tempfile
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from bandit_py.actions.agents.harnesses import host_of
from bandit_py.actions.factory import Factory
from bandit_py.core.config.model_names import provider_of
from bandit_py.core.config.profile import Mode, Profile
from bandit_py.core.events.faults import FaultError
from bandit_py.core.payment import LOCAL_PROVIDERS, Payment, find_payment, local_payment
from bandit_py.core.text import one_line
from bandit_py.harness.api.providers import endpoint_of
from bandit_py.harness.launch import build_command
from bandit_py.harness.protocol import TurnRequest
from bandit_py.steps.turn.network import provider_hosts
from bandit_py.system.process import runner
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.sandbox import mounts, withheld_paths
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.environment import without_temporal_key
from bandit_py.system.workspace.workspace import Workspace

ANSWER_SECONDS = 30
_VERSION = re.compile(r"\d{1,9}(\.\d{1,9})+")


@dataclass(frozen=True)
class Answer:
    """How a question to an agent's program ended."""

    status: int | None  # None: it was not asked, or did not end in time.
    output: str
    env: dict[str, str]
    sandbox_advice: str | None = None


@dataclass(frozen=True)
class Problem:
    """Something that will stop an agent's turns, or cost more than the user expects."""

    detail: str
    fix: str


@dataclass(frozen=True)
class AgentProbe:
    """Runs one agent's program as a turn on `model` would, but with arguments that cost nothing."""

    factory: Factory
    profile: Profile
    model: str | None

    def login(self, without: str | None = None) -> Answer:
        """Ask for the login, if the profile says how. The variable `without` is left unset."""
        args = self.profile.signed_in
        # An older program may take the arguments for a prompt, and spend a turn on it.
        if self.unfit_program or ("{model}" in args and not self.model):
            args = ()
        return self._ask(args, without)

    def payment(self, login: Answer | None = None) -> Payment | None:
        """Return what pays for the agent's turns, or None if nothing shows it."""
        profile = self.profile
        if profile.protocol == "api":
            endpoint = endpoint_of(profile, self.model, os.environ)
            if endpoint.key_env:
                return Payment(f"the API key in ${endpoint.key_env}")
            is_local = provider_of(endpoint.model) in LOCAL_PROVIDERS
            return local_payment(endpoint.model) if is_local else None
        if host := host_of(profile, self.model):
            return Payment(f"whoever runs {host}", by_token=False)
        if not profile.payers:
            return find_payment(profile, self.model, os.environ, "")
        login = login or self.login()
        return find_payment(profile, self.model, login.env, login.output)

    def unused_subscription(self, payment: Payment | None) -> Problem | None:
        """Return a problem if an exported key is billed where a subscription would pay."""
        if not (payment and payment.by_token and payment.variable):
            return None
        other = self.payment(self.login(without=payment.variable))
        if other is None or other.by_token:
            return None
        return Problem(
            f"{self.profile.name} bills ${payment.variable} per token, and not {other.source}.",
            f"To use the subscription: unset {payment.variable}",
        )

    def hidden_login(self, payment: Payment | None) -> Problem | None:
        """Return a problem if the folder with a cloud's login is empty only in the sandbox."""
        if not (payment and payment.login_folder):
            return None
        [folder] = mounts.locate([payment.login_folder], os.environ, self.factory.project.root)
        if not (os.access(folder, os.R_OK) and folder.is_dir() and any(folder.iterdir())):
            return None
        listing = self._ask(["-A", str(folder)], program="ls")
        if listing.status == 0 and listing.output.strip():
            return None
        return Problem(
            f"{self.profile.name} needs its login in {payment.login_folder}, which the sandbox "
            "hides.",
            f'Export a key for the models alone, or add "{payment.login_folder}" to '
            "`sandbox_writable`, which opens it to agents and checks.",
        )

    @cached_property
    def unfit_program(self) -> Problem | None:
        """Return a problem if a program with a least version does not start, or is older."""
        name = self.profile.name
        least = self.profile.least_version
        if not least:
            return None
        answer = self._ask(["--version"])
        if answer.status:
            return Problem(
                f"{name} does not start as a turn would start it: {one_line(answer.output, 300)}",
                answer.sandbox_advice or "Install it again.",
            )
        found = _VERSION.search(answer.output)
        if found and _numbers(found[0]) < _numbers(least):
            return Problem(
                f"{name} is at {found[0]}, and the oldest version known to work is {least}.",
                f"Update `{self.profile.command}`.",
            )
        return None

    def _ask(
        self, args: Sequence[str], without: str | None = None, program: str | None = None
    ) -> Answer:
        """Run the agent, or else `program`, with `args`. With none, give only its environment."""
        git = self.factory.git
        token = runner.CancelToken(uuid.uuid4().hex)
        with tempfile.TemporaryDirectory(prefix="factory-", ignore_cleanup_errors=True) as folder:
            workspace = Workspace(git, Path(folder, "read-1"))
            workspace.path.mkdir(parents=True)
            workspace.scratch.mkdir()
            command = self._command(args, without, workspace, token)
            env = dict(command.env)
            if not args:
                return Answer(None, "", env)
            if program:
                command = replace(command, argv=[program, *args])
            sandbox = choose_sandbox(git, self.factory.store.state.settings)
            hosts = provider_hosts(self.profile, self.model, os.environ)
            confined = sandbox.wrap(
                command, workspace, state=self.profile.state, hosts=hosts, show_checkout=True
            )
            output = BoundedOutput()
            try:
                status = runner.run(
                    confined, token, output.write, None, lambda seconds: seconds > ANSWER_SECONDS
                )
            except OSError as error:
                raise FaultError("launch", f"{self.profile.name} cannot start: {error}") from None
            advice = withheld_paths.explain(output.text(), sandbox, workspace, self.profile.state)
            return Answer(status, output.text(), env, advice)

    def _command(
        self,
        args: Sequence[str],
        without: str | None,
        workspace: Workspace,
        token: runner.CancelToken,
    ) -> runner.Command:
        """Return the command of a turn, with `args` in place of all of the profile's arguments."""
        profile = self.profile
        changes = {
            "args": tuple(args),
            "model_args": (),
            "edit": Mode(env=profile.edit.env),
            "providers": {name: Mode(env=mode.env) for name, mode in profile.providers.items()},
        }
        env = without_temporal_key(os.environ, self.factory.store.state.settings)
        request = TurnRequest(
            prompt="",
            workspace=workspace.path,
            scratch=workspace.scratch,
            may_edit=True,
            model=self.model,
            env={name: value for name, value in env.items() if name != without},
            cancel_token=token,
            turn_seconds=ANSWER_SECONDS,
            stall_seconds=ANSWER_SECONDS,
        )
        return build_command(profile.model_copy(update=changes), self.factory.project.root, request)


def _numbers(version: str) -> list[int]:
    """Return the parts of a version such as 2.1.100, for comparing."""
    return [int(part) for part in version.split(".")]
