"""Cards on real workers, with a real Temporal server and git server, and each of them failing."""

import signal
from collections import Counter

from tests.kit.project import wait_until
from tests.remote.scripts import HELD, WORK, add_card, is_held, says, until_told


def test_thirty_cards_land_once_while_a_worker_the_daemon_and_the_server_die(project, cluster):
    project.configure(workers=4, temporal=cluster.settings(lost_seconds=15))
    hold = f'touch "$CONTROL/held-$FACTORY_CARD"; {until_told("go-$FACTORY_CARD")}'
    work = f"case $FACTORY_CARD in 8 | 18 | 28) {hold} ;; esac; {WORK}"
    machines = [cluster.machine(work=work).start() for _ in range(3)]
    for number in range(1, 31):
        add_card(project, number)
    daemon = project.spawn("start", "--drain")

    def holder_of(card, landed):
        wait_until(lambda: len(project.events("card.landed")) >= landed, f"{landed} cards")
        alive = [machine for machine in machines if machine.process.poll() is None]
        return wait_until(lambda: [m for m in alive if (m.control / f"held-{card}").exists()])[0]

    def release(card):
        for machine in machines:
            (machine.control / f"go-{card}").touch()

    victim = holder_of(8, landed=1).process
    wait_until(lambda: any("worker" in e for e in project.events("step.relayed", card=8)))
    victim.kill()
    victim.wait()
    release(8)

    holder_of(18, landed=8)
    daemon.kill()
    daemon.wait()
    token = project.events("step.started", card=18)[-1]["token"]
    daemon = project.spawn("start", "--drain")
    wait_until(lambda: project.events("daemon.started", pid=daemon.pid), "the next daemon")
    release(18)
    wait_until(lambda: project.events("turn.finished", token=token), "the turn that ran on")

    holder_of(28, landed=16)
    cluster.server.kill()
    says(daemon, "Temporal server at")
    cluster.server.start()
    release(28)

    assert daemon.wait(240) == 0, daemon.output.read_text()
    everything = dict.fromkeys(range(1, 31), 1)
    assert Counter(event["card"] for event in project.events("card.landed")) == everything
    assert (
        Counter(turn["card"] for turn in project.events("turn.finished", step="work")) == everything
    )
    subjects = project.git("log", "--format=%s").splitlines()[:-1]
    assert sorted(subjects) == sorted(f"Card {number}" for number in everything)
    assert "lost" in [failure["fault"]["kind"] for failure in project.events("step.failed", card=8)]
    local = {step["step"] for step in project.events("step.started") if not step.get("queue")}
    assert local == {"stack", "land"}
    assert project.turns() == []
    assert project.git("status", "--porcelain") == ""
    assert all(line.endswith(b"/base") for line in cluster.git("for-each-ref").splitlines())


def test_a_silent_worker_costs_no_round_and_what_it_sends_late_is_ignored(project, cluster):
    project.configure(temporal=cluster.settings(lost_seconds=6, snapshot_seconds=0.5))
    first = cluster.machine(
        work=f"echo a >early.txt; echo SPOKEN; {HELD}; echo b >late.txt"
    ).start()
    second = cluster.machine(work=f"{HELD}; {WORK}")
    add_card(project)
    daemon = project.spawn("start", "--drain")
    wait_until(lambda: b"-snapshot" in cluster.git("for-each-ref"), "a snapshot")
    wait_until(lambda: any(b"SPOKEN" in p.read_bytes() for p in live(project)), "the transcript")
    first.process.send_signal(signal.SIGSTOP)
    failure = wait_until(lambda: project.events("step.failed"), "the loss")[0]
    second.start()
    wait_until(lambda: is_held(second), "the second turn")
    (first.control / "go").touch()
    first.process.send_signal(signal.SIGCONT)
    says(first.process, "#1 ")  # Once it has pushed.
    (second.control / "go").touch()

    assert daemon.wait(90) == 0, daemon.output.read_text()
    assert failure["fault"]["kind"] == "lost"
    assert project.git("ls-files").split() == ["README.md", "card-1.txt", "early.txt"]
    assert project.card()["rounds"] == 1


def live(project):
    return list(project.root.glob(".git/factory/live/*"))
