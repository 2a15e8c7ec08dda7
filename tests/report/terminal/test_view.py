"""What a terminal shows during a run and after it."""

import os
import re
import shlex
import signal
import sys

import pytest
from harness import CCTR, alive, case, eventually

GRID = [
    "%each",
    "| path  | ROOT | GUEST |",
    "| /home | 200  | 200   |",
    "| /keys | 200  | 403   |",
    "%grid status by role: ROOT, GUEST",
]


def test_progress_shows_what_runs_and_is_gone_afterwards(project, terminal, gate):
    waits = case('cat "$HERE/go"', "ready", name="comes up", directives=["%wait 5m every 100ms"])
    project.write("c/api/t.txt", case("true") + waits)
    project.write("c/db/t.txt", case("false", name="broken") + case(gate, name="migrates"))
    shown = terminal("c")
    shown.shows(r"^. api  1/2  t: comes up  \d+s\n    waiting for ready, 4m \d\ds left$")
    shown.shows(r"^. db   1/2  t: migrates")
    shown.shows(r"^✗ db/t: broken$")
    shown.shows(r"^━{10}─{10} 2/4 cases, 1 failed · 0/2 suites · \d+s$")
    project.write("go", "ready")
    assert shown.finish() == 1
    assert shown.lines == [
        "✓ api: 2/2 tests passed in 0.00s",
        "✗ db: 1/2 tests passed in 0.00s",
        "",
        "Failures:",
        "",
        "✗ db/t: broken",
        "  c/db/t.txt:1",
        "  Command: false",
        "  Exit status: 1",
        "",
        "  Rerun: cctr c/db/t.txt:1",
        "",
        "Summary: 3 passed, 1 failed, 0 skipped in 0.00s",
    ]


def test_verbose_lines_scroll_above_the_progress(project, terminal, gate):
    project.write("s/t.txt", case("true") + case(f"seq 100; {gate}", name="b"))
    shown = terminal("s", "-vv")
    shown.shows(r"^\[s/t:b\] 100\n. s  1/2  t: b")
    project.write("go", "")
    assert shown.finish() == 0
    streamed = [f"[s/t:b] {number}" for number in range(1, 101)]
    assert shown.lines[:-4] == ["✓ s/t: a 0.00s", *streamed, "✓ s/t: b 0.00s"]


def test_more_suites_than_rows_leave_nothing_behind(project, terminal, gate):
    for number in range(12):
        project.write(f"c/{number:02}{'の' * 20}/t.txt", case(gate, name="long\tname " * 20))
    shown = terminal("c", "-j12", rows=8, columns=90)
    shown.shows(r"^  … and 7 more running\n.*0/12 cases")
    assert len(shown.lines) == 7
    project.write("go", "")
    assert shown.finish() == 0
    assert [line[0] for line in shown.lines if line] == [*"✓" * 12, "A"]


def test_a_diff_marks_the_words_that_changed(project, terminal):
    command = "echo invoice 17\necho a new line\necho 3 seats at 12.50 EUR net"
    project.write("s/t.txt", case(command, "invoice <<n>>\n3 seats at 12.00 EUR gross"))
    shown = terminal("s")
    assert shown.finish() == 1
    assert shown.styled(lambda cell: cell.reverse and cell.fg == "red") == ["12.00", "gross"]
    assert shown.styled(lambda cell: cell.reverse and cell.fg == "green") == ["12.50", "net"]
    assert "+a new line" in shown.styled(lambda cell: cell.fg == "green")
    assert "           echo a new line" in shown.lines
    assert "  Exit status: 0" in shown.lines


def test_a_grid_is_a_matrix(project, terminal):
    project.write("s/t.txt", case("echo 200", "<<status>>", name="<<role>>", directives=GRID))
    shown = terminal("s")
    assert shown.finish() == 1
    assert shown.lines[:5] == [
        "<<role>>",
        "  s/t.txt:1",
        "         ROOT   GUEST",
        "  /home  ✓ 200  ✓ 200",
        "  /keys  ✓ 200  ✗ 403",
    ]
    assert "✗ 403" in shown.styled(lambda cell: cell.reverse and cell.fg == "red")


@pytest.mark.parametrize("term", ["xterm", "dumb"])
def test_text_is_never_markup_or_an_escape_sequence(project, terminal, term):
    name = "[red]x[/] :smile: \x1b]0;title\x07\x9b2J\u202e"
    project.write(
        "[/s\x1b[5m/t.txt", case("echo '[/bold]' # \x1b[2J", "[link=x]\x1b[5m", name=name)
    )
    shown = terminal(".", "-vv", "--slowest=1", env={"TERM": term}, columns=200)
    assert shown.finish() == 1
    assert r"✗ [/s\x1b[5m/t: [red]x[/] :smile: \x1b]0;title\x07\x9b2J\u202e" in shown.lines
    assert {r"  -[link=x]\x1b[5m", "  +[/bold]"} <= set(shown.lines)
    assert not re.search("\x1b]|\x1b\\[(2J|5m)|\x07|\x9b|\u202e", shown.raw.decode())


@pytest.mark.parametrize(
    ("args", "env", "absent"),
    [
        (["--no-color"], {}, rb"\x1b\[[0-9;]*m"),
        ([], {"NO_COLOR": "1"}, rb"\x1b\[[0-9;]*m"),
        ([], {"TERM": "dumb"}, rb"\x1b|\r(?!\n)"),
    ],
)
def test_plain_terminals(project, terminal, args, env, absent):
    project.write("s/t.txt", case("sleep 0.2; echo one two", "one three"))
    shown = terminal("s", *args, env=env)
    assert shown.finish() == 1
    assert not re.search(absent, shown.raw)
    assert "✗ s: 0/1 tests passed in 0.00s" in shown.lines
    assert shown.reruns == ["cctr s/t.txt:1"]


