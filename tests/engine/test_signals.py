"""Interrupts, closed pipes and timeouts: teardown runs, and no process is left."""

import os
import signal
import time

import pytest
from harness import alive, case, eventually
from running import (
    CLEAN_UP,
    HANG,
    assert_gone,
    assert_passes,
    await_file,
    failure,
    finish,
    verdicts,
)

DRIVERS = {
    "shell": ("", []),
    "one-shell": ("%one-shell\n", []),
    "pty": ("", ["%pty"]),
    "prompt": ("", ["%pty", '%answer "never" "x"']),
    "service": ("", ["%service api", "%ready log /never/ within 10m"]),
    "wait": ("", ["%wait 10m"]),
}


def hanging(driver, command=HANG, directives=()):
    top, own = DRIVERS[driver]
    return top + case(command, name="slow", directives=[*own, *directives])


def assert_tidy(project):
    assert (project / "cleaned").read_text() == "done\n"
    assert_gone(project / "pid")
    assert not list(project.tmp.iterdir())


def interrupted(project, number, *arguments, **options):
    project.write("s/_teardown.txt", CLEAN_UP)
    process = project.start("s", "-v", *arguments, **options)
    await_file(project / "pid")
    process.send_signal(number)
    outcome = finish(process)
    assert outcome.code == 128 + number
    assert_tidy(project)
    return outcome


@pytest.mark.parametrize(
    ("driver", "number"),
    list(zip(DRIVERS, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP] * 2, strict=True)),
)
def test_a_signal_stops_every_driver_and_teardown_follows(project, driver, number):
    project.write("s/t.txt", hanging(driver, f"echo so-$((2))-far; {HANG}") + case("true"))
    outcome = interrupted(project, number)
    assert verdicts(outcome) == {"slow": "interrupted", "a": "not run", "clean up": "passed"}
    assert "so-2-far" in failure(outcome, "slow")
    assert f"Interrupted by {number.name}" in outcome.out


@pytest.mark.parametrize(
    "directives",
    [
        [f"%skip if: {HANG}"],
        ["%wait 10m", f"%abort if: {HANG}"],
        ["%service api", f"%ready if: {HANG}"],
    ],
    ids=["skip", "abort", "ready"],
)
def test_a_signal_stops_a_condition(project, directives):
    project.write("s/t.txt", case("false", directives=directives))
    assert verdicts(interrupted(project, signal.SIGTERM))["a"] == "interrupted"


def test_an_interrupted_setup_is_torn_down_whatever_the_caller_did_with_the_signal(project):
    def deafen():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])

    project.write("s/_setup.txt", hanging("shell", directives=["%xfail", "%retry 3"]))
    project.write("s/t.txt", case("true"))
    outcome = interrupted(project, signal.SIGINT, preexec_fn=deafen)
    assert verdicts(outcome) == {"slow": "interrupted", "a": "not run", "clean up": "passed"}


def test_under_nohup_a_hangup_is_ignored(project):
    outcome = project.corpus(
        case("kill -HUP $PPID") + case("sleep 0.1"),
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    )
    assert_passes(outcome, 2)


def test_a_first_interrupt_does_not_cut_teardown_short(project):
    project.write("s/_teardown.txt", case("kill -INT $PPID; sleep 0.3; echo all", "all") + CLEAN_UP)
    outcome = project.corpus(case("true", name="test"), "-v")
    assert outcome.code == 130
    assert set(verdicts(outcome).values()) == {"passed"}
    assert "All " not in outcome.out


def test_a_teardown_step_that_the_interrupt_itself_killed_runs_again(project):
    step = case("test -e hit || { touch hit; kill -TERM $PPID $$; }", name="step")
    project.write("s/_teardown.txt", step)
    outcome = project.corpus(case("true"), "-v")
    assert outcome.code == 143
    assert verdicts(outcome)["step"] == "passed"


