import pytest

from tests.kit.unattended import install


@pytest.fixture(autouse=True)
def inhibitor(bare):
    """A stand-in, so that no test asks the machine's own power manager for anything."""
    install(bare, "caffeinate", "exec cat")
