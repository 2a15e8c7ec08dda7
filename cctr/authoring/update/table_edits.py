"""Write new cells into a table, in a corpus file or a CSV file, and leave its other bytes alone."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from rich.cells import cell_len

from cctr.directives.families.tables import EACH, GRID
from cctr.directives.resolver import read_arguments
from cctr.model.document import CaseText, Document, Row
from cctr.model.observation import Refused
from cctr.model.plan import Case
from cctr.model.result import NewCell
from cctr.model.source import Invalid, Span
from cctr.model.spelling import folded
from cctr.plan.spreadsheet import csv_layout, csv_rows
from cctr.plan.table_cases import mentions
from cctr.sources import format_of
from cctr.sources.plain import BAR, is_rule
from cctr.syntax.decoding import Unreadable, decode

_NO_READ_BACK = "the table would not read back with just these cells changed"


class CellAddress(NamedTuple):
    """Where a cell is written: the real path of its file, its row's line and its column's name."""

    path: str
    line: int
    column: str


class CellEdit(NamedTuple):
    """A new cell, with the case that asked for it."""

    case: Case
    cell: NewCell

    @property
    def path(self) -> str:
        return self.case.info.origin.rpartition(":")[0] or self.case.info.file

    @property
    def line(self) -> int:
        return int(self.case.info.origin.rpartition(":")[2] or self.case.info.line)

    @property
    def column(self) -> str:
        """Under `%grid`, one name stands for each of several columns in turn."""
        grid, place = self.case.settings[GRID], self.case.info.cell
        return place.column if grid and place and self.cell.name == grid.value else self.cell.name

    @property
    def address(self) -> CellAddress:
        return CellAddress(os.path.realpath(self.path), self.line, folded(self.column))


class CellReaders:
    """Counts the cases that read each cell, whether or not they were selected for this run."""

    def __init__(self, documents: Iterable[Document]) -> None:
        # By file and column: the lines of the table, or None for a CSV file, and its readers.
        self._readers = defaultdict[tuple[str, str], list[tuple[set[int] | None, int]]](list)
        for document in documents:
            for text in document.cases:
                with suppress(Invalid):
                    self._add(text, document)

    def _add(self, text: CaseText, document: Document) -> None:
        if not (each := next(iter(EACH.among(text.directives)), None)):
            return
        path = os.path.realpath(read_arguments(each) or document.path)
        lines = {row.span.line for row in each.rows} or None
        spread = _spread_columns(text)
        counts = dict.fromkeys(map(folded, spread), 1)
        names = mentions(text, document.directives).anywhere
        counts |= dict.fromkeys(map(folded, names), max(len(spread), 1))
        for column, count in counts.items():
            self._readers[path, column].append((lines, count))

    def of(self, cell: CellAddress) -> int:
        readers = self._readers[cell.path, cell.column]
        return sum(count for lines, count in readers if lines is None or cell.line in lines)


def _spread_columns(text: CaseText) -> tuple[str, ...]:
    grids = GRID.among(text.directives)
    return tuple(read_arguments(grids[0]).columns) if grids else ()


def with_cells(content: bytes, path: str, edits: Sequence[CellEdit]) -> bytes:
    """The file with these cells. Raises Refused unless it reads back with just these changed."""
    try:
        return (_in_csv if edits[0].case.info.origin else _in_corpus)(content, path, edits)
    except Unreadable as unreadable:
        raise Refused(str(unreadable)) from None


def _column_number(heading: Row, column: str) -> int:
    names = [cell.strip() for cell in heading.cells]
    found = [n for n, name in enumerate(names) if name == column]
    found = found or [n for n, name in enumerate(names) if folded(name) == folded(column)]
    if not found:
        raise Refused("the file was edited while its cases ran")
    return found[0]


def _changed(rows: Iterable[Row], new: Mapping[int, Mapping[int, str]]) -> list[list[str]]:
    """The cells of each row, with the `new` ones by line and column."""
    return [
        [new.get(row.span.line, {}).get(n, cell) for n, cell in enumerate(row.cells)]
        for row in rows
    ]


def _in_corpus(content: bytes, path: str, edits: Sequence[CellEdit]) -> bytes:
    tables: dict[Span, tuple[tuple[Row, ...], dict[int, dict[int, str]]]] = {}
    new = defaultdict[int, dict[int, str]](dict)
    for edit in edits:
        each = EACH.among(edit.case.text.directives)[0]
        number = _column_number(each.rows[0], edit.column)
        columns = tables.setdefault(each.span, (each.rows, {}))[1]
        columns.setdefault(number, {})[edit.line] = new[edit.line][number] = edit.cell.new
    lines = content.decode().split("\n")
    for rows, columns in tables.values():
        # What stands before a row's first bar is its margin, and counts as a piece too.
        pieces = {n: re.split(BAR, lines[n - 1]) for n in (row.span.line for row in rows)}
        rule = rows[1].span.line if is_rule(rows[1].cells) else 0
        if not rule and is_rule(_changed(rows[1:2], new)[0]):
            raise Refused("the table's first row would be read as the rule below its heading")
        for number, values in columns.items():
            _write_column(pieces, number + 1, values, rule)
            if rule:
                new[rule][number] = pieces[rule][number + 1].strip()
        for line, row in pieces.items():
            lines[line - 1] = "|".join(row)
    result = "\n".join(lines).encode()
    if _changed(_all_rows(result, path), {}) != _changed(_all_rows(content, path), new):
        raise Refused(_NO_READ_BACK)
    return result


def _all_rows(content: bytes, path: str) -> Iterator[Row]:
    cases = format_of(path).parse(decode(content, path), path).cases
    return (row for case in cases for item in case.directives for row in item.rows)


def _write_column(
    pieces: dict[int, list[str]], place: int, values: Mapping[int, str], rule: int
) -> None:
    """Put values into a column, by line. If it was aligned it stays so, and widens if it must."""
    column = {line: row[place] for line, row in pieces.items()}
    is_closed = all(len(row) > place + 1 for row in pieces.values())
    width_of = _measure([t for line, t in column.items() if line != rule]) if is_closed else None
    texts = {line: value.replace("|", "\\|") for line, value in values.items()}
    if not width_of:
        for line, text in texts.items():
            before, old, after = _margins(column[line])
            pieces[line][place] = before + text + after if old else f" {text}{after}"
        return
    filled = [_margins(text) for line, text in column.items() if line != rule and text.strip()]
    left, right = (min((cell[side] for cell in filled), key=len) for side in (0, 2))
    is_right_aligned = re.fullmatch("-+:", column.get(rule, "").strip()) or any(
        len(before) > len(after) and after == right for before, _, after in filled
    )
    left, right = (left[-1:], right) if is_right_aligned else (left, right[:1])
    old_width = width_of(next(iter(column.values())))
    width = max(old_width, *(width_of(left + text + right) for text in texts.values()))
    for line, old in column.items():
        cell = left + texts[line] + right if line in texts else old
        if line != rule:
            gap = " " * (width - width_of(cell))
            pieces[line][place] = gap + cell if is_right_aligned else cell + gap
        elif len(old) == old_width:
            pieces[line][place] = old.replace("-", "-" * (1 + width - old_width), 1)


def _margins(cell: str) -> tuple[str, str, str]:
    """The space before a cell's text, the text, and the space after it."""
    text = cell.strip()
    start = cell.index(text)
    return cell[:start], text, cell[start + len(text) :]


