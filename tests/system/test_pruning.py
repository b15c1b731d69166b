"""The bounds of the workspaces and package caches in the user's cache folder."""

import os
import time

from bandit_py.system.git.repository import Git
from bandit_py.system.sandbox import package_caches
from bandit_py.system.workspace.pool import WorkspacePool, cache_folder, workspaces_folder
from bandit_py.system.workspace.pruning import LEASE_FILE


def new_pool(repo):
    return WorkspacePool(Git(repo.root), workspaces_folder(repo.root))


def plant(*paths, days_ago=0):
    then = time.time() - days_ago * 24 * 3600
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    for path in paths:
        for folder in path.parents[:2]:
            os.utime(folder, (then, then))
    return paths


def test_the_folders_of_a_project_that_is_gone_are_removed_but_not_its_unsaved_edits(repo):
    cache = cache_folder()
    stale = [cache / "workspaces/gone/gate-1/file", cache / "packages/gone/gate/file"]
    unsaved = cache / "workspaces/gone/work-1" / LEASE_FILE
    own = package_caches.project_folder(repo.root) / "gate/file"
    plant(*stale, unsaved, own, days_ago=31)
    recent = plant(cache / "workspaces/new/gate-1/f", cache / "packages/new/gate/f", days_ago=29)

    with new_pool(repo).lend("gate"):
        assert not any(path.exists() for path in stale)
        assert all(path.exists() for path in (unsaved, own, *recent))


def test_a_package_cache_past_its_size_is_emptied_when_nothing_uses_it(repo):
    packages = package_caches.project_folder(repo.root)
    workspaces = workspaces_folder(repo.root)
    large, install = plant(packages / "work/large", workspaces / "work-2/install")
    staying = plant(packages / "gate/small", workspaces / "work-3" / LEASE_FILE)
    pool = new_pool(repo)
    with pool.lend("work"):
        os.truncate(large, 6 * 1024**3)  # A sparse file, which takes no room.
        with pool.lend("work"):
            assert large.exists()

    with new_pool(repo).lend("work"):
        assert not large.exists()
        assert not install.exists()
        assert all(path.exists() for path in staying)
