"""`factory init`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.cli.output import is_interactive, say, warn
from bandit_py.core.text import without_colour

if TYPE_CHECKING:
    from bandit_py.actions.everyday.init_tryouts import CheckTryout
    from bandit_py.actions.everyday.presets import AppliedPreset

SHOWN_LINES = 10
OPTIONAL_CHECKS = ("lint", "typecheck", "build")
NO_CHECKS = (
    "NO CHECKS FOUND. Nothing guards this project: a card is tested only by its own --check.\n"
    'Add one to .bandit/config.json: "checks": [{"name": "test", "command": "..."}]'
)


def init(
    preset: Annotated[
        str | None,
        typer.Argument(
            metavar="PRESET",
            help="base, brownfield, python-api, api-node, react-vite, nextjs, solidity or anchor.",
        ),
    ] = None,
    share: Annotated[
        bool, typer.Option("--share", help="Make config, profiles, plan and prompts committable.")
    ] = False,
    trying: Annotated[
        bool, typer.Option("--try", help="Try the checks now. Exits 1 if no card could land.")
    ] = False,
) -> None:
    """Set up .bandit/ in this repository. Safe to repeat."""
    factory = set_up_project(share, preset, trying)
    if share:
        say("Share it with: git add .bandit. Your own settings go in .bandit/config.local.json.")
    has_scaffold = any(card.spec.scaffolds for card in factory.store.state.open_cards())
    first = "" if has_scaffold else 'factory task "TITLE" --accept "CRITERION", then '
    say(f"Next: {first}factory start")


def set_up_project(share: bool = False, name: str | None = None, trying: bool = False) -> Factory:
    """Create .bandit/, apply the preset called `name`, find the checks, and print each result.

    With `trying`, also run the checks, and exit with 1 if no card could land.
    """
    from bandit_py.actions.everyday.init import initialise

    if name is not None:
        from bandit_py.actions.everyday import init_repository, presets

        preset = presets.load_preset(name)
        if init_repository.make_repository(Path.cwd()):
            say("Made a git repository here, since the folder has no code yet.")
    factory, is_new = initialise(Path.cwd(), warn, share, recommended=True)
    say(f"{'Set up' if is_new else 'Already set up:'} {factory.project.home}", bold=True)
    if is_new and (upstream := factory.store.state.settings.upstream):
        say(f"This is a fork, so pull requests and issues are those of the remote '{upstream}'.")
    if name is not None:
        say(f"Preset {name.lower()}: {preset.summary}")
        _say_applied_preset(presets.apply_preset(factory, preset))
    has_new_checks = _set_up_checks(factory, is_new)
    if trying or (has_new_checks and is_interactive()):
        if not _try_checks(factory) and trying:
            raise typer.Exit(1)
    elif has_new_checks:
        say("The checks were not tried, and a red one can hold up every card: factory init --try")
    return factory


def _say_applied_preset(applied: "AppliedPreset") -> None:
    """Print the checks, settings and first card that a preset added."""
    for check in applied.settings.get("checks", ()):
        say(f"Check {check['name']}: {check['command']}")
    for key, value in applied.settings.items():
        if key != "checks":
            say(f"Set {key}: {', '.join(value) if isinstance(value, list) else value}")
    if applied.left_out:
        say(f"The project's own settings override the preset's: {', '.join(applied.left_out)}")
    if card := applied.scaffold:
        say(f"Added card {card.id}: {card.spec.title}", bold=True)


def _set_up_checks(factory: Factory, is_new: bool) -> bool:
    """Detect and save the project's checks, print them, and tell whether any were added."""
    from bandit_py.actions.everyday import init_checks
    from bandit_py.actions.everyday.init import configure, written_config

    if not (found := init_checks.write_checks(factory)):
        return False
    for check in found.checks:
        say(f"Check {check.name}: {check.command}")
        for other in found.by_name[check.name][1:]:
            say(f"  or: {other.check.command}")
    if setup := written_config(factory).get("setup"):
        say(f"Setup: {setup}")
    for left_out in found.missing:
        warn(left_out)
    if not found.checks:
        warn(NO_CHECKS)
    if (is_new or found.checks) and init_checks.has_env_to_copy(factory):
        if not is_interactive():
            say('Workspaces get no .env. If checks need it, add "copy": [".env"] to config.json.')
        elif typer.confirm("Copy .env into workspaces, where agents can read it?"):
            configure(factory, copy=[init_checks.ENV_FILE])
    return bool(found.checks)


def _try_checks(factory: Factory) -> bool:
    """Run the checks in a fresh workspace, print each result, and tell whether a card could land.

    A failing lint, type or build check is saved as not required.
    """
    from bandit_py.actions.everyday.init import written_config
    from bandit_py.actions.everyday.init_checks import make_optional
    from bandit_py.actions.everyday.init_tryouts import try_checks

    say("Trying the checks in a fresh workspace. Ctrl+C skips this; they are saved.")
    before = written_config(factory)
    with factory.session() as state:
        first_choice = state.settings.checks
    try:
        tryouts = try_checks(factory, _say_tryout)
    except KeyboardInterrupt:
        return True
    if (after := written_config(factory)) != before:
        say("Saved in place of the first choice:", bold=True)
        for tryout in tryouts:
            say(f"Check {tryout.name}: {tryout.candidate.check.command}")
        say(f"Setup: {after.get('setup') or 'none'}")
        kept = {tryout.name for tryout in tryouts}
        if dropped := [each.name for each in first_choice if each.name not in kept]:
            warn(f"Left out: {', '.join(dropped)}. To have them run, add them to config.json.")
    can_land = True
    for tryout in tryouts:
        if tryout.blocks and not tryout.name.endswith(OPTIONAL_CHECKS):
            can_land = False
            warn(f"No card can land while '{tryout.name}' is red.")
            say("Fix the project, or that command in .bandit/config.json.")
        elif tryout.blocks:
            make_optional(factory, tryout.name)
            warn(f"""'{tryout.name}' would hold up every card, so it has "required": false.""")
        elif not tryout.green and tryout.failed:
            warn(f"'{tryout.name}' is red already, and a test that fails now guards nothing.")
    return can_land


def _say_tryout(tryout: "CheckTryout") -> None:
    """Print the result of one command, and the end of its output if it is red."""
    say(f"  {tryout.name}: {tryout.summary}", "green" if tryout.green else "red")
    say(f"    $ {tryout.candidate.check.command}")
    if not tryout.green:
        for line in without_colour(tryout.output).strip().split("\n")[-SHOWN_LINES:]:
            say(f"    {line}")
