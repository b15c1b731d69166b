"""Refuses a change that adds a secret or a large file."""

from bandit_py.core.text import list_some
from bandit_py.gate.leaks.changes import MAX_FILE_BYTES, Leaks, find_leaks
from bandit_py.gate.leaks.copied_files import copied_secrets
from bandit_py.gate.stages.gate_run import MAX_NAMED_FILES, GateRun, RedGateError
from bandit_py.system.git.commits import printable_path

MEGABYTE = 1_000_000


def refuse_leaks(gate: GateRun) -> None:
    """Raise `RedGateError` if the change adds a secret or a large file. Approval waives neither.

    It comes before the checks, whose output could repeat the secret.
    """
    request = gate.request
    git = gate.runner.pool.git
    copied = copied_secrets(git, gate.runner.settings.copy_files)
    request.secrets.hide(copied)
    own = {value: f"${name}" for value, name in request.secrets.known.items()}
    allow = (*request.allow, *request.unguard)
    leaks = find_leaks(git, request.base, request.commit, copied | own, allow)
    leaks.hide_in(request.secrets)
    if leaks.unscanned:
        names = list_some([printable_path(path) for path in leaks.unscanned])
        gate.notes.append(f"Too large to scan for secrets: {names}.")
    if leaks.secrets or leaks.large:
        gate.notes.append(
            "Take these out of the change, or have git ignore them. "
            "Only a person can let a file through, by naming it in `allow`."
        )
        raise RedGateError(request.secrets.redact(_describe(leaks)))


def _describe(leaks: Leaks) -> str:
    """Return the cause of the red gate, with each secret's place and kind but not its value."""
    places: dict[str, str] = {}
    for path, secrets in leaks.secrets.items():
        for secret in secrets:
            places.setdefault(f"{printable_path(path)}:{secret.line}", secret.kind)
    problems = []
    if places:
        named = [f"{place} ({kind})" for place, kind in places.items()]
        problems.append(f"a secret in {list_some(named, MAX_NAMED_FILES)}")
    if leaks.large:
        named = [
            f"{printable_path(path)} ({size / MEGABYTE:.1f} MB)"
            for path, size in leaks.large.items()
        ]
        limit = MAX_FILE_BYTES // MEGABYTE
        problems.append(f"a file over {limit} MB: {list_some(named, MAX_NAMED_FILES)}")
    return f"the change adds {', and '.join(problems)}"
