"""Finds the package registries that a project needs."""

from pathlib import PurePosixPath

from bandit_py.core.config.hosts import hosts_in
from bandit_py.system.git.repository import Git

# The files that mark a kind of project, and the hosts that its packages come from.
PUBLIC_REGISTRIES = {
    ("pyproject.toml", "setup.py", "Pipfile", "requirements*.txt"): (
        "pypi.org",
        "files.pythonhosted.org",
    ),
    ("package.json",): ("registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"),
    ("go.mod",): ("proxy.golang.org", "sum.golang.org"),
    ("Cargo.toml",): ("index.crates.io", "static.crates.io"),
    ("Gemfile",): ("rubygems.org", "index.rubygems.org"),
    ("composer.json",): ("repo.packagist.org", "codeload.github.com"),
    ("pom.xml", "build.gradle", "build.gradle.kts"): (
        "repo.maven.apache.org",
        "repo1.maven.org",
        "plugins.gradle.org",
        "plugins-artifacts.gradle.org",
        "services.gradle.org",
    ),
    ("*.csproj", "*.fsproj"): ("api.nuget.org",),
    ("mix.exs",): ("repo.hex.pm", "builds.hex.pm"),
}
_MIRROR_VARIABLES = {
    "PIP_INDEX_URL",
    "PIP_EXTRA_INDEX_URL",
    "UV_INDEX",
    "UV_INDEX_URL",
    "UV_DEFAULT_INDEX",
    "UV_EXTRA_INDEX_URL",
    "NPM_CONFIG_REGISTRY",
    "YARN_NPM_REGISTRY_SERVER",
    "GOPROXY",
}


def registry_hosts(git: Git) -> list[str]:
    """Return the registries for the project's tracked files, and the user's mirrors.

    The user's checkout decides, so that no agent widens its own list by writing a file.
    """
    patterns = [f":(glob)**/{name}" for names in PUBLIC_REGISTRIES for name in names]
    files = [PurePosixPath(path) for path in git.fields("ls-files", "-z", "--", *patterns)]
    public = [
        host
        for names, hosts in PUBLIC_REGISTRIES.items()
        if any(file.match(name) for file in files for name in names)
        for host in hosts
    ]
    mirrors = (value for name, value in git.env.items() if name.upper() in _MIRROR_VARIABLES)
    return [*public, *hosts_in(mirrors)]
