"""Puts a prompt to an agent, for a card's turn or for an errand."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Literal

from bandit_py.core import events as e
from bandit_py.core.config.profile import Profile
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import Seat, Settings
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import FaultError
from bandit_py.core.secrets import Redact
from bandit_py.gate.leaks.copied_files import copied_secrets
from bandit_py.gate.leaks.scanner import without_secrets
from bandit_py.harness.connect import connect
from bandit_py.harness.hosted.http_common import profile_secrets
from bandit_py.harness.profiles import choose_profile, find_program, load_profiles
from bandit_py.harness.protocol import Message, Sink, TurnRequest, TurnResult
from bandit_py.steps.context import ProjectServices
from bandit_py.steps.turn import network
from bandit_py.steps.turn.transcript import Transcript
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.sandbox import refusals, withheld_paths
from bandit_py.system.sandbox.agent_sandbox import open_caches
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace.checkout_paths import PathRedirector
from bandit_py.system.workspace.environment import without_temporal_key, workspace_env
from bandit_py.system.workspace.workspace import Workspace

_WORKSPACE_VARIABLES = {
    "PATH",
    "PWD",
    "PYTHONPATH",
    "VIRTUAL_ENV",
    "COMPOSE_PROJECT_NAME",
    "MISE_IGNORED_CONFIG_PATHS",
}


@dataclass(frozen=True)
class AgentCall:
    """One prompt for an agent, with the settings and limits under which it runs."""

    services: ProjectServices
    settings: Settings
    sandbox: Sandbox
    cancel_token: CancelToken
    role: str
    serf: Serf
    seat: Seat
    prompt: str
    env: Mapping[str, str]
    may_edit: bool
    inbox: SimpleQueue[Message] = field(default_factory=SimpleQueue)
    may_be_cheap: bool = True  # A grader for which no model is chosen gets the profile's cheap one.


def call_agent(call: AgentCall, workspace: Workspace, listen: Sink) -> tuple[e.Turn, TurnResult]:
    """Run the agent in the workspace, and return the turn's record and the harness's result.

    `listen` gets every update as it comes, with its usage priced.
    """
    services = call.services
    settings = call.settings
    blobs = services.blobs
    profile = _profile(services, call.seat, settings)
    services.secrets.hide(copied_secrets(services.git, settings.copy_files))
    env = without_temporal_key(_agent_env(profile, workspace, call.may_edit), settings)
    profile = _with_users_program(profile, services.project.root, workspace)
    if not call.sandbox.allows_nesting:
        profile = profile.without_own_sandbox()
    folders = call.sandbox.writable_folders(workspace)
    if profile.has_sandbox and call.may_edit and not call.sandbox.active:
        folders, caches = open_caches(workspace, settings.sandbox_writable, env)
        env |= caches
    model = call.seat.model
    if model:
        model = services.secrets.restore(model)
    model = profile.model_for(call.role, model, call.may_be_cheap)
    hosts = network.provider_hosts(profile, model, os.environ)
    refusals.take(workspace)  # Those of earlier commands are not this turn's.
    request = TurnRequest(
        prompt=call.prompt,
        workspace=workspace.path,
        scratch=workspace.scratch,
        may_edit=call.may_edit,
        model=model,
        env={**env, **call.env, "FACTORY_ROLE": call.role},
        cancel_token=call.cancel_token,
        turn_seconds=call.serf.turn_seconds or settings.turn_seconds,
        stall_seconds=settings.stall_seconds,
        web=_web_access(call),
        admit_host=partial(network.admit, call.sandbox, workspace),
        inbox=call.inbox,
        folders=folders,
        confine=lambda command, state: call.sandbox.wrap(
            command, workspace, state=state, hosts=hosts, show_checkout=not call.may_edit
        ),
    )
    redact = _redactor(call)
    with Transcript(
        services, call.cancel_token.id, request.model, settings.prices, listen, redact
    ) as transcript:
        result = connect(profile, services.project.root).run(request, transcript.on_update)
    refused = tuple(map(redact, refusals.take(workspace)))
    result = network.with_refusals(result, refused)
    if (fault := result.fault) and (
        advice := withheld_paths.explain(fault.message, call.sandbox, workspace, profile.state)
    ):
        result = replace(result, fault=fault.with_message(f"{fault.message} {advice}"))
    text = redact(transcript.text())
    reply = services.secrets.mark(result.marked_reply or result.reply)
    result = replace(result, reply=redact(reply))
    turn = e.Turn(
        role=call.role,
        seat=call.seat,
        round=0,
        usage=transcript.final_usage(result),
        model=result.model or request.model,
        substitute=result.substitute,
        prompt=blobs.put_text(request.prompt),
        transcript=blobs.put_text(text) if text else None,
        reply=blobs.put_text(result.reply) if result.reply else None,
        refused_hosts=refused or None,
    )
    return turn, result


def _redactor(call: AgentCall) -> Redact:
    """Return the function that takes secrets out of what the agent says.

    An agent that edits may repeat a key that it wrote to a file, before any gate has seen that.
    """
    secrets = call.services.secrets
    if call.may_edit:
        return partial(without_secrets, secrets=secrets)
    return secrets.redact


def _agent_env(profile: Profile, workspace: Workspace, may_edit: bool) -> dict[str, str]:
    """Return the workspace's environment, except that the user's files configure the agent.

    Any variable may configure it, so an agent that judges gets only the workspace's programs.
    """
    env = workspace_env(workspace)
    names = set(re.findall(r"\$\{?(\w+)", " ".join(profile.state)))
    if not may_edit:
        names |= env.keys() - _WORKSPACE_VARIABLES
    return env | {name: os.environ[name] for name in names if name in os.environ}


def _with_users_program(profile: Profile, root: Path, workspace: Workspace) -> Profile:
    """Return the profile with the user's own copy of its program, if that lies in the project.

    A card can then not rewrite its grader.
    """
    program = find_program(profile, root, os.environ.get("PATH"))
    originals = PathRedirector(workspace)
    if program and (originals.counterpart(program) or originals.locate(program.resolve())):
        return profile.with_command(str(program))
    return profile


def _profile(services: ProjectServices, seat: Seat, settings: Settings) -> Profile:
    """Return the seat's harness profile and note its keys as secret, or raise a launch fault."""
    try:
        folder = services.project.harnesses
        if not folder.is_dir():  # The backup serves in the moment after a `git clean`.
            folder = services.project.private_dir / "harnesses"
        profile = choose_profile(load_profiles(folder), seat)
        network.require_confinable(profile, settings)
    except FactoryError as error:
        raise FaultError("launch", str(error)) from None
    services.secrets.learn(profile_secrets(profile, os.environ))
    return profile


def _web_access(call: AgentCall) -> Literal["none", "public", "any"]:
    """Return which web addresses the agent may fetch."""
    if not call.serf.web:
        return "none"
    return "any" if call.settings.fetch_private else "public"
