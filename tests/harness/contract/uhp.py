"""A stand-in for a UHP host, whose agent runs real commands in a folder of its own."""

from contextlib import contextmanager

from bandit_py.core.config.profile import Profile
from tests.kit.project import wait_until
from tests.kit.uhp_host import KEY, UhpHost, obedient, refusal

LACKS = {}


def hang(task):
    task.unpack()
    task.cancelled.wait()


@contextmanager
def agent(behaviour, workspace):
    limit = [refusal(429, "rate_limited", headers={"retry-after": 3600})]
    host = UhpHost(
        workspace.parent / "host",
        hang if behaviour == "hang" else obedient("echo hello >hello.txt"),
        mishaps={"POST /v1/responses": limit if behaviour == "limit" else []},
    )
    with host.serving():
        profile = Profile(name="host", protocol="uhp", command=host.url, key_env="HOST_KEY")
        yield profile, {"env": {"HOST_KEY": "wrong" if behaviour == "auth" else KEY}}
    wait_until(lambda: all(t.response["status"] != "in_progress" for t in host.tasks.values()))
