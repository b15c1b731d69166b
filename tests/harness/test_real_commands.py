"""The real agents run a project's commands: slow ones, its own programs, and package managers."""

import json

import pytest

from tests.daemon.test_real_agents import RULES
from tests.harness.multiplexers import need_tmux
from tests.harness.real_kit import plant
from tests.kit.agents import HOME_FILES, run_with_agents
from tests.system.bubblewrap import need_sandbox

each_transport = pytest.mark.parametrize("transport", ["headless", "acp", "herdr"])
# One second stands for the two minutes that these agents allow a command by default.
SHORT_TIMEOUTS = {
    "BASH_DEFAULT_TIMEOUT_MS": "1000",
    "BASH_MAX_TIMEOUT_MS": "1000",
    "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": "1000",
}
WAYS_TO_DEFER = ('"run_in_background":', '"name": "ScheduleWakeup"', '"name": "Workflow"')


def land(project, agent, transport, command, env=None):
    """Have the agent run `command`, which must write hello.txt, and expect one round to do."""
    if transport == "herdr":
        need_tmux()
    project.task("Say hello", "--accept", "It greets", "--check", "grep -q hello hello.txt")
    ran = run_with_agents(
        ["factory", "start", "--drain", "--agent", agent, "--transport", transport],
        cwd=project.root,
        scratch=project.folder / "scratch",
        rules=[RULES[0], RULES[1] | {"steps": [{"shell": command}]}],
        env=env,
        also=["acp"] if transport == "acp" else [],
    )
    card = project.card()
    said = ran.process.stdout + ran.process.stderr + json.dumps(ran.requests[-1:])[-2000:]
    assert (card["column"], card["rounds"]) == ("done", 1), said
    return ran


@pytest.mark.parametrize(
    ("agent", "transport"),
    [("claude", "headless"), ("claude", "acp"), ("claude", "herdr"), ("opencode", "headless")],
)
def test_a_card_whose_tests_outlast_the_tool_timeout_lands_in_one_round(agent, transport, bare):
    bare.create(consult="never", rounds=1)
    bare.commit({"suite.sh": "sleep 6\n"})

    ran = land(bare, agent, transport, "sh suite.sh && echo hello > hello.txt", SHORT_TIMEOUTS)

    # Each of these would let the agent end its turn before the work is done.
    offered = json.dumps([request["body"].get("tools") for request in ran.requests])
    assert not [way for way in WAYS_TO_DEFER if way in offered]


@each_transport
@pytest.mark.parametrize("sandbox", ["off", "on"])
def test_codex_finds_the_workspaces_programs_and_writes_caches(transport, sandbox, bare):
    if sandbox == "on":
        need_sandbox()
    home = bare.folder / "scratch/home"
    plant(home, {".profile": "PATH=/usr/bin:/bin\n", "shared/.keep": ""})
    setup = "mkdir -p .venv/bin && touch .venv/pyvenv.cfg && ln -sf /bin/echo .venv/bin/greet"
    bare.create(
        consult="never", rounds=1, sandbox=sandbox, sandbox_writable=["~/shared"], setup=setup
    )
    bare.commit({".gitignore": ".venv\n"})
    # Codex opens /tmp to every command, and this test's folders lie there.
    closed = "[sandbox_workspace_write]\nexclude_slash_tmp = true\n"
    plant(home, {".codex/config.toml": HOME_FILES[".codex/config.toml"] + closed})
    command = 'mkdir -p "${UV_CACHE_DIR:?}/new" ~/shared/new && greet hello > hello.txt'

    land(bare, "codex", transport, command)

    assert list(home.glob(".cache/factory/packages/*/*/uv_cache_dir/new"))
    assert (home / "shared/new").is_dir()
