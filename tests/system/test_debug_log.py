import logging

import pytest

from bandit_py.system.git.repository import Git


@pytest.fixture(autouse=True)
def debug_level(caplog):
    caplog.set_level(logging.DEBUG, logger="bandit_py")


def test_a_git_command_is_logged_with_its_status_and_without_a_urls_password(repo, caplog):
    Git(repo.root).ask("config", "--get", "url.https://me:hunter2@example.com/.insteadOf")
    assert f"example.com/.insteadOf in {repo.root} exited 1 after" in caplog.text
    assert "hunter2" not in caplog.text


def test_preparation_is_logged_without_a_commands_text_or_environment(repo, caplog, monkeypatch):
    monkeypatch.setenv("SOME_VARIABLE", "private-value")
    repo.prepare(setup="echo private-text")
    assert "No sandbox: it is turned off" in caplog.text
    assert f"sh in {repo.tree} exited 0 after" in caplog.text
    assert f"Prepared {repo.tree} at" in caplog.text
    assert "private-text" not in caplog.text
    assert "private-value" not in caplog.text
