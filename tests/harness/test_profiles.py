import json

import pytest

from bandit_py.core.config.profile import Profile
from bandit_py.core.errors import FactoryError
from bandit_py.harness.profiles import is_installed, load_profiles

LEAST = {"name": "mine", "protocol": "headless", "command": "sh"}


def test_profiles_ship_for_each_protocol(tmp_path):
    profiles = load_profiles(tmp_path / "absent").values()

    def named(protocol):
        return {profile.name for profile in profiles if profile.protocol == protocol}

    assert named("headless") == {"claude", "codex", "opencode", "pi"}
    assert named("acp") >= {"claude-acp", "codex-acp", "opencode-acp", "gemini", "omp"}


def test_a_users_profile_replaces_a_shipped_one_whole(tmp_path):
    mine = LEAST | {"name": "claude"}
    (tmp_path / "claude.json").write_text(json.dumps(mine) + "\r\n", encoding="utf-8-sig")

    assert load_profiles(tmp_path)["claude"] == Profile(**mine)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        ("{}", "name"),
        (json.dumps(LEAST | {"arg": []}), "Did you mean 'args'"),
        (json.dumps(LEAST | {"args": "-p"}), "args: Input should be a list"),
        (json.dumps(LEAST | {"env": []}), "env: Input should be an object"),
        (json.dumps(LEAST | {"gateway": "host"}), "gateway: Input should be an object"),
        (json.dumps(LEAST | {"protocol": "uhp"}), "must be the host's URL"),
        (json.dumps(LEAST | {"protocol": "api", "command": "host:80/v1"}), "the host's URL"),
        (json.dumps(LEAST | {"command": "https://host"}), "Choose the protocol `api`"),
        (json.dumps(LEAST | {"key_env": "MY_KEY"}), "own variables in `env`"),
        (json.dumps(LEAST | {"edit": {"hide": ["../a"]}}), "edit.hide"),
        (json.dumps(LEAST), "another profile"),
    ],
)
def test_a_broken_profile_names_its_file_and_the_cause(tmp_path, content, cause):
    (tmp_path / "a.json").write_text(json.dumps(LEAST))
    (tmp_path / "broken.json").write_text(content)

    with pytest.raises(FactoryError, match=f"broken.json.*{cause}"):
        load_profiles(tmp_path)


@pytest.mark.parametrize(
    ("command", "found"), [("sh", True), ("./agent", True), ("agent", False), ("./notes", False)]
)
def test_a_program_is_on_the_path_or_under_the_root(tmp_path, command, found):
    (tmp_path / "agent").touch(0o755)
    (tmp_path / "notes").touch(0o644)

    assert is_installed(Profile(**LEAST | {"command": command}), tmp_path) == found
