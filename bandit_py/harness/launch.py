"""Turns a profile and a request into the command that starts the agent."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bandit_py.core.config.model_names import id_of, ollama_context_of, ollama_url, provider_of
from bandit_py.core.config.profile import Mode, Profile
from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.core.usage import Usage
from bandit_py.harness.profiles import find_program
from bandit_py.harness.protocol import TurnRequest, TurnResult
from bandit_py.shipped import HARNESS_PROFILES
from bandit_py.system.process.runner import Command

MAX_ARGUMENT_BYTES = 128 * 1024 - 1  # Linux's limit, held everywhere to keep profiles portable.
MAX_TIMER_MS = 2**31 - 1  # A JavaScript timer that is set for longer fires at once.
PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
VARIABLE_OR_PLACEHOLDER = re.compile(r"\$\{(?P<variable>\w+)\}|\{(?P<placeholder>\w+)\}")

# What an agent sets for its own tools. Listed by name, since settings and logins share prefixes.
PARENT_MARKER = re.compile(
    r"AGENT|AI_AGENT|CLAUDECODE|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE)"
    r"|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|(CHILD|SESSION|MESSAGING|PERSONS|STARTER)_\w+)"
    r"|CODEX_(CI|VERSION|(THREAD|SESSION|TOOL_CALL)_ID|SANDBOX\w*|MANAGED_\w+|PERMISSION_PROFILE)"
    r"|OPENCODE|OPENCODE_(PID|RUN_ID|PROCESS_ROLE|CLIENT)"
    r"|PI_(CODING_AGENT|SESSION_ID|SESSION_FILE|PROVIDER|MODEL|REASONING_LEVEL)"
)


def build_command(profile: Profile, root: Path, request: TurnRequest) -> Command:
    """Return the command that starts the profile's agent on the request's prompt.

    Also writes the prompt to a file in the turn's scratch folder. Raises FaultError if the program
    is missing.
    """
    model = request.model or profile.model or ""
    mode = profile.mode(request.may_edit)
    provider_mode = profile.providers.get(provider_of(model) or "", Mode())
    args = [*profile.args, *mode.args, *provider_mode.args]
    if model:
        args += profile.model_args
    text = request.prompt if profile.stream == "text" else as_plain_text(request.prompt)
    prompt = text.encode(errors="replace")
    prompt_file = request.scratch / "prompt.md"
    prompt_file.write_bytes(prompt)
    values = {
        "prompt_file": str(prompt_file),
        "workspace": str(request.workspace),
        "scratch": str(request.scratch),
        "model": model,
        "model_id": id_of(model),
        "ollama": ollama_url(request.env),
        "ollama_context": ollama_context_of(request.env),
        "shipped": str(HARNESS_PROFILES),
        "turn_ms": _milliseconds(request.turn_seconds),
        # A command that hangs leaves the agent half of the turn.
        "command_ms": _milliseconds(request.turn_seconds / 2),
    }
    changes = env_changes(profile, request.env) | mode.env | provider_mode.env
    env = _environment(changes, request.env, values)
    program = find_program(profile, root, env.get("PATH"))
    if not program:
        raise FaultError(
            "launch",
            f"'{profile.command}' is not an executable program. "
            f"Install it, or fix `command` in the profile '{profile.name}'.",
        )
    values["prompt"] = prompt.decode()
    on_stdin = not {"prompt", "prompt_file"} & set(PLACEHOLDER.findall(" ".join(args)))
    argv = [str(program), *(_argument(arg, values) for arg in args)]
    for folder in request.folders:
        argv += (_argument(arg, {"folder": str(folder)}) for arg in mode.folder_args)
    return Command(argv, request.workspace, env, stdin=prompt_file if on_stdin else None)


@contextmanager
def hide_files(profile: Profile, request: TurnRequest) -> Iterator[None]:
    """Rename the workspace files that the profile lists under `hide`, and restore them on exit.

    Some agents run a project's plugins whatever their flags say. Nothing is deleted.
    """
    with ExitStack() as stack:
        for name in profile.mode(request.may_edit).hide:
            path = request.workspace / name
            if path.exists():
                hidden = path.rename(path.with_name(f"{name}.{request.cancel_token.id}"))
                stack.callback(hidden.rename, path)
        yield


def launch_failure(profile: Profile, error: Exception) -> TurnResult:
    """Return the result of a turn whose agent could not start because of `error`."""
    if isinstance(error, FaultError):
        fault = error.fault
    else:
        fault = Fault(kind="launch", message=f"'{profile.command}' cannot start: {error}")
    return TurnResult("", Usage(), fault)


def env_changes(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that the profile sets: its `env`, and the defaults that `env` lacks."""
    unset = {name: value for name, value in profile.default_env.items() if name not in env}
    return unset | profile.env


def as_plain_text(prompt: str) -> str:
    """Return the prompt, with a heading in front if it starts with a slash.

    Coding agents take a leading slash for one of their own commands.
    """
    return f"Task:\n{prompt}" if prompt.lstrip().startswith("/") else prompt


def _milliseconds(seconds: float) -> str:
    """Return a time limit in whole milliseconds, within what an agent's timer can hold."""
    return str(round(min(seconds * 1000, MAX_TIMER_MS)))


def _argument(template: str, values: Mapping[str, str]) -> str:
    """Fill in the placeholders of one argument.

    Raises FaultError if no argument can hold the result.
    """
    argument = PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)
    size = len(argument.encode(errors="replace"))
    if size > MAX_ARGUMENT_BYTES:
        problem = f"is {size:,} bytes, and one argument holds {MAX_ARGUMENT_BYTES:,}"
    elif "\0" in argument:
        problem = "holds a NUL character, which no argument can"
    else:
        return argument
    advice = "Use {prompt_file} in the profile's `args`, or read the prompt from stdin."
    raise FaultError("launch", f"The prompt {problem}. {advice}")


def _environment(
    changes: Mapping[str, str], given: Mapping[str, str], values: Mapping[str, str]
) -> dict[str, str]:
    """Return the agent's environment: `given` without a parent agent's markers, plus `changes`."""
    kept = {name: value for name, value in given.items() if not PARENT_MARKER.fullmatch(name)}
    return kept | {name: expand_variables(value, given, values) for name, value in changes.items()}


def expand_variables(
    text: str, env: Mapping[str, str], values: Mapping[str, str] | None = None
) -> str:
    """Fill in `${NAME}` from `env`, and `{name}` from `values`."""

    def fill(found: re.Match[str]) -> str:
        """Return the value for one matched variable or placeholder."""
        name = found["variable"]
        if not name:
            return (values or {}).get(found["placeholder"], found[0])
        if name not in env:
            raise FaultError("launch", f"The profile needs ${name}, which is not set. Export it.")
        return env[name]

    return VARIABLE_OR_PLACEHOLDER.sub(fill, text)
