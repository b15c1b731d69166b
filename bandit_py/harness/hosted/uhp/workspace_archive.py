"""Sends a workspace out as one archive, and takes the change back as one patch.

UHP knows files, but no trees, modes or deletions, so the agent runs two scripts of ours.
"""

import os
import shlex
from pathlib import Path

from bandit_py.core.events.faults import FaultError
from bandit_py.harness.tracked_files import tracked_files
from bandit_py.system.git.repository import Git, GitError
from bandit_py.system.workspace.checkout import NEVER_COMMITTED, Checkout

ARCHIVE = "factory-tree.tgz"
PATCH = "factory-change.patch"
HAND_BACK = "hand-back.sh"
HEADING = "The change to the project"  # Hosts hide empty files.
# Both sides see the bytes that are on the disk, whatever the project's .gitattributes say.
VERBATIM = "* -text -filter -ident -working-tree-encoding -export-ignore -export-subst"

_PRELUDE = """set -e
cd "$(dirname "$0")"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
"""
SCRIPTS = {
    "unpack.sh": f"""{_PRELUDE}mkdir -p project
cd project
git init -q
mkdir -p .git/info
echo '{VERBATIM}' >.git/info/attributes
printf '%s\\n' {shlex.join(NEVER_COMMITTED)} >.git/info/exclude
git config user.name factory
git config user.email factory@localhost
git add --all --force
git commit -q --allow-empty -m 'The project as it was sent'
git tag factory-base
""",
    HAND_BACK: f"""{_PRELUDE}cd project
find . -mindepth 2 -name .git -prune -exec rm -rf {{}} +
git add --all
echo '{HEADING}' >../patch.part
git diff-index --cached --binary factory-base -- >>../patch.part
mv ../patch.part ../{PATCH}
""",
}
UNPACK_INSTRUCTIONS = f"""The project is attached as {ARCHIVE}. Before anything else, run this once:

    tar xzf {ARCHIVE} && sh unpack.sh

The folder `project` is then the project's root, and the paths in the task below start there."""
HAND_BACK_INSTRUCTIONS = f"""Your changes reach the project only if this is the last command \
that you run, from the folder that holds {ARCHIVE}:

    sh {HAND_BACK}"""


class WorkspaceArchive:
    """Packs a workspace for a host, and applies the patch that comes back.

    It works through a git repository of its own, so nobody's settings or hooks take part.
    """

    def __init__(self, workspace: Path, scratch: Path) -> None:
        self._workspace = workspace
        self._folder = scratch / "parcel"
        settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        self._git = Git(workspace, settings | {"GIT_DIR": str(self._folder.absolute())})

    def pack(self) -> bytes:
        """Return a .tgz of the workspace's tracked files, and the scripts that the agent runs."""
        git = self._git
        folder = self._folder.absolute()
        git.run("init", "--quiet", "--bare", "--template=")
        (folder / "info").mkdir(exist_ok=True)
        (folder / "info/attributes").write_text(f"{VERBATIM}\n")
        with (folder / "config").open("a") as config:
            config.write("[core]\nlooseCompression = 0\nprotectHFS = true\n")
        files = Checkout(git, self._workspace.absolute(), folder / "index")
        files.stage(tracked_files(self._workspace))
        scripts = (f"--add-virtual-file={name}:{text}" for name, text in SCRIPTS.items())
        tree = git.run("mktree", stdin=f"040000 tree {files.write_tree()}\tproject\n".encode())
        git.run("archive", *scripts, f"--output={folder / ARCHIVE}", tree)
        return (folder / ARCHIVE).read_bytes()

    def apply(self, patch: bytes) -> None:
        """Apply the host's patch to the workspace, wholly or not at all.

        The patch meets only the index of what was sent, which takes no path that leads out, into
        `.git` or through a link. Git then checks that index out. Raises FaultError if git refuses
        the patch.
        """
        if patch.strip() == HEADING.encode():
            return
        git = self._git
        work_tree = {"GIT_WORK_TREE": str(self._workspace.absolute())}
        try:
            before = git.run("write-tree")
            git.run("apply", "--cached", "--whitespace=nowarn", stdin=patch or b"\n")
            after = git.run("write-tree")
            git.run("read-tree", "--reset", "-i", before)
            git.run("update-index", "-q", "--refresh", env=work_tree)
            git.run("read-tree", "--reset", "-u", after, env=work_tree)
        except GitError as error:
            cause = " ".join(str(error).split())[:500]
            raise FaultError("crash", f"The host's patch was refused ({cause}).") from None
