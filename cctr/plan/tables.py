"""Turn `%each` and `%grid` into one row of constants per case."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from cctr.model.document import CaseText, Directive, Row
from cctr.model.limits import TABLE_CASES
from cctr.model.plan import Binding, Cell
from cctr.model.source import Invalid, Span, likely_spelling, parse_error, warning
from cctr.model.units import counted
from cctr.plan.load import Loader
from cctr.plan.settings import read_arguments
from cctr.syntax.arguments import Grid
from cctr.syntax.placeholders import Earlier, Mistyped, scan

_SEPARATORS = ",;\t|"
# How far down a title may push the heading row of a CSV file.
_TITLE_ROWS = 20


class Entry(NamedTuple):
    """The constants of one case."""

    row: dict[str, Binding]
    span: Span
    cell: Cell | None = None


class _Broken(Exception):
    def __init__(self, message: str, span: Span, hint: str = "") -> None:
        self.diagnostic = parse_error(message, span, hint)


def expand(text: CaseText, known: set[str], loader: Loader) -> list[Entry]:
    """The entries of a case that has `%each`, or none if its table is wrong."""
    directives = {directive.name: directive for directive in text.directives}
    each = directives["each"]
    try:
        grid = _grid(directives["grid"]) if "grid" in directives else None
        mentioned = _mentioned(text) | set(grid.columns if grid else ())
        columns, rows = _table(each, mentioned, loader)
        if len(rows) * len(grid.columns if grid else "1") > TABLE_CASES:
            raise _Broken(f"the table is past the limit of {TABLE_CASES:,} cases", each.span)
        if grid:
            _check_grid(grid, columns, directives["grid"].start)
        offered = {*columns, *(grid[:2] if grid else ())}
        _check_spelling(mentioned - known, offered, each.span, loader)
    except _Broken as broken:
        loader.diagnostics.append(broken.diagnostic)
        return []
    return list(_entries(text, columns, rows, grid))


def _grid(directive: Directive) -> Grid:
    try:
        grid = read_arguments(directive)
    except Invalid as invalid:
        raise _Broken(invalid.message, directive.start, invalid.hint) from None
    assert isinstance(grid, Grid)
    return grid


def _mentioned(text: CaseText) -> set[str]:
    names = {name for constraint in text.constraints for name, _ in constraint.names}
    arguments = [directive.arguments for directive in text.directives]
    for _, _, found in scan("\n".join([text.name, text.command, text.expected, *arguments])):
        inner = found[0] if isinstance(found, Earlier | Mistyped) else found
        names.add(getattr(inner, "name", ""))
    return names - {""}


def _table(each: Directive, mentioned: set[str], loader: Loader) -> tuple[list[str], list[Row]]:
    path = str(read_arguments(each))
    if path and each.rows:
        raise _Broken("'%each' takes a file or the rows below it, not both", each.span)
    if path:
        content = loader.text(path, each.start)
        if content is None:
            raise _Broken("the table of this case cannot be read", each.span)
        rows = _csv_rows(content, path, mentioned)
    else:
        rows = [row for row in each.rows if any(row.cells)]
        second = rows[1].cells if len(rows) > 1 else ("",)
        # A Markdown rule, though a lone dash is taken for data.
        if second != ("-",) and all(re.fullmatch(r":?-+:?", cell) for cell in second):
            del rows[1]
    if len(rows) < 2:
        raise _Broken("the table has no rows", each.span, "a heading row comes first, then data")
    heading, *rows = rows
    columns = list(heading.cells)
    for index, column in enumerate(columns):
        if column and column in columns[:index]:
            raise _Broken(f"the table has two columns named '{column}'", heading.span)
    # A spreadsheet pads some rows with empty cells, where a person does not.
    width = len(columns)
    while path and not columns[width - 1]:
        width -= 1
    for row in rows:
        if (
            len(row.cells) < width
            or any(row.cells[width:])
            or (not path and len(row.cells) > width)
        ):
            message = f"this row has {counted(len(row.cells), 'cell')} but the heading has {width}"
            raise _Broken(message, row.span, "" if path else "write a '|' inside a cell as '\\|'")
        if "" in columns and any(
            cell and not name for name, cell in zip(columns, row.cells, strict=False)
        ):
            raise _Broken("this row has a cell under a column without a name", row.span)
    return columns[:width], rows


def _csv_rows(content: str, path: str, mentioned: set[str]) -> list[Row]:
    """The heading is the first row with the most of the names that the case mentions."""
    wanted = {_folded(name) for name in mentioned}
    csv.field_size_limit(max(len(content), csv.field_size_limit()))
    scores = {}
    for rank, separator in enumerate(_SEPARATORS):
        rows = _split(content, path, separator, strict=False)
        for index, row in zip(range(_TITLE_ROWS), rows, strict=False):
            hits = len(wanted.intersection(map(_folded, row.cells)))
            scores[separator, index] = (hits, -index, len(row.cells), -rank)
    separator, heading = max(scores, key=scores.__getitem__, default=(",", 0))
    rows = _split(content, path, separator, strict=True)
    return [row for _, row in zip(range(heading + TABLE_CASES + 2), rows, strict=False)][heading:]


def _split(content: str, path: str, separator: str, strict: bool) -> Iterator[Row]:
    lines = io.StringIO(content, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        runs_to_the_end = strict and reader.line_num == len(lines) > line
        if runs_to_the_end and "".join(lines[line - 1 :]).count('"') % 2:
            raise _Broken("a quote in this row is never closed", Span(path, line))
        stripped = tuple(cell.strip() for cell in cells)
        if any(stripped):
            yield Row(stripped, Span(path, line))
        line = reader.line_num + 1


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _check_grid(grid: Grid, columns: list[str], span: Span) -> None:
    for column in grid.columns:
        if column not in columns:
            hint = likely_spelling(column, columns) or f"it has {', '.join(columns)}"
            raise _Broken(f"the table has no column '{column}'", span, hint)
    if not grid.columns or len(set(grid.columns)) < len(grid.columns):
        raise _Broken("'%grid' must name each of its columns once", span)
    for name in (grid.value, grid.by):
        if grid.value == grid.by or (name in columns and name not in grid.columns):
            raise _Broken(f"the name '{name}' is taken", span)


def _check_spelling(mentioned: set[str], columns: set[str], span: Span, loader: Loader) -> None:
    """A misspelt column in the expected block would capture anything, and always pass."""
    unused = columns - mentioned
    folded = {_folded(column): column for column in unused}
    for name in sorted(mentioned - columns):
        message = f"the table has no column '{name}'"
        if _folded(name) in folded:
            raise _Broken(message, span, f"its heading says '{folded[_folded(name)]}'")
        if hint := likely_spelling(name, unused, cutoff=0.8):
            loader.diagnostics.append(warning("unused-column", message, span, hint))


def _entries(
    text: CaseText, columns: list[str], rows: list[Row], grid: Grid | None
) -> Iterator[Entry]:
    constants: dict[str, Binding] = {}

    def constant(cell: str) -> Binding:
        return constants.get(cell) or constants.setdefault(cell, Binding(cell, constant=True))

    for number, row in enumerate(rows):
        cells = {
            name: constant(cell) for name, cell in zip(columns, row.cells, strict=False) if name
        }
        if grid is None:
            yield Entry(cells, row.span)
            continue
        label = " ".join(str(cell.text) for name, cell in cells.items() if name not in grid.columns)
        for column in grid.columns:
            place = Cell(text.line, text.name, number, label, column, str(cells[column].text))
            yield Entry(
                {**cells, grid.by: constant(column), grid.value: cells[column]}, row.span, place
            )
