"""The command under a failure, pasted into a shell, runs that failure again."""

import os
import shlex
import subprocess

import pytest
from harness import CCTR, case, require

from cctr.report.wording import quoted

LOGS = 'echo <<x>> >> "$HERE/ran"; test <<x>> = ok'


def pasted(project, command):
    """What ran, once the command has failed again."""
    project.write("ran", "")
    done = subprocess.run(
        ["bash", "-c", command], cwd=project.root, env=project.environment(), capture_output=True
    )
    assert done.returncode == 1 and b"Failures:" in done.stdout, done
    return (project / "ran").read_text().splitlines()


def test_rows_and_cells(project, terminal):
    inline = ["%each", "| x |", "| ok |", "| inline |"]
    grid = ["%each", "| A | B |", "| ok | cell |", "%grid x by side: A, B"]
    project.write("-it's/rows.csv", "x\nok\n$a (b)*'\n")
    project.write(
        "-it's/t.txt",
        "%independent cases\n\n"
        + case(LOGS, name="<<x>>", directives=inline)
        + case(LOGS, name="<<x>>", directives=["%each rows.csv"])
        + case(LOGS, name="side <<side>>", directives=grid),
    )
    shown = terminal(".")
    assert shown.finish() == 1
    assert [pasted(project, line) for line in shown.reruns] == [["inline"], ["$a (b)*'"], ["cell"]]
    assert shown.reruns[2].endswith(" -p B")


def test_the_earlier_cases_come_along_and_the_later_ones_do_not(project, terminal):
    rows = ["%each", "| x |", "| ok |", "| row |", "| later |"]
    first = case('echo first >> "$HERE/ran"')
    project.write("s/t.txt", first + case(LOGS, name="<<x>>", directives=rows) + case("true"))
    shown = terminal("s")
    assert shown.finish() == 1
    assert shown.reruns[0] == "cctr s/t.txt:1-12"
    assert pasted(project, shown.reruns[0]) == ["first", "ok", "row"]


def test_each_kind_of_failure(project, terminal):
    project.write("c/a/_setup.txt", case("false"))
    project.write("c/a/t.txt", case("true"))
    project.write("c/b/_teardown.txt", case("test <<id>> = 2"))
    project.write("c/b/t.txt", case("echo 1", "<<id>>"))
    project.write("c/c/shell.txt", "%one-shell\n\n" + case("x=1") + case('test -z "$x"'))
    project.write("c/c/warns.txt", case("echo x; exit 3", "x"))
    project.write("c/d/rows.csv", "x\nhunter2hunter2\n")
    project.write("c/d/t.txt", case("false", name="<<x>>", directives=["%each rows.csv"]))
    shown = terminal("c", "--strict", "--timeout=90s", env={"A_TOKEN": "hunter2hunter2"})
    assert shown.finish() == 1
    assert shown.reruns == [
        "cctr c/a/_setup.txt --timeout 90s",
        "cctr c/b --timeout 90s",
        "cctr c/c/shell.txt:1-9 --timeout 90s",
        "cctr c/c/warns.txt:1 --timeout 90s --strict",
        "cctr c/d/t.txt:1 --timeout 90s",
    ]
    for command in shown.reruns[:2]:
        pasted(project, command)


def test_after_an_update_has_moved_the_lines(project, terminal):
    fails = case('echo b >> "$HERE/ran"; false', name="b")
    project.write("s/t.txt", case("seq 20", "1") + fails)
    shown = terminal("s", "-uv")
    assert shown.finish() == 1
    assert shown.lines[0] == "↺ s/t: a 0.00s"
    assert [pasted(project, command) for command in shown.reruns] == [["b"]]


def test_corpora_that_come_through_a_pipe(project, terminal):
    project.write("t", case("false", name="b"))
    shown = terminal("-c", f"{shlex.join(CCTR)} - <(cat t) < t", command=["bash"])
    assert shown.finish() == 1
    assert "2 failed" in shown.text
    assert shown.reruns == ["cctr - -p '^b$'"]
    assert "Rerun, with the same input:" in shown.text


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_any_word_survives_the_shell(shell):
    require(shell)
    words = ["=ls", "~", "a b", "'\"$`\\!", "a\nb'\\", "\x1bé\u202e1", os.fsdecode(b"\xff")]
    line = " ".join(map(quoted, words))
    assert line.isprintable()
    printed = subprocess.check_output([shell, "-c", f"printf '%s\\0' {line}"])
    assert printed.split(b"\0")[:-1] == list(map(os.fsencode, words))


def test_a_debt_that_failed_is_rerun_with_its_file(project, terminal):
    project.write("s/t.txt", case("true") + case("true", name="b", directives=["%defer false"]))
    shown = terminal("s")
    assert shown.finish() == 1
    assert shown.reruns == ["cctr s/t.txt"]
    pasted(project, shown.reruns[0])
