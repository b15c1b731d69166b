"""Secrets, probes and the answer to a concern, with a real worker."""

from tests.kit.dummy_keys import token
from tests.kit.unattended import finish
from tests.remote.test_steps import files_of

TOKEN = token()
WORK = f"""
printf 'def double(n):\\n    return n * 2\\n' >calc.py
rm -f key.txt
if [ $FACTORY_ROUND = 1 ]; then echo {TOKEN} | tee key.txt; fi
echo 'VERIFICATION_COMMAND: grep -q double calc.py'"""
STRENGTHEN = """
echo "python3 -B -c 'import calc; assert calc.double(3) == 6'" >check.sh
echo 'VERIFICATION_COMMAND: sh check.sh'"""


def test_a_worker_refuses_a_secret_and_probes_the_work(project, cluster):
    project.configure(rounds=2, copy=[".env"])
    cluster.machine(work=WORK, strengthen=STRENGTHEN).start()
    project.task("Double", "--check", "true")
    finish(project)

    refused, weak, strong = (each["result"] for each in project.events("gate.finished"))
    assert "a secret in key.txt:1" in refused["cause"]
    assert [concern["kind"] for concern in weak["concerns"]] == ["unnoticed"]
    assert (strong["evidence"], project.card()["column"]) == ("shown", "done")
    assert all(each["queue"] for each in project.events("step.started", step="gate"))
    assert TOKEN.encode() not in files_of(project.home / "blobs") + files_of(
        project.home / "events"
    )
    assert TOKEN not in project.git("log", "--patch", "main")
