import sys
from pathlib import Path

from bandit_py.core.config.settings import Settings
from bandit_py.system.git.repository import Git
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from tests.kit.counterparts import missing, need_program


def need_sandbox():
    if sys.platform == "linux":
        need_program("bwrap")
    sandbox = choose_sandbox(Git(Path.cwd()), Settings())
    if not sandbox.active:
        missing(sandbox.why_not)
