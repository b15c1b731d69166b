from pathlib import Path

from bandit_py.core.settings import Settings
from bandit_py.system.git import Git
from bandit_py.system.sandbox import choose_sandbox
from tests.kit.counterparts import missing


def need_sandbox():
    sandbox = choose_sandbox(Git(Path.cwd()), Settings())
    if not sandbox.active:
        missing(sandbox.why_not)
