import time

import pytest

from tests.kit.project import Project
from tests.tui.scene import Scene


@pytest.fixture
def scene(tmp_path, zygote):
    """A fixed log, still without cards, seen from Greenwich on a terminal with colours."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        patch.delenv("NO_COLOR", raising=False)
        time.tzset()
        yield Scene(Project(tmp_path, zygote, "shop"))
    time.tzset()


@pytest.fixture
def morning(scene):
    """With its cards, and with the daemon's lock held."""
    with scene.daemon():
        yield scene.morning()
