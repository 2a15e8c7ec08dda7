"""The pieces of the view, on more inputs than processes could be started for."""

import io

from hypothesis import given, settings
from hypothesis import strategies as st

from cctr.model.events import (
    CaseEnded,
    CaseFinished,
    CaseStarted,
    DebtOwed,
    RunStarted,
    SuiteOutline,
    SuiteStarted,
    Waiting,
)
from cctr.model.plan import CaseInfo, Cell, Role
from cctr.model.result import Attempt, CaseResult, Status
from cctr.report.grids import matrices
from cctr.report.run_record import Run
from cctr.report.summary import slowest_lines
from cctr.report.terminal.drawing import UNSAFE, matrix_lines, plain
from cctr.report.terminal.progress import LiveArea, Progress

QUICK = settings(max_examples=60, derandomize=True, deadline=None, database=None)
TEXT = st.text("ab の\t\n\x1b[]\\", max_size=120)


@QUICK
@given(st.lists(TEXT, max_size=30), st.integers(10, 120), st.integers(2, 40), st.booleans())
def test_a_frame_fits_any_terminal(names, columns, rows, stopping):
    progress = Progress(lambda: stopping, lists_failures=True)
    progress(RunStarted("", 0, None, False, [SuiteOutline(n, "", 2) for n in names], None))
    for name in names:
        info = CaseInfo(name, name, 0, 1, name)
        progress(SuiteStarted(name, 0, ""))
        progress(CaseFinished(CaseResult(info, Status.FAILED)))
        progress(CaseStarted(info))
        progress(Waiting(info, name, 100))
    frame = progress.frame(columns, rows)
    assert 0 < len(frame) < rows
    for line in frame:
        assert line.cell_len < columns
        assert not UNSAFE.search(line.plain) and "\t" not in line.plain


def grid(rows, columns, failed, verbose=False):
    run = Run()
    for row in range(rows):
        for column in range(columns):
            cell = Cell(1, "grid", row, f"row {row} " + "x" * 90, f"COLUMN{column}", "200")
            status = Status.FAILED if (row, column) == failed else Status.PASSED
            run(CaseFinished(CaseResult(CaseInfo("s", "t.txt", 0, 1, "a", cell=cell), status)))
    return [line.plain for line in matrix_lines(matrices(run)[0], verbose, 80)]


def test_a_wide_matrix_continues_below():
    lines = grid(2, 20, failed=(1, 19))
    assert max(map(len, lines)) <= 80
    assert "".join(lines).count("✓ 200") == 39
    assert lines[-3].endswith("COLUMN19") and lines[-1].endswith("✗ 200")


def test_a_long_matrix_shows_the_rows_that_failed():
    *_, row, remark = grid(500, 2, failed=(321, 0))
    assert row.startswith("  row 321") and remark == "  … 499 rows not shown; -v shows them"
    assert len(grid(500, 2, failed=None, verbose=True)) == 503


def test_lines_are_drawn_in_batches_and_none_is_lost(monkeypatch):
    monkeypatch.setattr("cctr.report.terminal.progress._FRAME_SECONDS", 3600)
    monkeypatch.setenv("TERM", "xterm")
    out, frames = io.StringIO(), []
    screen = LiveArea(out, color=False)
    screen.start(lambda *size: frames.append(size) or [plain("progress")])
    for number in range(5500):
        screen.print([plain(f"line {number}")])
    screen.stop()
    assert len(frames) == 5
    assert out.getvalue().count("line ") == 5500


def test_slowest_are_in_order_and_aligned():
    run = Run()
    assert not list(slowest_lines(run, 2))
    for line, seconds in enumerate([1, 0.5, 12]):
        info = CaseInfo("s", "t.txt", line, line, "a")
        run(CaseFinished(CaseResult(info, Status.PASSED, seconds, attempt=Attempt(1, seconds))))
    assert list(slowest_lines(run, 2)) == ["12.00s s/t: a (t.txt:2)", " 1.00s s/t: a (t.txt:0)"]


def test_each_running_case_of_a_suite_has_a_row():
    progress = Progress(lambda: False, lists_failures=True)
    first, second, third = (CaseInfo("s", "t.txt", n, 1, f"case {n}") for n in range(3))
    for event in (SuiteStarted("s", 0, ""), *map(CaseStarted, (first, second, third))):
        progress(event)
    progress(Waiting(first, "a port", 100))
    progress(CaseFinished(CaseResult(second, Status.PASSED)))
    rows = [line.plain for line in progress.frame(80, 24)[:-1]]
    assert len(rows) == 3
    assert "t: case 0" in rows[0] and "waiting for a port" in rows[1] and "t: case 2" in rows[2]


def test_a_case_counts_once_when_it_ends_and_a_debt_is_one_more_step():
    progress, info = Progress(lambda: False, lists_failures=False), CaseInfo("s", "t", 0, 1, "a")
    step, ended = info._replace(role=Role.TEARDOWN, debt=1), CaseResult(info, Status.PASSED)
    progress(RunStarted("", 0, None, False, [SuiteOutline("s", "", 1)], None))
    for event in (CaseStarted(info), DebtOwed(step, "rm", (), "", Role.TEST), CaseEnded(ended)):
        progress(event)
    (foot,) = progress.frame(80, 24)
    assert "1/2 cases" in foot.plain
    progress(CaseFinished(ended))
    progress(CaseStarted(step))
    row, foot = progress.frame(80, 24)
    assert "teardown: a" in row.plain and "1/2 cases" in foot.plain
