"""Remote workers: running one, and what `start` and `doctor` need of them."""

import asyncio
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from bandit_py.actions.factory import Factory
from bandit_py.core.config.settings import Seat
from bandit_py.core.config.temporal import Temporal
from bandit_py.core.errors import FactoryError
from bandit_py.core.redaction import for_use
from bandit_py.core.text import count
from bandit_py.daemon.step_runner import RemoteSteps
from bandit_py.harness.profiles import choose_profile, installed_agents, is_installed, load_profiles
from bandit_py.remote import queues
from bandit_py.remote.transfer import BundleStore
from bandit_py.steps.context import ProjectServices

if TYPE_CHECKING:
    from bandit_py.remote.connection import TemporalConnection

MAX_NAME_CHARACTERS = 100


def dispatcher_for(
    factory: Factory, temporal: Temporal
) -> Callable[[ProjectServices], RemoteSteps]:
    """Return a function that builds the daemon's dispatcher of steps to Temporal workers.

    Raise if the server answers that it can run no step.
    """
    connection = _connection(for_use(temporal, factory.store.secrets), factory.project.root)
    from bandit_py.remote.dispatcher import TemporalDispatcher
    from bandit_py.remote.temporal_client import ServerError, TemporalClient

    client = TemporalClient(connection)
    with suppress(ServerError):  # Steps wait for a server that is away, and say so.
        client.require_standalone_activities()
    return partial(TemporalDispatcher, connection.temporal, client)


def run_worker(
    temporal: Temporal,
    folder: Path | None,
    agents: Sequence[str],
    gates_only: bool,
    slots: int,
    say: Callable[[str], None],
) -> None:
    """Run a worker in this process, which takes steps from Temporal until it is stopped.

    It runs `slots` steps at once. With no `agents` named, it offers all that are installed.
    """
    if os.path.lexists(temporal.git_remote):  # Git will run in another folder.
        remote = str(Path(temporal.git_remote).resolve())
        temporal = temporal.with_git_remote(remote)
    connection = _connection(temporal, Path.cwd())
    from bandit_py.remote.worker import StepWorker
    from bandit_py.remote.worker_folder import open_worker_folder

    usual = platformdirs.user_data_path("factory") / "workers" / temporal.queue
    root = (folder or usual / ("gates" if gates_only else "full")).resolve()
    os.environ.pop(temporal.api_key_env or "", None)  # No agent or check is to inherit it.
    with open_worker_folder(root, gates_only, say) as services:
        services.secrets.learn({"TEMPORAL_API_KEY": connection.key or ""})
        profiles = load_profiles(services.project.harnesses)
        for agent in agents:
            seat = Seat.read({"agent": agent}, "The flag")
            profile = choose_profile(profiles, seat)
            if not is_installed(profile, root):
                raise FactoryError(f"--agent {agent}: no program '{profile.command}'. Install it.")
        if not (agents or gates_only):
            agents = installed_agents(profiles, root)
        if not (agents or gates_only):
            raise FactoryError(
                f"No coding agent is installed. Install one, put a profile in "
                f"{services.project.harnesses}, or use --agent api or --gates-only."
            )
        name = f"{socket.gethostname()[:MAX_NAME_CHARACTERS]}:{os.getpid()}"
        takes = queues.kinds_taken(list(dict.fromkeys(agents)), gates_only)
        say(f"factory {queues.version()}, in {root}")
        identity = queues.WorkerIdentity(name=name, version=queues.version(), takes=takes)
        asyncio.run(StepWorker(connection, services, identity, slots, say).run())


def check_workers(factory: Factory, temporal: Temporal) -> str:
    """Return a line on the connected workers, or raise if some step has none to take it."""
    connection = _connection(temporal, factory.project.root)
    state = factory.store.state
    from bandit_py.remote.temporal_client import TemporalClient

    bundles = BundleStore.at(factory.git, factory.store.secrets.restore(temporal.git_remote))
    bundles.refs("refs/factory")  # Raises if the git remote does not answer.
    client = TemporalClient(connection)
    workers = client.workers()
    client.require_standalone_activities()
    seats = [*state.pool().values(), *(state.seat(r) for r in state.crew if r != "examiner")]
    kinds = [queues.GATES, queues.hidden_kind(queues.GATES, temporal)]
    kinds += [queues.turn_kind(s, False, temporal) for s in seats if s.agent or s.transport]
    if other_versions := [identity for identity in workers if identity.version != queues.version()]:
        raise FactoryError(queues.describe_version_mismatch(other_versions))
    for kind in filter(None, kinds):
        if why := queues.why_no_worker(kind, workers):
            raise FactoryError(why)
    return f"{count(len(workers), 'worker')} at {temporal.address}; {temporal.git_remote} answers"


def _connection(temporal: Temporal, root: Path) -> "TemporalConnection":
    """Return the connection details for Temporal, or raise if its extra is not installed."""
    if not find_spec("temporalio"):
        raise FactoryError(
            "Remote workers need the temporalio extra, which is not installed. "
            "In a clone of the factory, run: pipx install --force '.[temporalio]'"
        )
    from bandit_py.remote.connection import TemporalConnection

    return TemporalConnection(temporal, root)
