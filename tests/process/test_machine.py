"""Jobs are capped by the limits on open files and on processes."""

import resource

from harness import case
from running import assert_passes

from cctr.process import machine


def test_more_jobs_than_descriptors_leave_no_suite_standing(project):
    for number in range(40):
        project.write(f"c/{number}/t.txt", "%one-shell\n" + case("sleep 0.2 &\nwait"))
        project.write(f"c/{number}/_teardown.txt", case("true\ntrue"))

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    assert_passes(project.run("c", "-j", 40, preexec_fn=limit), 80)


def test_processes_that_the_user_has_already_count_against_the_limit(monkeypatch):
    limits = {resource.RLIMIT_NPROC: (140, 140), resource.RLIMIT_NOFILE: (9999, 9999)}
    monkeypatch.setattr(resource, "getrlimit", limits.get)
    monkeypatch.setattr(machine.os, "getuid", lambda: 1000)
    monkeypatch.setattr(machine, "threads_of", lambda _: 100)
    assert [machine.affordable_jobs(wanted) for wanted in (2, 64)] == [2, 5]
    monkeypatch.setattr(machine, "threads_of", lambda _: 200)
    assert machine.affordable_jobs(64) == 1
