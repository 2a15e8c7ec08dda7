"""The Python API."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import case
from samples import VARIED, write_all

import cctr as api

pytestmark = pytest.mark.usefixtures("cctr")


def test_results_say_what_happened_and_nothing_is_printed(project, capfd):
    write_all(project, VARIED)
    result = api.run("c")
    assert (result.exit_code, result.ok, bool(result)) == (1, False, False)
    cases = {found.name: found for found in result.cases}
    assert {name: cases[name].status for name in ("passes", "flaky", "known", "blocked")} == {
        "passes": "passed",
        "flaky": "flaky",
        "known": "xfailed",
        "blocked": "blocked",
    }
    assert (cases["flaky"].attempts, cases["delete"].role) == (2, "teardown")
    assert (cases["skipped"].message, cases["passes"].details) == ("not today", "")
    assert (cases["passes"].suite, cases["passes"].file, cases["passes"].line) == (
        "a",
        "c/a/t.txt",
        3,
    )
    assert "-other" in cases["differs"].details
    error = result.problems[0]
    assert (error.severity, error.file, error.line) == ("error", "c/broken/t.txt", 3)
    assert capfd.readouterr() == ("", "")


def test_keywords_are_the_flags(project):
    text = case("sleep 30", name="slow", directives=["%tag slow"]) + case(
        "echo x; exit 3", "x", name="-odd"
    )
    project.write("-s/t.txt", text)
    assert api.run(["-s"], pattern="-odd", jobs=1)
    assert api.run(project / "-s", skip_tags=["slow"])
    assert not api.run("-s", skip_tags="slow", strict=True)
    assert [c.name for c in api.run("-s", tags="slow", timeout=0.05).cases] == ["slow"]
    stopped = api.run("-s", timeout=0.05, fail_fast=True)
    assert [c.status for c in stopped.cases] == ["failed", "not-run"]
    assert not api.run("nowhere")


@pytest.mark.parametrize("wrong", [{"pattern": "("}, {"jobs": 0}, {"timeout": 0}, {"paths": []}])
def test_wrong_arguments_raise(wrong):
    with pytest.raises(ValueError, match=r"Invalid value|no path"):
        api.run(**{"paths": "s", **wrong})


def test_it_works_on_other_threads_and_leaves_signals_alone(project):
    project.write("s/t.txt", case("true"))
    before = signal.getsignal(signal.SIGINT)
    with ThreadPoolExecutor(3) as pool:
        assert [result.exit_code for result in pool.map(api.run, "sss")] == [0, 0, 0]
    assert signal.getsignal(signal.SIGINT) is before


def python(project, script):
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, env=project.environment(), text=True, timeout=60)


@pytest.mark.parametrize(
    ("first_step", "done"), [("true", True), ("sleep .2; kill -INT $PPID; sleep 30", False)]
)
def test_keyboard_interrupt_is_raised_after_teardown(project, first_step, done):
    project.write("s/t.txt", case("kill -INT $PPID; sleep 30"))
    project.write("s/_teardown.txt", case(first_step) + case('touch "$HERE/done"'))
    script = (
        "import cctr, os, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "try: cctr.run('s')\n"
        "except KeyboardInterrupt: print(os.path.exists('done'), len(os.listdir('tmp')))"
    )
    # An abandoned teardown keeps its work directory for recovery.
    assert python(project, script) == f"{done} {int(not done)}\n"


def test_importing_the_package_loads_nothing_else(project):
    script = "import sys; old = set(sys.modules); import cctr; print(set(sys.modules) - old)"
    assert python(project, script) == "{'cctr'}\n"
    assert {*api.__all__} == {"run", "RunResult", "CaseResult", "Problem"} <= {*dir(api)}
    assert not hasattr(api, "run_plan")


def test_a_step_can_save_its_state_in_a_host_that_ignores_interrupts(project):
    step = """trap 'touch "$SAVED"; exit' INT; sleep 600"""
    project.write("s/_setup.txt", "%timeout 1s\n" + case(step))
    project.write("s/t.txt", case("true"))
    script = (
        "import cctr, os, signal; signal.signal(signal.SIGINT, signal.SIG_IGN)\n"
        "os.environ['SAVED'] = os.path.abspath('saved')\n"
        "print(cctr.run('s').exit_code, signal.getsignal(signal.SIGINT) is signal.SIG_IGN)"
    )
    assert python(project, script) == "1 True\n"
    assert (project / "saved").exists()


@pytest.mark.parametrize("handler", ["signal.SIG_IGN", "lambda *_: os.waitpid(-1, os.WNOHANG)"])
def test_a_host_that_reaps_children_gets_the_true_verdict_or_none(project, handler):
    project.write("s/t.txt", case("exit 1"))
    script = (
        "import cctr, os, signal, subprocess, concurrent.futures as futures\n"
        "own = subprocess.Popen('cat', stdin=subprocess.PIPE)\n"
        f"handler = {handler}; signal.signal(signal.SIGCHLD, handler)\n"
        "print(cctr.run('s').exit_code, signal.getsignal(signal.SIGCHLD) is handler)\n"
        "error = futures.ThreadPoolExecutor().submit(cctr.run, 's').exception()\n"
        "print(isinstance(error, ValueError), 'SIGCHLD' in str(error))"
    )
    assert python(project, script) == "1 True\nTrue True\n"
