"""Commits are signed with real keys where git's config asks for it, and no prompt is awaited."""

import shutil
import subprocess
import tempfile

import pytest

from bandit_py.system.git import signing
from bandit_py.system.git.repository import Git
from tests.kit.unattended import OWN_FILE, add, finish


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture
def git(tmp_path):
    repository = Git(tmp_path, {"HOME": str(tmp_path)})
    repository.run("init", "--quiet")
    repository.run("config", "commit.gpgsign", "yes")
    return repository


@needs("ssh-keygen")
def test_a_locked_key_is_named_at_start_and_the_card_lands_signed_once_it_is_unlocked(bare):
    project = bare.create()
    key = project.folder / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "phrase", "-f", key], check=True)
    signers = project.folder / "signers"
    signers.write_text(f"* {key.with_suffix('.pub').read_text()}")
    project.git("config", "commit.gpgsign", "true")
    project.git("config", "gpg.format", "ssh")
    project.git("config", "user.signingkey", str(key))
    project.git("config", "gpg.ssh.allowedSignersFile", str(signers))
    project.script(work=OWN_FILE)
    add(project)
    assert "Warning: commit.gpgsign is on" in finish(project, status=1)
    assert "passphrase" in project.card()["reason"]
    assert project.git("log", "-1", "--format=%G?", "factory/1") == "N"
    subprocess.run(["ssh-keygen", "-q", "-p", "-P", "phrase", "-N", "", "-f", key], check=True)
    project.ok("retry", 1)
    assert "Warning" not in finish(project)
    assert project.git("log", "-1", "--format=%G? %s") == "G Add 1"


@needs("gpg")
def test_gpg_signs(git):
    with tempfile.TemporaryDirectory() as home:  # The path of the agent's socket must be short.
        git.env["GNUPGHOME"] = home
        make_key = ["gpg", "--batch", "--passphrase=", "--quick-gen-key", "ann", "ed25519"]
        try:
            subprocess.run(make_key, env=git.env, check=True, capture_output=True)
            assert "gpg failed to sign" in signing.problem(git)
            git.run("config", "user.signingkey", "ann")
            commit = signing.public_commit(git, git.run("mktree"), [], "Signed")
            assert git.run("log", "--format=%G?", commit) == "G"
        finally:
            subprocess.run(["gpgconf", "--kill", "all"], env=git.env, check=True)


def test_a_signer_that_waits_is_given_up(git, tmp_path, monkeypatch):
    program = tmp_path / "signer"
    program.write_text("#!/bin/sh\nsleep 600\n")
    program.chmod(0o755)
    git.run("config", "gpg.program", str(program))
    monkeypatch.setattr(signing, "SIGNING_SECONDS", 0.2)
    assert "waited for 0.2 seconds" in signing.problem(git)
    git.run("config", "commit.gpgsign", "false")
    assert signing.problem(git) is None
