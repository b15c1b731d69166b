"""The connection to the Temporal server."""

import os
import re
import time
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pathlib import Path

from pydantic import ValidationError
from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode, TLSConfig

from bandit_py.core.config.temporal import Temporal
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import one_line
from bandit_py.remote.queues import WorkerIdentity, presence_queue

CALL_TIMEOUT = timedelta(seconds=10)
ABSENT_SECONDS = 150  # A worker that lives polls once a minute.
# The SDK raises the second where it has never been connected.
SERVER_ERRORS = (RPCError, RuntimeError)
_ENABLE_STANDALONE = (
    "Steps are standalone activities, which need server 1.31 or newer. "
    "Set `activity.enableStandalone` to true in its dynamic configuration."
)
_ADVICE = {
    "(?i)standalone": _ENABLE_STANDALONE,
    "(?i)unauthenticated|unauthorized|permission ?denied": "Check the API key and the namespace.",
    "(?i)certificate|private key": "Check the TLS files and the server's name.",
}


class TemporalConnection:
    """The address, API key and TLS files with which to connect to the Temporal server."""

    def __init__(self, temporal: Temporal, root: Path) -> None:
        """Read the key and the certificates, whose paths may be relative to `root`."""
        self.temporal = temporal
        name = temporal.api_key_env
        self.key = os.environ.get(name, "").strip() if name else None
        if name and not self.key:
            raise FactoryError(f"Temporal's API key is to be in ${name}, which is not set. Set it.")
        ca = _read_pem(root, temporal.tls_ca)
        cert = _read_pem(root, temporal.tls_cert)
        key = _read_pem(root, temporal.tls_key)
        self._tls: TLSConfig | bool = False
        if temporal.tls or ca or cert or temporal.tls_server_name or self.key:
            self._tls = TLSConfig(ca, temporal.tls_server_name, cert, key)

    async def connect(self, identity: str | None = None, lazy: bool = False) -> Client:
        """Return a client that goes by `identity`. A `lazy` one connects at its first call."""
        return await Client.connect(
            self.temporal.address,
            namespace=self.temporal.namespace,
            api_key=self.key,
            tls=self._tls,
            identity=identity,
            lazy=lazy,
            connect_timeout=CALL_TIMEOUT,
            runtime=_quiet_runtime(),
        )

    async def require_standalone_activities(self, client: Client) -> None:
        """Raise FactoryError if the server answers that it cannot run steps.

        It is asked about an activity that does not exist, so nothing runs and nothing is billed.
        """
        try:
            await client.get_activity_handle("probe").describe(rpc_timeout=CALL_TIMEOUT)
        except RPCError as error:
            if error.status == RPCStatusCode.UNIMPLEMENTED:
                where = self.temporal.address
                raise FactoryError(
                    f"The Temporal server at {where} can run no step. {_ENABLE_STANDALONE}"
                ) from None
            if error.status != RPCStatusCode.NOT_FOUND:
                raise

    async def workers(self, client: Client) -> list[WorkerIdentity]:
        """Return the workers that have polled the server lately, sorted by name."""
        request = DescribeTaskQueueRequest(
            namespace=client.namespace,
            task_queue=TaskQueue(name=presence_queue(self.temporal)),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
        )
        answer = await client.workflow_service.describe_task_queue(request, timeout=CALL_TIMEOUT)
        workers = []
        for poller in answer.pollers:
            if time.time() - poller.last_access_time.seconds < ABSENT_SECONDS:
                with suppress(ValidationError):
                    workers.append(WorkerIdentity.model_validate_json(poller.identity))
        return sorted(workers, key=lambda worker: worker.name)

    def describe_error(self, error: BaseException) -> str:
        """Return a message for a failed call, with any advice and without the API key."""
        cause = str(error).replace(self.key, "…") if self.key else str(error)
        where = self.temporal.address
        advice = next(
            (f" {text}" for pattern, text in _ADVICE.items() if re.search(pattern, cause)), ""
        )
        return f"The Temporal server at {where} cannot be used ({one_line(cause, 300)}).{advice}"


def _read_pem(root: Path, name: str | None) -> bytes | None:
    """Return the content of the TLS file `name`, if one is named. Raise unless it is PEM."""
    if not name:
        return None
    path = root / Path(name).expanduser()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise FactoryError(f"The TLS file {path}: {error.strerror}. Correct the path.") from None
    if b"-----BEGIN" not in content:
        raise FactoryError(f"The TLS file {path} is not in PEM form. Convert it with openssl.")
    return content.removeprefix(b"\xef\xbb\xbf")


@cache
def _quiet_runtime() -> Runtime:
    """Return an SDK runtime that does not log, since it would print every failed call."""
    return Runtime(telemetry=TelemetryConfig(logging=None), worker_heartbeat_interval=None)
