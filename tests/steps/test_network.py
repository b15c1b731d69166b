"""The rules of `sandbox_network` that need no srt."""

import pytest
from pydantic import ValidationError

from bandit_py.core.config.hosts import hosts_in, is_listed, loopback_ports
from bandit_py.core.config.profile import Profile
from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError
from bandit_py.harness.profiles import load_profiles
from bandit_py.steps.turn.network import provider_hosts, require_confinable
from bandit_py.system.git.repository import Git
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.sandbox.registries import registry_hosts
from tests.harness.api_kit import ENV, hosting, outcomes

LIMITED = Settings(sandbox_network=[])


@pytest.fixture
def profiles(tmp_path):
    return load_profiles(tmp_path)


@pytest.mark.parametrize(
    "entry",
    ["https://a.test", "a.test/x", "*", "*.test", "a.*.test", "a.test:70000", "localhost", ""],
)
def test_an_entry_that_is_no_host_is_refused_with_an_example(entry):
    with pytest.raises(ValidationError, match="as in"):
        Settings(sandbox_network=[entry])


def test_an_entry_covers_its_name_its_port_or_its_subdomains():
    entries = Settings(sandbox_network=["A.test", "*.b.test", "c.test:8", "localhost:9"])
    listed = entries.sandbox_network
    hosts = ["a.test:1", "x.a.test:1", "x.y.b.test:1", "b.test:1", "xb.test:1"]
    hosts += ["c.test:8", "c.test:88"]

    assert [h for h in hosts if is_listed(h, listed)] == ["a.test:1", "x.y.b.test:1", "c.test:8"]
    assert loopback_ports(listed) == [9]


def test_an_address_gives_its_host_and_never_its_password():
    texts = ["https://me:secret@A.test/v1,http://[::1]:8 http://b.test:port", "direct"]

    assert list(hosts_in(texts)) == ["a.test:443", "[::1]:8"]


def test_an_agent_gets_its_own_provider_only(profiles):
    env = {"ANTHROPIC_BASE_URL": "https://gateway.test", "APP_BASE_URL": "https://shop.test"}
    own = Profile(name="own", protocol="headless", command="own", env={"HOST": "${APP_BASE_URL}"})

    hosts = provider_hosts(profiles["claude-acp"], "opus", env)

    assert {"api.anthropic.com", "gateway.test:443"} <= set(hosts)
    assert not {"api.openai.com", "shop.test:443", "127.0.0.1:11434"} & set(hosts)
    assert "127.0.0.1:11434" in provider_hosts(profiles["pi"], "ollama/small", {})
    assert "shop.test:443" in provider_hosts(own, None, env)
    assert provider_hosts(profiles["api"], "anthropic/opus", env) == []


def test_registries_follow_the_tracked_files_and_the_users_mirror(bare):
    bare.git("init", "--quiet")
    bare.commit({"web/package.json": "{}", "requirements-dev.txt": ""})
    bare.write({"go.mod": ""})
    env = bare.env | {"npm_config_registry": "https://mirror.test/npm"}

    hosts = registry_hosts(Git(bare.root, env))

    assert {"pypi.org", "registry.npmjs.org", "mirror.test:443"} <= set(hosts)
    assert "proxy.golang.org" not in hosts


@pytest.mark.parametrize("protocol", ["uhp", "acp"])
def test_a_hosted_agent_is_refused(profiles, protocol):
    hosted = Profile(name="far", protocol=protocol, command="https://far.test")
    require_confinable(hosted, Settings())
    require_confinable(Profile(name="near", protocol="api", command="https://far.test"), LIMITED)

    with pytest.raises(FactoryError, match="cannot be enforced on the agent far"):
        require_confinable(hosted, LIMITED)


@pytest.mark.parametrize("mode", ["off", "auto"])
def test_a_list_that_cannot_be_enforced_refuses_to_start(project, mode):
    project.configure(sandbox=mode, sandbox_network=[])
    project.task()
    broken = project.folder / "broken/srt"
    broken.parent.mkdir()
    broken.touch(0o755)
    project.env["PATH"] = f"{broken.parent}:{project.env['PATH']}"

    done = project.drain()

    assert done.returncode != 0
    assert "`sandbox_network` cannot be enforced" in done.stderr
    assert not project.events("step.started")


def test_macos_without_srt_has_no_sandbox(tmp_path):
    git = Git(tmp_path, {"PATH": str(tmp_path)})

    assert choose_sandbox(git, Settings(), platform="darwin").why_not == "srt is not installed"
    with pytest.raises(FactoryError, match="npm install"):
        choose_sandbox(git, LIMITED, platform="darwin")


def test_a_branch_cannot_have_a_list_of_its_own():
    assert Settings().with_factory_wide_keys_of(LIMITED).sandbox_network == ()


@pytest.mark.parametrize("name", ["codex", "codex-herdr", "codex-acp"])
def test_codex_can_do_without_its_own_sandbox(profiles, name):
    profile = profiles[name].without_own_sandbox()

    for mode in (profile.edit, profile.read_only):
        assert "full-access" in f"{mode.args} {mode.session_mode}"


def test_the_web_tools_reach_listed_hosts_only(tmp_path):
    with hosting() as other, hosting((302, {"location": other.url}, "")) as listed:
        steps = ("web_fetch", {"url": listed.url}), ("web_search", {"query": "a"})
        env = ENV | {"BRAVE_API_KEY": "k", "BRAVE_BASE_URL": other.url}
        said = outcomes(tmp_path, *steps, web="any", env=env, admit_host=listed.url.endswith)

    assert (len(listed.seen), other.seen) == (1, [])
    assert all(f"refused 127.0.0.1:{other.server_port}." in text for text in said)
