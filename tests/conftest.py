import gc
import os
import signal
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings

from tests.kit.forks import Zygote
from tests.kit.project import Project
from tests.kit.search_path import without_agents

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# A suite that was started in the background would hand on an ignored Ctrl+C to every command.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ["PATH"] = without_agents(os.environ["PATH"])
gc.set_threshold(100_000)  # Collecting the tests makes many objects and no garbage.


def pytest_collection_finish():
    gc.freeze()  # What was imported stays, so no later collection need look at it.


@pytest.fixture(scope="session")
def zygote():
    zygote = Zygote()
    yield zygote
    zygote.close()


@pytest.fixture
def bare(tmp_path, zygote):
    """An empty folder. Call `create` to make it a repository with a factory."""
    project = Project(tmp_path, zygote)
    yield project
    project.close()


@pytest.fixture
def project(bare):
    return bare.create()


@pytest.fixture(scope="module")
def new_bare(tmp_path_factory, zygote):
    """Make empty folders that last for a module, for a long story that several tests look at.

    Each stage of the story is a fixture that builds on the one before and returns what it saw.
    Tests read only that, so they pass alone and in any order.
    """
    with ExitStack() as stack:
        yield lambda: stack.enter_context(
            closing(Project(tmp_path_factory.mktemp("story"), zygote))
        )
