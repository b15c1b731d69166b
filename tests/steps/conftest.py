from tests.daemon.conftest import inhibitor  # noqa: F401
