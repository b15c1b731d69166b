"""The relay, as a real process."""

import json
import subprocess
import sys

from benchmarks.relay import relay


def test_the_relay_shows_life_until_the_reply_is_done_and_then_prints_all_of_it(tmp_path):
    (tmp_path / "turns/001").mkdir(parents=True)
    (tmp_path / "prompt").write_text("Judge this.")
    folder = tmp_path / "turns/002"
    with (tmp_path / "prompt").open() as prompt:
        process = subprocess.Popen(
            [sys.executable, relay.__file__, tmp_path / "turns"],
            cwd=tmp_path,
            env={"FACTORY_ROLE": "grader", "FACTORY_STEP": "grade", "PATH": "/bin"},
            stdin=prompt,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    try:
        assert process.stderr.read(1)
        (folder / "reply.md").write_text("VERDICT:")
        assert len(process.stderr.read(2)) == 2
        (folder / "reply.md").write_text("VERDICT: pass")
        (folder / "done").touch()
        assert process.communicate()[0] == b"VERDICT: pass"
    finally:
        process.kill()
    assert (folder / "prompt.md").read_text() == "Judge this."
    turn = json.loads((folder / "turn.json").read_text())
    assert turn == {"role": "grader", "step": "grade", "workspace": str(tmp_path), "path": "/bin"}
