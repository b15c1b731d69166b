"""Puts a prompt to an agent, for a card's turn or for an errand."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from queue import SimpleQueue

from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError
from bandit_py.core.faults import FaultError
from bandit_py.core.profile import Profile
from bandit_py.core.serf import Serf
from bandit_py.core.settings import Seat, Settings
from bandit_py.daemon.assignment import Site
from bandit_py.daemon.transcript import Transcript
from bandit_py.harness.connect import connect
from bandit_py.harness.hosts import keys_of
from bandit_py.harness.profiles import choose_profile, load_profiles
from bandit_py.harness.protocol import Message, Sink, TurnRequest, TurnResult
from bandit_py.system.preparation import workspace_env
from bandit_py.system.process import Leash
from bandit_py.system.sandbox import Sandbox
from bandit_py.system.workspace import Workspace


@dataclass(frozen=True)
class Call:
    site: Site
    settings: Settings
    sandbox: Sandbox
    leash: Leash
    role: str
    serf: Serf
    seat: Seat
    prompt: str
    env: Mapping[str, str]
    may_edit: bool
    inbox: SimpleQueue[Message] = field(default_factory=SimpleQueue)


def place_call(call: Call, workspace: Workspace, listen: Sink) -> tuple[e.Turn, TurnResult]:
    """`listen` hears every update, with usage priced."""
    site, settings, blobs = call.site, call.settings, call.site.blobs
    profile = _profile(site, call.seat)
    request = TurnRequest(
        prompt=call.prompt,
        workspace=workspace.path,
        scratch=workspace.scratch,
        may_edit=call.may_edit,
        model=profile.model_for(call.role, call.seat.model),
        env={**workspace_env(workspace), **call.env, "FACTORY_ROLE": call.role},
        leash=call.leash,
        turn_seconds=call.serf.turn_seconds or settings.turn_seconds,
        stall_seconds=settings.stall_seconds,
        web=("any" if settings.fetch_private else "public") if call.serf.web else "none",
        inbox=call.inbox,
        folders=call.sandbox.open_folders(workspace),
        confine=lambda command, state: call.sandbox.wrap(command, workspace, state=state),
    )
    with Transcript(site, call.leash.token, request.model, settings.prices, listen) as transcript:
        result = connect(profile, site.project.root).run(request, transcript.take)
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


def _profile(site: Site, seat: Seat) -> Profile:
    try:
        # The second folder serves in the moment after a `git clean`.
        folders = site.project.harnesses, site.project.vault / "harnesses"
        profile = choose_profile(load_profiles(folders[not folders[0].is_dir()]), seat)
    except FactoryError as error:
        raise FaultError("launch", str(error)) from None
    site.secrets.learn(keys_of(profile, os.environ))
    return profile
