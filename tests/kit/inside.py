"""The first process in the namespaces that agents.py makes: serves the model, runs the command."""

import json
import subprocess
import sys
from pathlib import Path

PORT = 8765  # Always free: each run has a network of its own.


def main(rules_file, log, uid, gid, *argv):
    sys.path.insert(0, str(Path(__file__).parents[2]))
    from tests.kit.model_server import serving

    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # Root was needed only for that; the command should see the real user.
    as_user = [] if uid == "0" else ["unshare", f"--map-user={uid}", f"--map-group={gid}"]
    with serving(json.loads(Path(rules_file).read_text()), Path(log), PORT):
        return subprocess.run([*as_user, *argv]).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
