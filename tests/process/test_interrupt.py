"""What may make or destroy something is interrupted as on a terminal, and gets time to end."""

import os
import signal
import sys
import time

import pytest
from harness import case
from running import SHELLS, await_file, finish, journal, note, processes_of

from cctr.process import stopping

SAVE = f"sleep 0.3; {note('saved')}; exit 1"
TIMEOUT = "%timeout 500ms"


@pytest.fixture(autouse=True)
def _short_grace(monkeypatch):
    """Whatever gets only the ordinary time between SIGTERM and SIGKILL saves nothing here."""
    monkeypatch.setattr("cctr.process.stopping.GRACE_SECONDS", 0.1)
    monkeypatch.setattr(stopping, "PATIENCE_SECONDS", 20)


def timed_out(project, run, command, *directives, top="", file="_setup"):
    slow = case(command, directives=[TIMEOUT, *directives])
    began = time.monotonic()
    assert not run({"s/t.txt": case("true"), f"s/{file}.txt": top + slow})
    assert time.monotonic() - began < stopping.PATIENCE_SECONDS
    assert set(processes_of(project)) <= {os.getpid()}
    return journal(project)


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("signals", ["INT", "TERM", "INT TERM"])
def test_a_trap_runs_once_and_to_its_end(project, run, shell, signals):
    command = f"trap : EXIT; trap '{SAVE}' {signals}; sleep 600"
    assert timed_out(project, run, command, f"%shell {shell}") == ["saved"]


@pytest.mark.parametrize("name", ["INT", "TERM"])
@pytest.mark.parametrize(
    ("top", "own", "file"),
    [
        ("%one-shell\n", [], "_setup"),
        ("", ["%pty"], "_teardown"),
        ("", ["%defer true"], "u"),
    ],
    ids=["one shell", "terminal", "defer"],
)
def test_so_it_does_in_every_kind_of_step(project, run, name, top, own, file):
    command = f"trap '{SAVE}' {name}; sleep 600 & wait"
    assert timed_out(project, run, command, *own, top=top, file=file) == ["saved"]


def test_so_does_the_trap_of_a_script_that_the_step_calls(project, run):
    project.write("s/fixture/deploy", f"trap : EXIT\ntrap '{SAVE}' TERM\nsleep 600\n")
    assert timed_out(project, run, "bash deploy; true") == ["saved"]


def test_a_provider_that_ignores_sigint_lives_until_the_state_is_saved(project, run):
    command = f"sleep 600 & trap 'sleep 0.2; kill -0 $! && {{ {SAVE}; }}' INT; wait"
    assert timed_out(project, run, command) == ["saved"]


@pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="needs /proc")
def test_a_job_that_only_then_comes_to_ignore_sigint_is_not_waited_for(project, run):
    program = (
        "import os, time; from signal import *;"
        " os.fork() or signal(SIGINT, lambda *_: [signal(s, SIG_IGN) for s in (SIGINT, SIGQUIT)]);"
        " time.sleep(600)"
    )
    assert timed_out(project, run, f"exec {sys.executable} -ISc '{program}'") == []


def test_a_shared_shell_that_survives_is_not_waited_for(project, run):
    assert timed_out(project, run, "trap : INT; sleep 600 || true", top="%one-shell\n") == []


def test_an_ordinary_case_gets_no_such_time(project, run):
    assert timed_out(project, run, f"trap '{SAVE}' INT TERM; sleep 600", file="u") == []


def test_the_wait_is_told_and_a_second_interrupt_ends_it(project):
    project.write("s/_setup.txt", case("trap '' INT; touch \"$HERE/begun\"; sleep 600"))
    project.write("s/t.txt", case("true"))
    process = project.start("s")
    await_file(project / "begun")
    process.send_signal(signal.SIGINT)
    assert "waiting up to 2m for s/_setup: a to end" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    process.wait(60)
    assert (finish(process).code, processes_of(project)) == (130, [])