def test_errors_and_warnings_fold_between_words(project, terminal):
    project.write("c/a/t.txt", case("true", directives=["%requier"]))
    project.write(f"c/{'b' * 50}/t.txt", case("echo x; exit 3", "x"))
    shown = terminal("c")
    assert shown.finish() == 1
    assert "3 | %requier" in shown.text
    assert re.search(r"(?m)^  c/b+/t.txt:1:1: the output\n      matched, but", shown.text)


def test_teardown_shows_after_ctrl_c(project, terminal, gate):
    project.write("s/t.txt", case("sleep 600", name="hangs"))
    project.write("s/_teardown.txt", case(gate, name="delete it"))
    shown = terminal("s")
    shown.shows("t: hangs")
    shown.child.sendintr()
    shown.shows(r"teardown: delete it.*\nInterrupted. Teardown is running; Ctrl-C again")
    project.write("go", "")
    assert shown.finish() == 130
    assert shown.lines[0] == "✗ s: 1/1 tests passed in 0.00s, 1 interrupted"


def test_the_cursor_is_there_even_after_sigkill(project, terminal, gate):
    project.write("s/t.txt", case(f'echo $$ > "$HERE/pid"; {gate}'))
    shown = terminal("s")
    shown.shows("t: a")
    eventually((project / "pid").exists)
    shown.child.kill(signal.SIGKILL)
    project.write("go", "")
    shown.finish()
    assert not shown.screen.cursor.hidden


@pytest.mark.parametrize("trap", ["", "trap '' HUP;"], ids=["sighup", "only-errors"])
def test_teardown_runs_when_the_terminal_hangs_up(project, terminal, trap):
    project.write("s/t.txt", case("while echo more; do sleep 0.05; done"))
    project.write("s/_teardown.txt", case("sleep 0.2; echo x") + case('touch "$HERE/down"'))
    shown = terminal("-c", f"{trap} exec {shlex.join(CCTR)} s -vv", command=["sh"])
    shown.shows("0/3 cases")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), shown.child.child_fd)
    eventually(lambda: not alive(shown.child.pid))
    assert shown.child.wait() in (129, 141)
    assert (project / "down").exists()
    assert not list(project.tmp.iterdir())


def test_other_writers_get_lines_of_their_own(project, terminal, gate):
    project.write("s/t.txt", case(f"{gate}; false"))
    impatient = (
        "import functools, cctr.report.classic as stuck, cctr.__main__ as entry;"
        "stuck.StuckNotice = functools.partial(stuck.StuckNotice, seconds=0.5); entry.main()"
    )
    shown = terminal("s", "--github", command=[sys.executable, "-c", impatient], columns=200)
    shown.shows(r"\Astill running after 500ms: s/t: a \(s/t.txt:1\)\n. s  0/1  t: a")
    project.write("go", "")
    assert shown.finish() == 1
    assert shown.lines[0] == "still running after 500ms: s/t: a (s/t.txt:1)"
    assert re.search(r"(?m)^::error ", shown.text)
    assert "0/1 cases" not in shown.text


def test_a_pipe_gets_the_classic_text_and_none_of_this_is_imported(project):
    env = {"PYTHONPROFILEIMPORTTIME": "1", "FORCE_COLOR": "1", "XDG_CACHE_HOME": str(project / "c")}
    outcome = project.corpus(case("true"), env=env)
    assert re.sub(r"\d+\.\d\ds", "T", outcome.out) == (
        ".\n\n✓ s: 1/1 tests passed in T\n\nAll 1 tests passed in T\n"
    )
    assert "cctr.cli.person" in outcome.err
    assert not re.search("rich|watchfiles|last_failed|terminal|rerun|questions", outcome.err)
    assert not re.search(r"(?m) (click|pathlib)$", outcome.err)


def test_slowest_comes_before_the_closing_line(project, terminal):
    skipped = case("true", directives=["%skip"])
    outcome = project.corpus(skipped + case("sleep 0.2", name="slow"), "--slowest=5")
    shown = terminal("s", "--slowest=5")
    assert outcome.code == shown.finish() == 0
    for text in (re.sub(r"\d+\.\d\ds", "0.00s", outcome.out), shown.text):
        assert text.splitlines()[-5:] == [
            "",
            "Slowest:",
            "  0.00s s/t: slow (s/t.txt:8)",
            "",
            "Summary: 1 passed, 0 failed, 1 skipped in 0.00s",
        ]


def test_ctrl_c_cuts_a_flood_of_failures_short(project, terminal):
    project.write("s/t.txt", case("seq -f %0900g 30", "x") * 40)
    shown = terminal("s")
    # Nothing reads on, so the view cannot get far ahead.
    shown.child.expect("Failures:", timeout=60)
    shown.child.kill(signal.SIGINT)
    shown.child.expect(r"\d+ more not shown.*Summary: 0 passed, 40 failed", timeout=60)
    assert shown.finish() == 1


def test_cases_that_run_at_once_each_have_a_row(project, terminal, gate):
    cases = case(gate, name="first") + case("true", name="quick") + case(gate, name="third")
    project.write("s/t.txt", "%independent cases\n\n" + cases)
    shown = terminal("s", "-j3")
    shown.shows(r"\A. s  1/3  t: (first|third).*\n. s  1/3  t: (first|third).*\n.*1/3 cases")
    project.write("go", "")
    assert shown.finish() == 0
