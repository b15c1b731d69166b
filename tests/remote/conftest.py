import pytest

from tests.kit import counterparts
from tests.kit.cluster import Cluster


@pytest.fixture
def cluster(tmp_path_factory, project):
    """The project's own machine has no agent."""
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), counterparts.need("temporal"))
    (project.home / "harnesses/scripted.json").unlink()
    project.configure(temporal=cluster.settings())
    yield cluster
    try:
        project.close()
    finally:
        cluster.close()