def test_a_second_interrupt_abandons_teardown_and_names_the_rest(project):
    project.write("s/t.txt", case("kill -INT $PPID; sleep 600"))
    project.write("s/_teardown.txt", hanging("shell") + CLEAN_UP)
    process = project.start("s")
    await_file(project / "pid")
    # Two signals in the same instant count as one, which a wrapper has passed on.
    time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    outcome = finish(process)
    assert outcome.code == 130
    assert "Teardown steps that did not run:\n  s/_teardown: clean up" in outcome.out
    assert not (project / "cleaned").exists()
    assert_gone(project / "pid")
    assert f"Kept: {next(project.tmp.iterdir())}/work" in outcome.out


def test_a_closed_pipe_ends_the_run_after_teardown(project):
    project.write("s/_teardown.txt", CLEAN_UP)
    project.write("s/t.txt", case(f"while echo more; do sleep 0.01; done & {HANG}"))
    with project.start("s", "-vv") as process:
        await_file(project / "pid")
        process.stdout.close()
        assert process.wait(120) == 141
        assert process.stderr.read() == ""
    assert_tidy(project)


def test_a_full_output_device_fails_the_run_and_spares_the_teardown(project):
    project.write("s/_teardown.txt", CLEAN_UP)
    with open("/dev/full", "w") as full:
        outcome = project.corpus(case("true"), stdout=full)
    assert outcome.code == 1
    assert "No space left" in outcome.err
    assert (project / "cleaned").exists()


def test_a_timeout_reaches_the_grandchildren_of_every_driver(project):
    """The children ignore SIGTERM, and one of them is in a process group of its own."""
    stubborn = 'trap "" TERM HUP; sleep 600 & echo $! >> "$HERE/pid"; '
    own_group = 'set -m; sleep 600 & echo $! >> "$HERE/pid"; set +m; '
    drivers = DRIVERS.keys() - {"wait"}
    for driver in drivers:
        command = f"{stubborn}{own_group}echo so-$((2))-far; wait"
        project.write(f"c/{driver}/t.txt", hanging(driver, command).replace("slow", driver))
    project.write("c/shell/_teardown.txt", CLEAN_UP)
    outcome = project.run("c", "-v", "--timeout", "2s", "-j", "9")
    assert outcome.code == 1
    for driver in drivers:
        assert " 2s" in failure(outcome, driver)
        assert "so-2-far" in failure(outcome, driver)
    assert len((project / "pid").read_text().split()) == 2 * len(drivers)
    assert_tidy(project)


def test_a_command_that_answers_the_timeout_with_success_still_fails(project):
    command = "trap 'echo ok; exit 0' TERM; sleep 600 & wait"
    outcome = project.corpus(case(command, "ok", directives=["%timeout 200ms"]))
    assert outcome.code == 1
    assert "timed out after 200ms" in outcome.out


@pytest.mark.parametrize("top", ["", "%one-shell\n"])
def test_a_background_child_goes_on_writing_until_the_run_ends(project, top):
    child = "until test -e go; do sleep 0.01; done; seq 99999; touch wrote; exec sleep 600"
    project.write("s/_teardown.txt", case('kill -0 $(cat "$HERE/pid")'))
    project.write("s/u.txt", case("touch go; test -e wrote", directives=["%wait 1m"]))
    start = case(f'({child}) & echo $! > "$HERE/pid"; echo started', "started")
    assert_passes(project.corpus(top + start), 3)
    assert_gone(project / "pid")


def test_a_daemon_that_left_the_group_is_left_alone(project):
    code = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"
    command = (
        f'python -c "{code}" > "$HERE/pid" 2>&1 & until test -s "$HERE/pid"; do sleep 0.01; done'
    )
    outcome = project.corpus(case(command))
    pid = int((project / "pid").read_text())
    assert alive(pid)
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not alive(pid))
    assert outcome.code == 0


def test_an_interrupt_passes_through_a_nested_run(project):
    project.write("inner/t.txt", hanging("shell"))
    project.write("inner/_teardown.txt", case('touch "$HERE/inner-cleaned"'))
    project.write("s/t.txt", case('cctr "$HERE/inner"'))
    interrupted(project, signal.SIGTERM)
    assert (project / "inner-cleaned").exists()
