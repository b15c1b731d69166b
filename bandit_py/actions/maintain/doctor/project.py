"""The doctor's checks of the repository, and of what the factory keeps in it."""

import itertools
import json
from contextlib import suppress

from bandit_py.actions.everyday.init import RECOMMENDED, fork_settings, written_config
from bandit_py.actions.everyday.pool_offer import offered_pool
from bandit_py.actions.factory import Factory
from bandit_py.actions.maintain.doctor.findings import Result
from bandit_py.core.config.settings import Seat
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import count, list_some
from bandit_py.harness.profiles import load_profiles
from bandit_py.store import backup_links, config_files, lock_holders
from bandit_py.store.files import read_file
from bandit_py.store.locks import daemon_runs, lock_file
from bandit_py.store.log import Log


def check_git(factory: Factory) -> Result:
    """Check that git is new enough, and that the repository has a commit and is on a branch."""
    factory.git.require_version()
    if not factory.git.resolve("HEAD"):
        return "fail", "The repository has no commit.", 'git commit --allow-empty -m "Start"'
    branch = factory.git.current_branch()
    if not branch:
        return "warn", "HEAD is detached, so new cards need --onto.", "git switch BRANCH"
    return "ok", f"{factory.git.run('version')}, on the branch {branch}", None


def check_config(factory: Factory) -> Result:
    """Check that the config files and the agents' profiles can be read."""
    names = (config_files.CONFIG, config_files.LOCAL_CONFIG)
    config_files.read_settings(*(read_file(factory.project.home / name) for name in names))
    profiles = load_profiles(factory.project.harnesses)
    return "ok", f"config.json and {count(len(profiles), 'profile')} can be read", None


def check_defaults(factory: Factory) -> Result:
    """Suggest the settings that `init` gives a new project, unless the user has chosen others."""
    written: set[str] = set()
    for name in (config_files.CONFIG, config_files.LOCAL_CONFIG):
        with suppress(FactoryError):  # A broken config has a finding of its own.
            written.update(written_config(factory, name))
    recommended = RECOMMENDED | fork_settings(factory.git, factory.store.state.settings.remote)
    absent = {key: value for key, value in recommended.items() if key not in written}
    with suppress(FactoryError):  # So has a broken profile.
        if "pool" not in written and (pool := offered_pool(factory, Seat())):
            absent["pool"] = pool
    if not absent:
        return "ok", "config.json sets all that a new project gets", None
    fix = f"If you want that too, add to config.json: {json.dumps(absent)[1:-1]}"
    return "warn", f"A new project also sets {list_some(list(absent))}.", fix


def check_log(factory: Factory) -> Result:
    """Check that the whole event log can be read, and make the backup links of its files."""
    with factory.store.locked() as state:
        last_seq = state.seq
    # Outside the lock, since the log may be long. Later lines may be half written.
    size = sum(1 for _ in itertools.islice(Log(factory.project.events).read_tail(), last_seq))
    try:
        for path in factory.store.log.files():
            backup_links.make_backup_link(factory.project, path)
    except OSError as error:
        problem = (
            "The log is whole, but no hard link to it can be made in "
            f"{factory.project.private_dir} "
            f"({error.strerror}). So `git clean -x` would delete the board for good."
        )
        fix = "Keep .bandit and .git on one disk that has hard links, or back .bandit up."
        return "warn", problem, fix
    return "ok", f"{count(size, 'event')}, whole and in order", None


def check_board(factory: Factory) -> Result:
    """Check that every card in the log has its folder in the right column of the board."""
    board = factory.store.board
    with suppress(FactoryError), factory.session():  # A broken config has a finding of its own.
        pass
    with factory.store.locked() as state:
        cards = state.all_cards()
        missing = [str(card.id) for card in cards if not (board.folder(card) / "card.md").is_file()]
    if missing:
        return "fail", f"No folder where the log has card {list_some(missing)}.", "factory replay"
    return "ok", f"{count(state.card_count, 'card')}, each where the log has it", None


def check_roles(factory: Factory) -> Result:
    """Check that every role which the config names exists, and that no prompt is empty."""
    state = factory.store.state
    named = {*state.settings.roles, *state.settings.visible} - {"all", "none"}
    if unknown := sorted(named - set(state.crew)):
        return "fail", f"config.json names no such role: {list_some(unknown)}.", "See: factory serf"
    prompts = {role: state.files.get(f"serfs/{role}/prompt.md") for role in state.crew}
    empty = [role for role, blob in prompts.items() if not factory.store.blobs.text(blob).strip()]
    if empty:
        return (
            "warn",
            f"Empty prompt: {list_some(empty)}.",
            f"Write .bandit/serfs/{empty[0]}/prompt.md",
        )
    return "ok", f"{count(len(prompts), 'role')}, each with a prompt", None


def check_daemon(factory: Factory) -> Result:
    """Report whether the daemon runs, is suspended, or died in the middle of a step."""
    with factory.store.locked() as state:
        is_running = daemon_runs(factory.project)
        interrupted = [str(card.id) for card in state.open_cards() if card.step]
    if state.daemon and is_running:
        pid = state.daemon.pid
        holders = lock_holders.holders_of(lock_file(factory.project, "daemon"))
        if any(map(lock_holders.is_suspended, holders)):
            return "warn", f"It is suspended (pid {pid}), so no card moves.", f"kill -CONT {pid}"
        return "ok", f"running (pid {pid})", None
    if interrupted:
        return "warn", f"It died during a step of card {list_some(interrupted)}.", "factory start"
    return "ok", "not running; its lock is free", None
