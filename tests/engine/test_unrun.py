"""Ways in which a command or a teardown could go unrun without anyone's noticing."""

import fcntl
import os
import signal
import sys
import termios

import pytest
from harness import case, eventually
from running import CLEAN_UP, assert_passes, failure, verdicts


@pytest.mark.parametrize("top", ["", "%one-shell\n", "%pty\n"])
def test_a_sourced_file_that_exits_passes_nothing(project, top):
    project.write("s/quits.sh", "exit 0\n")
    project.write("s/stays.sh", "answer=42\n")
    quits = "%source quits.sh"
    cases = (
        case("echo $answer", "42", name="stays", directives=["%source stays.sh"])
        + case("false", name="quits", directives=[quits])
        + case("true", name="asks", directives=[quits, "%skip if: false"])
    )
    outcome = project.corpus(top + cases, "-v")
    assert verdicts(outcome) == {"stays": "passed", "quits": "failed", "asks": "failed"}
    assert "%source" in failure(outcome, "quits")


def test_a_stalled_reader_does_not_hold_up_teardown(project):
    project.write("s/t.txt", case("seq 300000; sleep 600"))
    project.write("s/_teardown.txt", CLEAN_UP)
    with project.start("s", "-vv") as process:

        def pipe_is_full():
            waiting = fcntl.ioctl(process.stdout, termios.FIONREAD, bytes(4))
            return int.from_bytes(waiting, sys.byteorder) > 60_000

        try:
            eventually(pipe_is_full)
            process.terminate()
            assert process.wait(60) == 128 + signal.SIGTERM
        finally:
            process.kill()
    assert (project / "cleaned").read_text() == "done\n"


@pytest.mark.parametrize("fence", ["==", "= = ="])
def test_a_first_case_with_broken_delimiters_is_no_description(project, fence):
    outcome = project.corpus(f"{fence}\nlost\n{fence}\nfalse\n--\n\n{case('true')}")
    assert outcome.code == 1
    assert "s/t.txt:1:1" in outcome.out


def test_a_title_may_be_underlined(project):
    assert_passes(project.corpus(f"Up\n==\n\n{case('true')}"), 1)


def test_a_removed_current_directory_is_an_error(project):
    def vanish():
        os.mkdir("gone")
        os.chdir("gone")
        os.rmdir("../gone")

    outcome = project.run(preexec_fn=vanish)
    assert (outcome.code, "the current directory is gone" in outcome.err) == (1, True)


def test_a_file_whose_name_begins_with_a_dot_runs(project):
    project.write("s/.hidden.txt", case("false", name="hidden"))
    project.write("s/._t.txt", b"\0\5\26\7")
    assert verdicts(project.corpus(case("true"), "-v")) == {"hidden": "failed", "a": "passed"}


def test_a_guard_does_not_excuse_an_earlier_failure(project):
    command = "if test -e broken; then echo SKIP: down >&2; fi; touch broken; false"
    assert verdicts(project.corpus(case(command, directives=["%retry 1"]), "-v")) == {"a": "failed"}
