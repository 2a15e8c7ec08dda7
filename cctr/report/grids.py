"""Gather the cases of each `%grid` into the matrix that its author drew."""

from collections import Counter
from typing import NamedTuple

from cctr.model.plan import Cell
from cctr.model.result import CaseResult, Status
from cctr.report.run import Run


class Verdict(NamedTuple):
    """One cell: `value` is what the table says there."""

    value: str
    result: CaseResult


class Row(NamedTuple):
    """A cell for each column of the matrix, and None where that case has no result."""

    label: str
    cells: tuple[Verdict | None, ...]


class Matrix(NamedTuple):
    """`title` is the case's name as written, and `line` is where the case starts."""

    suite: str
    file: str
    line: int
    title: str
    columns: tuple[str, ...]
    rows: tuple[Row, ...]

    def counts(self) -> Counter[Status]:
        return Counter(cell.result.status for row in self.rows for cell in row.cells if cell)


def matrices(run: Run) -> list[Matrix]:
    """In the order of suites and files. A row of which no case was selected is left out."""
    grids: dict[tuple[str, int], list[tuple[Cell, CaseResult]]] = {}
    for result in run.results():
        if cell := result.case.cell:
            grids.setdefault((result.case.file, cell.line), []).append((cell, result))
    return [_matrix(placed) for placed in grids.values()]


def _matrix(placed: list[tuple[Cell, CaseResult]]) -> Matrix:
    columns = tuple(dict.fromkeys(cell.column for cell, _ in placed))
    found: dict[tuple[int, str], dict[str, Verdict]] = {}
    for cell, result in placed:
        found.setdefault((cell.row_number, cell.row), {})[cell.column] = Verdict(cell.value, result)
    rows = tuple(
        Row(label, tuple(map(found[number, label].get, columns))) for number, label in sorted(found)
    )
    first, result = placed[0]
    return Matrix(result.case.suite, result.case.file, first.line, first.title, columns, rows)
