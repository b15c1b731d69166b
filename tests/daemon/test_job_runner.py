"""When the daemon runs a job again."""

from queue import SimpleQueue
from types import SimpleNamespace

from bandit_py.core.schedule.jobs import Job
from bandit_py.daemon.jobs.runner import JobRunner


def test_a_failed_job_rests_though_its_usual_rest_has_changed():
    warnings, ended = [], SimpleQueue()
    no_project = SimpleNamespace()  # So every job fails.
    runner = JobRunner(no_project, warnings.append, lambda: ended.put(None))
    runner.start([Job("issues", "a source", rest_seconds=1)], "token")
    ended.get()
    runner.collect_ended()

    runner.start([Job("issues", "a source", rest_seconds=0)], "token")

    assert not runner.is_busy
    assert "again in five minutes" in warnings[0]
