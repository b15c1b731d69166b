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
from temporalio.service import RPCError, TLSConfig

from bandit_py.core.config.temporal import Temporal
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import one_line
from bandit_py.remote.queues import WorkerIdentity, roll_queue

CALL_TIMEOUT = timedelta(seconds=10)
ABSENT_SECONDS = 150  # A worker that lives polls once a minute.
# The SDK raises the second where it has never been connected.
SERVER_ERRORS = (RPCError, RuntimeError)
_ADVICE = {
    "(?i)unauthenticated|unauthorized|permission ?denied": "Check the API key and the namespace.",
    "(?i)certificate|private key": "Check the TLS files and the server's name.",
}


class TemporalConnection:
    def __init__(self, temporal: Temporal, root: Path) -> None:
        """Reads the key and the certificates, whose paths may be relative to `root`."""
        self.temporal = temporal
        name = temporal.api_key_env
        self.key = os.environ.get(name, "").strip() if name else None
        if name and not self.key:
            raise FactoryError(f"Temporal's API key is to be in ${name}, which is not set. Set it.")
        paths = temporal.tls_ca, temporal.tls_cert, temporal.tls_key
        ca, cert, key = (_read_pem(root / Path(p).expanduser()) if p else None for p in paths)
        self._tls: TLSConfig | bool = False
        if temporal.tls or ca or cert or temporal.tls_server_name or self.key:
            self._tls = TLSConfig(ca, temporal.tls_server_name, cert, key)

    async def connect(self, identity: str | None = None, lazy: bool = False) -> Client:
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

    async def badges(self, client: Client) -> list[WorkerIdentity]:
        request = DescribeTaskQueueRequest(
            namespace=client.namespace,
            task_queue=TaskQueue(name=roll_queue(self.temporal)),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
        )
        answer = await client.workflow_service.describe_task_queue(request, timeout=CALL_TIMEOUT)
        badges = []
        for poller in answer.pollers:
            if time.time() - poller.last_access_time.seconds < ABSENT_SECONDS:
                with suppress(ValidationError):
                    badges.append(WorkerIdentity.model_validate_json(poller.identity))
        return sorted(badges, key=lambda badge: badge.name)

    def trouble(self, error: BaseException) -> str:
        cause = str(error).replace(self.key, "…") if self.key else str(error)
        where = self.temporal.address
        advice = next((f" {to}" for sign, to in _ADVICE.items() if re.search(sign, cause)), "")
        return f"The Temporal server at {where} cannot be used ({one_line(cause, 300)}).{advice}"


def _read_pem(path: Path) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise FactoryError(f"The TLS file {path}: {error.strerror}. Correct the path.") from None
    if b"-----BEGIN" not in content:
        raise FactoryError(f"The TLS file {path} is not in PEM form. Convert it with openssl.")
    return content.removeprefix(b"\xef\xbb\xbf")


@cache
def _quiet_runtime() -> Runtime:
    """The SDK would print a line for each call that fails. We say it once."""
    return Runtime(telemetry=TelemetryConfig(logging=None), worker_heartbeat_interval=None)
