"""Code under a hidden check tries to keep a copy of the hidden file, in the real sandbox."""

from bandit_py.core.config.settings import Settings
from bandit_py.gate.run.cache import CheckCache
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import new_cancel_token
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.pool import WorkspacePool, workspaces_folder
from tests.gate.running import adopt
from tests.system.bubblewrap import need_sandbox

SECRET = "the hidden answer"
PLACES = '"$UV_CACHE_DIR" "$npm_config_cache" "$GOCACHE" kept made ignored "$TMPDIR" .git'
KEEP_COPIES = f'for at in {PLACES}; do mkdir -p "$at" && cp hidden.txt "$at/copy" || exit 1; done'
FIND_NO_COPY = f'for at in {PLACES}; do ! cat "$at/copy" || exit 1; done'
WRITE_RESULT = (
    """printf '{"tests": [{"name": "%s", "status": "passed"}]}' "$(cat hidden.txt)" """
    '>"$FACTORY_REPORTS/result.json"'
)


def test_nothing_of_a_hidden_check_outlasts_it(bare, monkeypatch):
    need_sandbox()
    adopt(bare.env, monkeypatch)
    bare.git("init", "--quiet")
    commit = bare.commit({".gitignore": "kept/\nmade/\nignored/\n"})
    git = Git(bare.root)
    settings = Settings(keep=("kept/",), setup="mkdir -p made && touch made/file")
    pool = WorkspacePool(git, workspaces_folder(bare.root))
    cache = CheckCache(bare.folder / "cache")
    sandbox = choose_sandbox(git, settings)

    def run(command, owner):
        hidden = {"hidden.txt": SECRET.encode()}
        runner = CheckRunner(pool, settings, sandbox, new_cancel_token(), str, cache, hidden)
        return runner, runner.measure(Check("check", command, owner, 90), commit, "candidate")

    check = Check("check", f"{KEEP_COPIES}; cat hidden.txt; {WRITE_RESULT}", "hidden", 90)
    runner, result = run(check.command, "hidden")
    assert result.green
    assert SECRET in repr(result.report)
    assert SECRET not in repr(cache.get(runner._cache_key(check, commit)))
    files = [path for path in bare.folder.rglob("*") if path.is_file()]
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []
    assert run(FIND_NO_COPY, "project")[1].green
    assert run(FIND_NO_COPY, "hidden")[1].green

    # An ordinary check keeps its caches, and a hidden check reads nothing from them.
    assert run(f"touch hidden.txt; {KEEP_COPIES}", "project")[1].green
    assert not run(f"{FIND_NO_COPY} # again", "project")[1].green
    assert run(FIND_NO_COPY, "hidden")[1].green
