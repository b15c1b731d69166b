"""A server that runs for weeks keeps no file open for a request that has ended."""

import psutil

from tests.kit.project import Project


def test_a_childs_store_is_closed_after_each_page(project, zygote, server, client):
    child = Project(project.folder, zygote, "child").create()
    project.ok("spawn", "kid", "--path", child.root)
    project.task("Handed down", "--to", "kid")
    for path in ("", "plots", "cards/1", "cards/1/diff", "cards/1/transcript"):
        assert client.get(path).is_success
        opened = [file.path for file in psutil.Process(server.pid).open_files()]
        assert str((child.root / ".git/factory/snapshot.db").resolve()) not in opened, path
