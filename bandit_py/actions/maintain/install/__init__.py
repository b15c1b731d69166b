"""`factory install`: sets up an editor to use the factory."""

from bandit_py.actions.maintain.install.installer import InstalledFile as InstalledFile  # MOVED
from bandit_py.actions.maintain.install.installer import InstallOptions as InstallOptions  # MOVED
from bandit_py.actions.maintain.install.installer import install as install  # MOVED