def _measure(cells: Sequence[str]) -> Callable[[str], int] | None:
    """The way of counting by which these cells are equally wide: on a screen, or by characters."""
    measures: tuple[Callable[[str], int], ...] = (cell_len, len)
    return next((measure for measure in measures if len(set(map(measure, cells))) == 1), None)


def _in_csv(content: bytes, path: str, edits: Sequence[CellEdit]) -> bytes:
    first = edits[0].case.text
    names = mentions(first, ()).anywhere.union(_spread_columns(first))
    text = decode(content, path)
    separator, rows = csv_layout(text, names)[0], csv_rows(text, path, names, [])
    cells = {row.span.line: row.cells for row in rows}
    new = defaultdict[int, dict[int, str]](dict)
    for edit in edits:
        number = _column_number(rows[0], edit.column)
        if cells.get(edit.line, ())[number : number + 1] != (edit.cell.old,):
            raise Refused("the file was edited while its cases ran")
        new[edit.line][number] = edit.cell.new
    source = content.decode()
    starts = [0, *(found.end() for found in re.finditer(r"\r\n|[\r\n]", source))]
    field = re.compile(rf'( *)("(?:[^"]++|"")*+")?([^{separator}\r\n]*)')
    written, done = list[str](), 0
    for line in sorted(new):
        start = starts[line - 1]
        for number in range(max(new[line]) + 1):
            old = field.match(source, start)
            assert old
            if number in new[line]:
                written += source[done:start], _field(new[line][number], old, separator)
                done = old.end()
            start = old.end() + 1
    result = "".join([*written, source[done:]]).encode()
    if _changed(csv_rows(decode(result, path), path, names, []), {}) != _changed(rows, new):
        raise Refused(_NO_READ_BACK)
    return result


def _field(value: str, old: re.Match[str], separator: str) -> str:
    """A value as a CSV field, in quotes if it needs them or the old one had them."""
    before, quoted, rest = old.groups()
    if quoted or value != value.strip() or any(mark in value for mark in f'"\n{separator}'):
        value = '"' + value.replace('"', '""') + '"'
        value = value.replace("\n", "\r\n") if "\r\n" in (quoted or "") else value
    return before + value + rest[len(rest.rstrip()) :]
