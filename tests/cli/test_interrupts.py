import os
import signal

import psutil
import pytest

from bandit_py.actions.interrupts import interruptible
from tests.kit.project import wait_until

PLACES = "home/.cache/factory/workspaces/once-*"


def test_a_second_signal_cuts_short_neither_the_unwinding_nor_the_clean_up():
    done = []

    def clean_up():
        signal.raise_signal(signal.SIGINT)
        done.append("cleaned")

    def command():
        with interruptible(clean_up):
            try:
                signal.raise_signal(signal.SIGTERM)
                done.append("went on")
            finally:
                signal.raise_signal(signal.SIGTERM)
                done.append("unwound")

    with pytest.raises(SystemExit, match="143"):
        command()
    assert done == ["unwound", "cleaned"]


def test_a_first_signal_during_the_clean_up_takes_effect_after_it():
    done = []

    def clean_up():
        signal.raise_signal(signal.SIGINT)
        done.append("cleaned")

    with pytest.raises(KeyboardInterrupt), interruptible(clean_up):
        done.append("ran")
    assert done == ["ran", "cleaned"]


def test_a_check_leaves_nothing_when_ended_and_the_next_clears_up_after_a_kill(project):
    def hang(name):
        note = project.control / name
        command = project.spawn("check", "--check", f"echo $$ > {note}; exec sleep 600")
        return command, psutil.Process(int(wait_until(lambda: note.exists() and note.read_text())))

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    (killed, orphan) = hang("first")
    (living, check) = hang("second")
    killed.kill()
    killed.wait()
    for folder in project.folder.glob(PLACES):
        os.utime(folder, (0, 0))
    project.run("check", "--check", "true")
    assert (has_ended(orphan), has_ended(check)) == (True, False)
    assert len(list(project.folder.glob(PLACES))) == 1

    living.terminate()
    assert living.wait() == 143
    assert has_ended(check)
    assert not list(project.folder.glob(PLACES))
