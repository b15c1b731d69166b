"""Reads the secret values in the user's `copy` files, such as `.env`."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from bandit_py.core.secrets import Secrets
from bandit_py.system.git.commits import printable_path
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.preparation import files_to_copy

MAX_FILES = 100
MAX_FILE_BYTES = 64_000


def copied_secrets(git: Git, globs: Sequence[str]) -> dict[str, str]:
    """Return each secret value in the `copy` files, with the name of the file that holds it."""
    if not globs:
        return {}
    found: dict[str, str] = {}
    # The least deep come first, so that a copied folder does not crowd out `.env`.
    names = sorted(files_to_copy(git, globs), key=lambda name: name.count("/"))
    for name in names[:MAX_FILES]:
        with (git.root / name).open("rb") as file:
            text = file.read(MAX_FILE_BYTES).decode("utf-8-sig", errors="replace")
        for variable in _variables(name, text):
            found |= dict.fromkeys(Secrets(variable).known, printable_path(name))
    return found


def _variables(path: str, text: str) -> Iterator[dict[str, str]]:
    """Yield each name and value that the file sets, and the password of each address in it.

    A file of one word, such as `master.key`, is a value that is named after the file.
    """
    from dotenv.parser import parse_stream  # `dotenv_values` warns of each line in another format.

    if len(text.split()) == 1:
        yield {path.replace(".", "_").replace("/", "_"): text.strip()}
    for binding in parse_stream(io.StringIO(text, newline=None)):
        if binding.key and binding.value:
            yield {binding.key: binding.value}
            with suppress(ValueError):
                yield {"PASSWORD": urlsplit(binding.value).password or ""}
