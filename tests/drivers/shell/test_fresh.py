"""A command starts, and keeps its promises, when nothing can be written."""

import errno
import os

import pytest
from harness import case
from running import SHELLS, assert_passes, failure

from cctr.drivers.shell import launching
from cctr.process import memory_file


def no_room(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("top", ["", "%one-shell\n", "%pty\n"])
@pytest.mark.parametrize("shell", SHELLS)
def test_no_command_needs_a_private_file(project, cctr, monkeypatch, shell, top):
    monkeypatch.setattr(launching.PrivateFiles, "new_path", lambda _: "/dev/full")
    project.write("s/lib.sh", "loaded=yes")
    project.write(
        "s/t.txt",
        f"%shell {shell}\n%source lib.sh\n{top}"
        + case("echo id7; printf %70000s x; : &", "<<id: word>>\n<<big: string>>")
        + case("echo <<id>> $loaded\nenv | grep __cctr || :", "id7 yes")
        + case("printf %s <<big>> | wc -c", "<<n>>", where=["n == 70000"])
        + case(f": {'x' * 140_000}\necho long", "long"),
    )
    assert_passes(cctr("s", "--strict"), 4)


def test_output_is_withheld_if_a_secret_could_not_be_noted(project, cctr, monkeypatch):
    monkeypatch.setattr(memory_file.os, "memfd_create", no_room, raising=False)
    monkeypatch.setattr(memory_file.tempfile, "TemporaryFile", no_room)
    project.write("s/lib.sh", "API_TOKEN=$(echo hunter2hunter2)")
    cases = case("echo $API_TOKEN", "other", name="leaks") + case("echo ran\ntrue", "ran")
    project.write("s/t.txt", f"%source lib.sh\n{cases}")
    outcome = cctr("s")
    assert "1 passed, 1 failed" in outcome.out
    assert "the output is not shown" in failure(outcome, "leaks")
    assert "hunter2" not in outcome.text


@pytest.mark.parametrize("shell", ["bash", "sh"])
def test_an_alias_of_a_source_holds_from_the_first_line(run, shell):
    library = "shopt -s expand_aliases\n" * (shell == "bash") + "alias sort='echo ours'"
    text = f"%shell {shell}\n%source lib.sh\n" + case("sort </dev/null", "ours")
    assert run({"s/t.txt": text, "s/lib.sh": library}).cases[0].status == "passed"


@pytest.mark.skipif("zsh" not in SHELLS, reason="there is no zsh")
def test_zsh_runs_an_exit_trap_that_the_text_does_not_show(run):
    command = "echo 'trap \"echo cleaned\" EXIT' >lib; . ./lib\nfalse"
    result = run(case(command, "cleaned", directives=["%shell zsh", "%exit 1"]))
    assert result.cases[0].status == "passed"
