"""The results of each `%grid`, arranged as the matrix that its author drew."""

from collections import Counter
from typing import NamedTuple

from cctr.model.plan import Cell
from cctr.model.result import GREEN, CaseResult, Status
from cctr.report.run_record import Run


class MatrixRow(NamedTuple):
    """A row of a matrix. A cell is None where that case has no result."""

    label: str
    cells: tuple[CaseResult | None, ...]

    def is_red(self) -> bool:
        return any(cell and cell.status not in GREEN for cell in self.cells)


class Matrix(NamedTuple):
    """The results of one `%grid`. `title` is the case's name as written."""

    suite: str
    file: str
    line: int
    title: str
    columns: tuple[str, ...]
    rows: tuple[MatrixRow, ...]

    def counts(self) -> Counter[Status]:
        return Counter(cell.status for row in self.rows for cell in row.cells if cell)


def value_of(cell: CaseResult) -> str:
    """The text that the table has in a case's cell."""
    return cell.case.cell.value if cell.case.cell else ""


def matrices(run: Run) -> list[Matrix]:
    """The matrices of a run, by suite and file, without rows of which no case was selected."""
    grids: dict[tuple[str, int], list[tuple[Cell, CaseResult]]] = {}
    for result in run.results():
        if cell := result.case.cell:
            grids.setdefault((result.case.file, cell.line), []).append((cell, result))
    return [_matrix(placed) for placed in grids.values()]


def _matrix(placed: list[tuple[Cell, CaseResult]]) -> Matrix:
    columns = tuple(dict.fromkeys(cell.column for cell, _ in placed))
    found: dict[tuple[int, str], dict[str, CaseResult]] = {}
    for cell, result in placed:
        found.setdefault((cell.row_number, cell.row), {})[cell.column] = result
    rows = tuple(
        MatrixRow(label, tuple(map(found[number, label].get, columns)))
        for number, label in sorted(found)
    )
    first, result = placed[0]
    return Matrix(result.case.suite, result.case.file, first.line, first.title, columns, rows)
