"""Every process that has not made a session of its own is stopped, with or without /proc."""

import os
import signal
import subprocess

import pytest
from harness import alive, case, eventually
from running import assert_gone, assert_passes

from cctr.process import machine, stopping

JOB = 'timeout 600 sleep 600 & echo $! >> "$HERE/pids"; sleep 0.1'


@pytest.fixture(params=["/proc", "ps", "neither"])
def _machine(request, monkeypatch, project):
    if request.param != "/proc":
        monkeypatch.setattr(machine, "_has_proc", lambda: False)
        # Without /proc, a zombie is waited for as long as a living process.
        monkeypatch.setattr(stopping, "GRACE_SECONDS", 0.3)
    if request.param == "neither":
        project.write("bin/ps", "#!/bin/sh\nexit 1\n").chmod(0o755)
        monkeypatch.setenv("PATH", f"{project / 'bin'}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.usefixtures("_machine")
def test_a_job_in_a_group_of_its_own_is_stopped_and_a_daemon_is_not(project, cctr):
    daemon = "setsid sh -c 'echo $$ > \"$HERE/daemon\"; exec sleep 600' >&- 2>&- &"
    project.write("s/a.txt", case(JOB) + case(f"{daemon} until test -s $HERE/daemon; do :; done"))
    project.write("s/b.txt", "%one-shell\n" + case(JOB))
    project.write("s/c.txt", case(f"trap '' HUP; {JOB}", directives=["%pty"]))
    project.write(
        "s/d.txt", case(f"{JOB}; echo up; wait", directives=["%service s", "%ready log /up/"])
    )
    outcome = cctr("s")
    pid = int((project / "daemon").read_text())
    try:
        assert_passes(outcome, 5)
        assert_gone(project / "pids")
        assert alive(pid)
    finally:
        os.kill(pid, signal.SIGKILL)


def test_a_session_whose_id_was_given_out_again_is_left_alone():
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as stranger:
        leftovers = stopping.Leftovers()
        leftovers.note(stranger.pid)
        leftovers.stop()
        is_alive = stranger.poll() is None
        stranger.kill()
    assert is_alive


def test_an_empty_session_is_soon_forgotten(monkeypatch):
    monkeypatch.setattr(stopping, "_SWEEP_SECONDS", 0.01)
    with subprocess.Popen(["true"], start_new_session=True) as ended:
        pass
    leftovers = stopping.Leftovers()
    leftovers.note(ended.pid)
    eventually(lambda: not leftovers._sessions)
