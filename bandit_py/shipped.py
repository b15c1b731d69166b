"""Where the data that ships with the package is."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries the data inside the package; a checkout has it at the top.
_DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

ROLES = _DATA / "roles"
COMMANDS = _DATA / "plugin" / "commands"
PRESETS = _DATA / "presets"
HARNESS_PROFILES = _DATA / "harness_profiles"
CONFIG_SCHEMA = _DATA / "config.schema.json"
