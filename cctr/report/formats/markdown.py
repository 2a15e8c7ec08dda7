"""A job summary in GitHub's Markdown. Users' text appears only as code, where nothing is markup."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from cctr.check.context import shorten
from cctr.model.coverage import OperationCoverage
from cctr.model.events import LeftStep
from cctr.model.limits import counted
from cctr.model.result import CaseResult, Status
from cctr.model.source import Diagnostic
from cctr.report.failure import FailurePart, headline, sections, text_of
from cctr.report.grids import Matrix, MatrixRow, matrices, value_of
from cctr.report.left_behind import leftover_of
from cctr.report.run_record import (
    BROKEN,
    STATUS_WORDS,
    Run,
    State,
    SuiteRecord,
    count_words,
    outcome_of,
    scope_of,
)
from cctr.report.wording import diagnostic_text, located, one_line, printable

Item = TypeVar("Item")

# GitHub drops a summary of more than 1 MiB. The shares of all sections add up to less.
_FAILURES_BYTES = 500_000
_SECTION_BYTES = 60_000
_BLOCK_LENGTH = 6000
_SPAN_LENGTH = 300
_FACTS = 10
_GRID_ROWS = 50
_GRID_COLUMNS = 20
_STATE_MARKS = {
    State.PASSED: "✅",
    State.UNCHECKED: "⚪",
    State.RECOVERED: "🧹",
    State.BLOCKED: "⛔",
}
_MARKS = {Status.PASSED: "✅", Status.FAILED: "❌"}


def render(run: Run, artifacts_href: str | None = None) -> Iterator[str]:
    outcome = outcome_of(run)
    yield f"## {_STATE_MARKS.get(outcome.state, '❌')} {outcome.state}: {outcome.sentence}\n\n"
    took = f" in {run.seconds:.2f}s" if run.finished else ""
    yield f"{code(f'cctr {scope_of(run)}'.strip())}{took}\n"
    broken = [result for result in run.results() if result.status in BROKEN]
    red_grids = [grid for grid in matrices(run) if not BROKEN.isdisjoint(grid.counts())]
    if left := leftover_of(run):
        yield from section("Left behind", left.steps, _left_step)
        yield from (f"\n{label}:\n\n{_fenced(text)}" for label, text in left.facts[-_FACTS:])
    yield from section("Errors", outcome.errors, lambda error: _fenced(diagnostic_text(error)))
    yield from section("Failures", broken, _failure, _FAILURES_BYTES)
    yield from section("Blocked", run.blocked_groups(), _blocked)
    yield from section("Grids with failures", red_grids, _grid)
    yield from section("Warnings", outcome.warnings, _remark)
    yield from section("Notes", outcome.notes, _remark)
    if coverage := run.coverage():
        heading = row("Operation", "Seen", "Never seen", "Not described") + row(*[":--"] * 4)
        title = f"Coverage: {coverage.summary}"
        yield from section(title, coverage.most_urgent_first(), _operation, heading=heading)
    heading = row("Suite", "Cases", "Time") + row(":--", ":--", "--:")
    yield from section("Suites", run.suites, _suite, heading=heading)


def section(
    title: str,
    items: Sequence[Item],
    show: Callable[[Item], str],
    room: int = _SECTION_BYTES,
    heading: str = "",
) -> Iterator[str]:
    """A heading and as many of the items as fit into `room` bytes."""
    if items:
        yield f"\n### {title}\n\n{heading}"
    for index, item in enumerate(items):
        text = show(item)
        room -= len(text.encode())
        if room < 0:
            yield f"\n… and {len(items) - index:,} more, for which a summary has no room.\n"
            return
        yield text


def _ticks(text: str, least: int) -> str:
    """More backticks than the text has in a row, so that it cannot end its own quotation."""
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", text))])


def code(text: str) -> str:
    # GitHub's parser knows no code span with more than 80 backticks around it.
    text = re.sub("`{40}", "\\g<0> ", shorten(one_line(text), _SPAN_LENGTH)).strip()
    ticks = _ticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`" if text else ""


def _fenced(text: str, language: str = "text") -> str:
    # Nor does it count more than 255 in a fence.
    text = re.sub("`{200}", "\\g<0> ", shorten(text, _BLOCK_LENGTH))
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{text}\n{ticks}\n"


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def _failure(result: CaseResult) -> str:
    word = STATUS_WORDS[result.status].capitalize()
    text = f"#### {code(result.case.label)}\n\n{word}: {code(headline(result))}\n\n"
    found = sections(result)
    text += _fenced(
        text_of(result, [each for each in found if each.part is not FailurePart.EXHIBIT]), "diff"
    )
    # Each exhibit has a block of its own, so that a long one does not push out the others.
    for exhibit in (each for each in found if each.part is FailurePart.EXHIBIT):
        content = printable("\n".join(line.text for line in exhibit.lines))
        text += f"\n{code(exhibit.title)}\n\n{_fenced(content)}"
    return text + "\n"


def _left_step(left: LeftStep) -> str:
    lines = [left.command, *(f"With {name} = {text}" for name, text in left.values)]
    block = _fenced(printable("\n".join(lines)))
    return f"{code(left.step.label)}: {code(left.fate)}\n\n{block}\n"


def _blocked(group: list[CaseResult]) -> str:
    first = group[0]
    return f"- {counted(len(group), 'case')} of {code(first.case.suite)}: {code(first.reason)}\n"


def _remark(diagnostic: Diagnostic) -> str:
    return f"- {code(located(diagnostic))}\n"


def _suite(suite: SuiteRecord) -> str:
    took = f"{suite.seconds:.2f}s" if suite.finished else "unfinished" if suite.started else ""
    return row(code(suite.name), count_words(suite.counts()), took)


def _operation(operation: OperationCoverage) -> str:
    seen, unseen, gaps = (
        " ".join(map(code, statuses))
        for statuses in (operation.seen, operation.unseen, operation.gaps)
    )
    return row(code(operation.name), f"{seen} {operation.lack}".strip(), unseen, gaps)


def _grid(grid: Matrix) -> str:
    """A matrix as a table. Of a large one, only the rows with a failure are shown."""
    rows = grid.rows
    if len(rows) > _GRID_ROWS:
        rows = tuple(filter(MatrixRow.is_red, rows))[:_GRID_ROWS]
    columns = grid.columns[:_GRID_COLUMNS]
    text = f"{code(grid.title)} at {code(f'{grid.file}:{grid.line}')}"
    if (len(rows), len(columns)) != (len(grid.rows), len(grid.columns)):
        text += f": {len(rows)} of {len(grid.rows):,} rows"
        text += f", {len(columns)} of {len(grid.columns):,} columns"
    text += "\n\n" + row("", *map(code, columns)) + row(*[":--"] * (len(columns) + 1))
    for label, cells in rows:
        text += row(code(label), *(_cell(cell) if cell else "" for cell in cells[:_GRID_COLUMNS]))
    return text + "\n"


def _cell(cell: CaseResult) -> str:
    return f"{_MARKS.get(cell.status) or STATUS_WORDS[cell.status]} {code(value_of(cell))}"
