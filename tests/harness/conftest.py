import pytest

from tests.harness.real_kit import Stage


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path)
