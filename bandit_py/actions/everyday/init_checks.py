"""Gives a new factory the checks of its stack."""

from bandit_py.actions.everyday.init import configure, written_config
from bandit_py.actions.factory import Factory
from bandit_py.gate.detect import DetectedSetup, detect
from bandit_py.store.config_files import CONFIG, LOCAL_CONFIG

ENV_FILE = ".env"


def write_checks(factory: Factory) -> DetectedSetup | None:
    """Detect the project's checks and setup, and add those keys that config.json lacks.

    Return what was detected, or None if the file has `checks` already.
    """
    written = written_config(factory)
    if "checks" in written:
        return None
    found = detect(factory.git)
    checks = [check.model_dump(mode="json", exclude_defaults=True) for check in found.checks]
    values = {"checks": checks, "setup": found.setup, "keep": found.keep}
    if new := {key: value for key, value in values.items() if value and key not in written}:
        configure(factory, **new)
    return found


def has_env_to_copy(factory: Factory) -> bool:
    """Tell whether the project has an untracked .env file, and `copy` is not configured yet."""
    if "copy" in written_config(factory) or not (factory.git.root / ENV_FILE).is_file():
        return False
    return not factory.git.run("ls-files", "--", ENV_FILE)


def make_optional(factory: Factory, name: str) -> None:
    """Set `required` to false for the check `name`, in the config file whose checks apply."""
    file = LOCAL_CONFIG if "checks" in written_config(factory, LOCAL_CONFIG) else CONFIG
    checks = written_config(factory, file)["checks"]
    checks = [c | {"required": False} if c["name"].strip() == name else c for c in checks]
    configure(factory, file, checks=checks)
