"""Read a CSV file as spreadsheets save it: any usual separator, a title, empty rows.

Cells may be separated by commas, semicolons, tabs or bars. Spaces around a cell count only inside
its quotes, and case, spaces and hyphens in a heading do not count.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from cctr.model.document import Row
from cctr.model.limits import TABLE_CASES
from cctr.model.source import Diagnostic, Span, parse_error, warning
from cctr.model.spelling import folded
from cctr.syntax.decoding import Unreadable

_SEPARATORS = ",;\t|"
# How far down a title may push the heading row.
_TITLE_ROWS = 20


def csv_layout(content: str, mentioned: set[str]) -> tuple[str, int]:
    """The separator, and how many rows stand above the one with the most `mentioned` names."""
    wanted = set(map(folded, mentioned))
    csv.field_size_limit(max(len(content), csv.field_size_limit()))
    scores = {}
    for rank, separator in enumerate(_SEPARATORS):
        for index, (cells, _, _) in enumerate(islice(_records(content, separator), _TITLE_ROWS)):
            hits = len(wanted.intersection(map(folded, cells)))
            scores[separator, index] = (hits, -index, len(cells), -rank)
    return max(scores, key=scores.__getitem__, default=(",", 0))


def csv_rows(content: str, path: str, mentioned: set[str], doubts: list[Diagnostic]) -> list[Row]:
    """The heading and the rows below it. Reading stops one row past the limit."""
    separator, heading = csv_layout(content, mentioned)
    rows = []
    for cells, line, source in islice(_records(content, separator), heading + TABLE_CASES + 2):
        if len(source) > 1 and not _quotes_pair_up(source, separator):
            hint = 'inside a quoted cell, a quote is written ""'
            raise Unreadable(
                parse_error(
                    "a quote in this row is never closed", Span(path, line), hint, code="open-quote"
                )
            )
        rows.append(Row(cells, Span(path, line)))
    if heading and (dropped := _could_be_data(rows[:heading], rows[heading], rows[heading + 1 :])):
        message = f"this row is left out, since line {rows[heading].span.line} is the heading"
        hint = "if this is the heading, spell it as the case does; a title may begin with '# '"
        doubts.append(warning("dropped-row", message, dropped.span, hint))
    return rows[heading:]


def _could_be_data(above: list[Row], heading: Row, data: list[Row]) -> Row | None:
    """The first row above the heading that has the shape of a heading or of data, not a title's."""
    named, shapes = _filled(heading), {_filled(row) for row in (heading, *data)}
    for row in above:
        filled = _filled(row)
        fits = len(row.cells) > max(named) and (filled in shapes or len(filled) > 1)
        if fits and not re.match(r"# |sep=.?$", row.cells[min(filled)]):
            return row
    return None


def _filled(row: Row) -> frozenset[int]:
    return frozenset(index for index, cell in enumerate(row.cells) if cell)


def _records(content: str, separator: str) -> Iterator[tuple[tuple[str, ...], int, list[str]]]:
    """The cells of each row that has any, with its first line's number and its lines."""
    source: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.StringIO(content, newline=""):
            source.append(line)
            yield line

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        stripped = list(map(str.strip, cells))
        if stripped != cells:
            stripped = list(_with_quoted_spaces(stripped, "".join(source), separator))
        if any(stripped):
            yield tuple(stripped), reader.line_num - len(source) + 1, source
        source = []


def _with_quoted_spaces(cells: list[str], row: str, separator: str) -> Iterator[str]:
    """The cells with the spaces that stood inside quotes, which `csv` does not tell apart."""
    fields = re.finditer(rf' *(?:"((?:[^"]++|"")*+)")?([^{separator}]*).?', row)
    for cell, field in zip(cells, fields, strict=False):
        is_quoted = field[1] and not field[2].strip()
        # As in a block, line ends after the last line do not count.
        yield field[1].replace('""', '"').rstrip("\r\n") if is_quoted else cell


def _quotes_pair_up(source: list[str], separator: str) -> bool:
    """Whether the row's quotes all close. A stray one would swallow the rows up to the next."""
    lines = (re.sub('" +', '"', line) for line in source)
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True
