"""Puts a prompt to an agent, for a card's turn or for an errand."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import SimpleQueue

from bandit_py.core import events as e
from bandit_py.core.config.profile import Profile
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import Seat, Settings
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import FaultError
from bandit_py.harness.connect import connect
from bandit_py.harness.hosted.http_common import keys_of
from bandit_py.harness.profiles import choose_profile, find_program, load_profiles
from bandit_py.harness.protocol import Message, Sink, TurnRequest, TurnResult
from bandit_py.steps.context import ProjectServices
from bandit_py.steps.turn.transcript import Transcript
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace.checkout_paths import Originals
from bandit_py.system.workspace.preparation import workspace_env
from bandit_py.system.workspace.workspace import Workspace

_WORKSPACE_VARIABLES = {"PATH", "PWD", "PYTHONPATH", "VIRTUAL_ENV", "COMPOSE_PROJECT_NAME"}


@dataclass(frozen=True)
class AgentCall:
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


def call_agent(call: AgentCall, workspace: Workspace, listen: Sink) -> tuple[e.Turn, TurnResult]:
    """`listen` hears every update, with usage priced."""
    services, settings, blobs = call.services, call.settings, call.services.blobs
    profile = _profile(services, call.seat)
    env = _agent_env(profile, workspace, call.may_edit)
    profile = _with_users_program(profile, services.project.root, workspace)
    model = call.seat.model and services.secrets.restore(call.seat.model)
    request = TurnRequest(
        prompt=call.prompt,
        workspace=workspace.path,
        scratch=workspace.scratch,
        may_edit=call.may_edit,
        model=profile.model_for(call.role, model),
        env={**env, **call.env, "FACTORY_ROLE": call.role},
        cancel_token=call.cancel_token,
        turn_seconds=call.serf.turn_seconds or settings.turn_seconds,
        stall_seconds=settings.stall_seconds,
        web=("any" if settings.fetch_private else "public") if call.serf.web else "none",
        inbox=call.inbox,
        folders=call.sandbox.open_folders(workspace),
        confine=lambda command, state: call.sandbox.wrap(
            command, workspace, state=state, show_checkout=not call.may_edit
        ),
    )
    with Transcript(
        services, call.cancel_token.token, request.model, settings.prices, listen
    ) as transcript:
        result = connect(profile, services.project.root).run(request, transcript.take)
    result = replace(result, reply=services.secrets.mark(result.marked_reply or result.reply))
    turn = e.Turn(
        role=call.role,
        seat=call.seat,
        round=0,
        usage=transcript.final_usage(result),
        model=result.model or request.model,
        prompt=blobs.put_text(request.prompt),
        transcript=blobs.put_text(text) if (text := transcript.text()) else None,
        reply=blobs.put_text(result.reply) if result.reply else None,
    )
    return turn, result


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
    """Pin an agent's program that lies in the project, so that a card cannot rewrite its grader."""
    program = find_program(profile, root, os.environ.get("PATH"))
    originals = Originals(workspace)
    if program and (originals.counterpart(program) or originals.locate(program.resolve())):
        return profile.model_copy(update={"command": str(program)})
    return profile


def _profile(services: ProjectServices, seat: Seat) -> Profile:
    try:
        # The second folder serves in the moment after a `git clean`.
        folders = services.project.harnesses, services.project.vault / "harnesses"
        profile = choose_profile(load_profiles(folders[not folders[0].is_dir()]), seat)
    except FactoryError as error:
        raise FaultError("launch", str(error)) from None
    services.secrets.learn(keys_of(profile, os.environ))
    return profile
