"""How a table differs from what it was, cell by cell."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import NamedTuple

from cctr.authoring.changes.constraints import loosens
from cctr.authoring.changes.contracts import Contract
from cctr.authoring.changes.directives import weakened_by
from cctr.authoring.changes.pairing import pair_up
from cctr.directives.tables import GRID
from cctr.model.change import Change, Impact
from cctr.model.plan import Case
from cctr.model.source import Span

# A wider table is paired by its first column alone, as trying each would cost their square.
_MOST_COLUMNS_TRIED = 30


class Row(NamedTuple):
    """One case of a table. In a grid, `heading` is that of the column which its cell is in."""

    cells: dict[str, str]
    heading: str
    number: int
    span: Span


def row_changes(before: Contract, after: Contract) -> Iterator[Change]:
    """A change for each case that it touches."""
    old, new = _rows(before), _rows(after)
    was, now = list(old[0].cells), list(new[0].cells)
    shared = [column for column in now if column in old[0].cells]
    grids = [item.case.settings[GRID] for item in (before, after)]
    names = [" by ".join(grid[:2]) if grid else "" for grid in grids]
    if set(was) != set(now) or names[0] != names[1]:
        texts = (
            ", ".join([*side, name]).strip(", ")
            for side, name in zip((was, now), names, strict=True)
        )
        yield from [Change(Impact.CHANGED, after.span, "the columns", *texts)] * len(new)
    value = grids[1].value if grids[1] else None
    pairs, gone, added = pair_up(old, new, _keys(shared))
    earlier, later = before.directives(), after.directives()
    waiting = [
        [(item.name, item.arguments) for item in side if "<<" in item.arguments]
        for side in (earlier, later)
    ]
    for first, second in pairs:
        if waiting[0] != waiting[1]:
            yield from weakened_by(earlier, later, first.cells | second.cells, second.cells)
        for column in shared:
            if first.cells[column] != second.cells[column]:
                what = _cell(second, column, value)
                cells = [row.cells[column] or "(empty)" for row in (first, second)]
                undone = second.cells | {column: first.cells[column]}
                is_weaker = loosens(after.case, column, *cells) or any(
                    weakened_by(later, later, undone, second.cells)
                )
                impact = Impact.WEAKENED if is_weaker else Impact.CHANGED
                yield Change(impact, second.span, what, *cells)
    for span, what, text in _unpaired(gone, new, before):
        yield Change(Impact.WEAKENED, span, f"{what} is gone", old=text)
    for span, what, text in _unpaired(added, old, after):
        yield Change(Impact.ADDED, span, what, new=text)


def _rows(contract: Contract) -> list[Row]:
    grid = contract.case.settings[GRID]
    return [_row(case, number, grid and grid.by) for number, case in enumerate(contract.rows)]


def _row(case: Case, number: int, by: str | None) -> Row:
    cells = {name: cell.text or "" for name, cell in (case.row or {}).items() if name != by}
    path, _, line = case.info.origin.rpartition(":")
    span = Span(path, int(line)) if path else case.info.span
    cell = case.info.cell
    return Row(cells, cell.column if cell else "", cell.row_number if cell else number, span)


def _key(columns: list[str], row: Row) -> Hashable:
    return row.heading, *(row.cells[column] for column in columns)


def _keys(columns: list[str]) -> Iterator[Callable[[Row], Hashable]]:
    """A row is the same one if all its cells are, or all but one, or the first."""
    yield partial(_key, columns)
    for index in reversed(range(1, len(columns) if len(columns) <= _MOST_COLUMNS_TRIED else 0)):
        yield partial(_key, columns[:index] + columns[index + 1 :])
    yield partial(_key, columns[:1])
    # Many rows expect the same, so one with another first cell must also keep its place.
    yield lambda row: (row.number, _key(columns[1:], row))


def _cell(row: Row, column: str, value: str | None) -> str:
    others = [text for name, text in row.cells.items() if name not in (column, value)]
    label = f" for {', '.join(others[:2])}" if others else ""
    return f"the cell under {row.heading if column == value else column}{label}"


def _unpaired(
    rows: list[Row], others: list[Row], home: Contract
) -> Iterator[tuple[Span, str, str]]:
    headings = {row.heading for row in others}
    grid = home.case.settings[GRID]
    for row in rows:
        if row.heading and row.heading not in headings:
            yield home.span, "a column", row.heading
        else:
            cells = (text for name, text in row.cells.items() if not grid or name != grid.value)
            yield row.span, "a row", " | ".join(cells)
