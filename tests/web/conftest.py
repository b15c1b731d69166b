"""A served page, and a plain client for it."""

import re

import httpx
import pytest

from tests.kit.project import DEADLINE_SECONDS, wait_until


def start_server(project, *flags):
    """The process of `factory watch --web`, with its `address`."""
    process = project.spawn("watch", "--web", *flags)
    found = wait_until(lambda: re.search(r"http://\S+(?=\n)", process.output.read_text()))
    process.address = found[0]
    return process


@pytest.fixture
def server(project):
    return start_server(project)


@pytest.fixture
def client(server):
    """Paths are below the secret, as in `client.post("cards/1/retry", data={...})`."""
    url = httpx.URL(server.address)
    headers = {"Origin": f"http://{url.host}:{url.port}"}
    options = {"headers": headers, "trust_env": False, "timeout": DEADLINE_SECONDS}
    with httpx.Client(base_url=url, **options) as opened:
        yield opened
