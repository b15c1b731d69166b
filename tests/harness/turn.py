"""One turn through the real harness. As a program, it takes and prints JSON."""

import dataclasses
import json
import os
import sys
import tempfile
import uuid
from pathlib import Path

from bandit_py.harness.connect import connect
from bandit_py.harness.profiles import load_profiles
from bandit_py.harness.protocol import TurnRequest
from bandit_py.system.process import Leash


def run_turn(profile, workspace, sink=lambda update: None, **changes):
    with tempfile.TemporaryDirectory() as scratch:
        request = TurnRequest(
            prompt="Do it.",
            workspace=workspace,
            scratch=Path(scratch),
            may_edit=True,
            model=None,
            env={"PATH": os.defpath},
            leash=Leash(uuid.uuid4().hex),
            turn_seconds=120,
            stall_seconds=120,
        )
        return connect(profile, workspace.parent).run(dataclasses.replace(request, **changes), sink)


def main(agent, workspace):
    profile = load_profiles(Path(workspace, "no-profiles"))[agent]
    updates = []
    result = run_turn(
        profile, Path(workspace), updates.append, env=os.environ, **json.load(sys.stdin)
    )
    report = vars(result) | {"updates": [{type(u).__name__: u} for u in updates]}
    json.dump(report, sys.stdout, default=vars)


if __name__ == "__main__":
    main(*sys.argv[1:])
