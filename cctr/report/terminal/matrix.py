"""A `%grid` as the matrix that its author drew, with a verdict in each cell."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.text import Text

from cctr.model.result import CaseResult, Status
from cctr.model.units import counted
from cctr.report.grids import Matrix, value_of
from cctr.report.run_record import STATUS_DISPLAY
from cctr.report.terminal.lines import fitted, plain, safe
from cctr.report.wording import signed

_MOST_ROWS = 50
_WIDEST_CELL = 16
_GAP = "  "


def matrix_lines(matrix: Matrix, verbose: bool, width: int) -> Iterator[Text]:
    """Columns that do not fit go into a further table below."""
    yield plain(matrix.title, "bold")
    yield plain(f"{_GAP}{matrix.file}:{matrix.line}", "dim")
    rows = list(matrix.rows)
    if len(rows) > _MOST_ROWS and not verbose:
        rows = [row for row in rows if row.is_red()][:_MOST_ROWS]
    if rows:
        widths = [
            _widest([name, *(_words(row.cells[index]) for row in rows)], _WIDEST_CELL)
            for index, name in enumerate(matrix.columns)
        ]
        spare = width - len(_GAP) - sum(len(_GAP) + each for each in widths)
        labels = _widest([row.label for row in rows], max(spare, width // 3))
        for band in _bands(widths, width - len(_GAP) - labels):
            heading = [fitted(matrix.columns[n], widths[n], "bold", pad=True) for n in band]
            yield _line(fitted("", labels, pad=True), heading)
            for row in rows:
                cells = [_cell(row.cells[n], widths[n]) for n in band]
                yield _line(fitted(row.label, labels, pad=True), cells)
    if hidden := len(matrix.rows) - len(rows):
        yield plain(f"{_GAP}… {counted(hidden, 'row')} not shown; -v shows them", "dim")


def _widest(texts: list[str], most: int) -> int:
    return max(1, min(most, max(cell_len(safe(text[:200]).replace("\t", " ")) for text in texts)))


def _bands(widths: list[int], room: int) -> list[list[int]]:
    bands: list[list[int]] = []
    left = 0
    for index, width in enumerate(widths):
        if left < len(_GAP) + width:
            bands.append([])
            left = room
        bands[-1].append(index)
        left -= len(_GAP) + width
    return bands


def _words(cell: CaseResult | None) -> str:
    return str(signed(STATUS_DISPLAY[cell.status].style, value_of(cell))) if cell else ""


def _cell(cell: CaseResult | None, width: int) -> Text:
    style = STATUS_DISPLAY[cell.status].colour if cell else ""
    if cell and cell.status is Status.FAILED:
        style += " reverse"
    text = fitted(_words(cell), width, style)
    return Text.assemble(text, " " * (width - text.cell_len))


def _line(label: Text, cells: list[Text]) -> Text:
    line = Text(_GAP).join([Text(), label, *cells])
    line.rstrip()
    return line
