import pytest
from hypothesis import settings

from tests.kit.project import Project, Zygote

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
