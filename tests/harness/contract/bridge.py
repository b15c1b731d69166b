"""A stand-in for a harness-remote bridge, whose agent writes wherever its session is."""

from contextlib import contextmanager

from bandit_py.core.config.profile import Profile
from tests.kit.bridge_host import LOGIN, BridgeHost, obedient

LACKS = {"usage": "The bridge drops its agent's usage updates."}


def hang(session):
    session.shell("true")
    session.aborted.wait()


def limit(session):
    raise RuntimeError("Rate limit reached. Try again in 1 hour.")


@contextmanager
def agent(behaviour, workspace):
    own = {"hang": hang, "limit": limit}.get(behaviour, obedient("echo hello >hello.txt"))
    with BridgeHost(own).serving() as host:
        profile = Profile(name="bridge", protocol="acp", command=host.url, key_env="BRIDGE_LOGIN")
        yield profile, {"env": {"BRIDGE_LOGIN": "a:wrong" if behaviour == "auth" else LOGIN}}
    assert host.sessions == {}
