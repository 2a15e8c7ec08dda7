"""Turn `%each` and `%grid` into one row of constants for each case."""

import json
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Set
from functools import cache
from typing import NamedTuple

from cctr.directives.families.environment import SECRET
from cctr.directives.families.tables import EACH, GRID, Grid
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import expressions_in, in_arguments, read_arguments
from cctr.model.document import Capture, CaseText, Directive, Quoted, Reference, Row, Template
from cctr.model.limits import TABLE_CASES, counted
from cctr.model.plan import Binding, Case, Cell
from cctr.model.source import Diagnostic, Invalid, Span, parse_error, warning
from cctr.model.spelling import closest, folded, unknown_word
from cctr.plan.inheritance import Scope
from cctr.plan.load import Loader
from cctr.sources.plain import is_rule
from cctr.syntax.decoding import Unreadable
from cctr.syntax.placeholders import (
    Earlier,
    Mistyped,
    filled_name,
    references,
    scan,
    split_template,
)

_EXPECTATIONS = {name for name, entry in REGISTRY.items() if entry.is_expectation}


class Mentions(NamedTuple):
    """The names in a case: those that shape what is run, those that judge it, and all of them."""

    sent: set[str]
    checked: set[str]
    anywhere: set[str]


def mentions(text: CaseText, inherited: tuple[Directive, ...]) -> Mentions:
    """The names that a case mentions, before it is known which of them are columns."""
    directives = inherited + text.inherited + text.directives
    expected = [item.arguments for item in directives if item.name in _EXPECTATIONS]
    others = [item.arguments for item in directives if item.name not in _EXPECTATIONS]
    cells = [cell for directive in text.directives for row in directive.rows for cell in row.cells]
    sent, checked = _names(text.command, *others, *cells), _names(text.expected, *expected)
    checked.update(name for constraint in text.constraints for name, _ in constraint.names)
    lines = (line for directive in text.directives for line in expressions_in(directive))
    sent.update(name for line in lines for name, _ in line.names)
    return Mentions(sent, checked, sent | checked | _names(text.name))


def _names(*texts: str) -> set[str]:
    names = set()
    for _, _, found in scan("\n".join(texts)):
        inner = found[0] if isinstance(found, Earlier | Mistyped) else found
        if isinstance(inner, Reference | Capture):
            names.update(inner.names() if isinstance(inner, Reference) else [inner.name])
    return names


class TableCase(NamedTuple):
    """One case of a table, and its constants."""

    name: str
    row: dict[str, Binding]
    span: Span
    cell: Cell | None = None


class Table(NamedTuple):
    """A table as it was read. `used` holds, folded, what any case that reads it mentions."""

    span: Span
    heading: Row
    columns: list[str]
    rows: list[Row]
    grid: Grid | None
    names: Mentions
    used: set[str]
    is_doubted: bool

    def headings(self) -> dict[str, str]:
        """Each heading as it is written, by the name that the case knows its column by."""
        pairs = zip(self.columns, self.heading.cells, strict=False)
        return {name: cell.strip() for name, cell in pairs if name}

    def cells(self, *columns: str) -> set[str]:
        wanted = set(columns)
        places = [index for index, column in enumerate(self.columns) if column in wanted]
        return {row.cells[index] for row in self.rows for index in places} - {""}


class Tables:
    """The tables of a suite, by the place of their case."""

    def __init__(self) -> None:
        self.by_case: dict[Span, Table] = {}
        # Several cases may each use a part of one CSV file.
        self.used: dict[Span, set[str]] = {}

    def absorb(self, other: "Tables") -> None:
        """Take over the tables of another file, and leave `other` as it is."""
        for place, table in other.by_case.items():
            used = self.used.setdefault(table.heading.span, set())
            used |= table.used
            self.by_case[place] = table._replace(used=used)


def _broken(code: str, message: str, span: Span, hint: str = "") -> Unreadable:
    return Unreadable(parse_error(message, span, hint, code=code))


def expand(text: CaseText, scope: Scope, loader: Loader, tables: Tables) -> list[TableCase] | None:
    """The cases of a table. The list is empty if the table is wrong, and None if there is none."""
    tabled, grids = EACH.among(text.directives), GRID.among(text.directives)
    if not tabled:
        return None
    each, names = tabled[-1], mentions(text, scope.directives)
    mentioned = names.anywhere
    try:
        grid = _grid(grids[-1]) if grids else None
        spread = grid.columns if grid else ()
        rows = _rows(each, mentioned.union(spread), loader)
        if rows is None:
            return []
        if (len(rows) - 1) * max(len(spread), 1) > TABLE_CASES:
            raise _broken(
                "past-limit", f"the table is past the limit of {TABLE_CASES:,} cases", each.span
            )
        columns = _columns(rows, each)
        if not each.rows:
            columns = _as_the_case_spells(columns, mentioned.union(spread) - scope.names)
        if grid:
            _check_grid(grid, columns, grids[-1])
        offered = {*columns, *((grid.value, grid.by) if grid else ())} - {""}
        doubts = _doubts(text, mentioned, scope.names, offered, spread, each.span, loader)
    except Unreadable as broken:
        loader.diagnostics.append(broken.diagnostic)
        return []
    loader.diagnostics += doubts
    used = tables.used.setdefault(rows[0].span, set())
    used.update(map(folded, mentioned.union(spread).intersection(columns)))
    table = Table(each.span, rows[0], columns, rows[1:], grid, names, used, bool(doubts))
    tables.by_case[Span(each.span.path, text.line)] = table
    return _told_apart(list(_entries(text, columns, rows[1:], grid, mentioned)))


def _grid(directive: Directive) -> Grid:
    try:
        grid: Grid = read_arguments(directive)
    except Invalid as invalid:
        raise Unreadable(in_arguments(invalid, directive)) from None
    return grid


def _rows(each: Directive, mentioned: set[str], loader: Loader) -> list[Row] | None:
    """The heading and the data. If a file cannot be read, the loader has said why."""
    if path := read_arguments(each):
        if each.rows:
            raise _broken(
                "two-tables", "'%each' takes a file or the rows below it, not both", each.span
            )
        from cctr.plan.spreadsheet import csv_rows

        loader.tables.add(path)
        content = loader.text(path, each.start)
        return None if content is None else csv_rows(content, path, mentioned, loader.diagnostics)
    rows = list(each.rows)
    if len(rows) > 1 and is_rule(rows[1].cells):
        del rows[1]
    return rows


def _columns(rows: list[Row], each: Directive) -> list[str]:
    """The names in the heading, which every row must fit."""
    if len(rows) < 2:
        raise _broken(
            "no-rows", "the table has no rows", each.span, "a heading row comes first, then data"
        )
    columns = list(map(str.strip, rows[0].cells))
    for column, count in Counter(columns).items():
        if column and count > 1:
            raise _broken(
                "repeated-column", f"the table has two columns named '{column}'", rows[0].span
            )
    # A spreadsheet pads some rows with empty cells, where a person does not.
    is_typed = bool(each.rows)
    nameless = [index for index, column in enumerate(columns) if not column]
    padded = len(columns)
    while columns and not (is_typed or columns[-1]):
        columns.pop()
    width = len(columns)
    for cells, span in rows[1:]:
        if len(cells) < width or "".join(cells[padded:]).strip() or (is_typed and cells[width:]):
            message = f"this row has {counted(len(cells), 'cell')} but the heading has {width}"
            escape = "write a '|' inside a cell as '\\|'"
            hint = escape if is_typed else "put quotes around a cell that holds the separator"
            raise _broken("row-width", message, span, hint if len(cells) > width else "")
        for index in nameless:
            if index < len(cells) and cells[index].strip():
                message = f"this row has a cell in column {index + 1}, which has no heading"
                raise _broken("no-heading", message, span, "give it one, such as 'Notes'")
    return columns


def _as_the_case_spells(columns: list[str], names: set[str]) -> list[str]:
    """The columns under the case's own names, such as `unit_price` for `Unit price`."""
    spellings = {folded(name): name for name in sorted(names.difference(columns))}
    counts = Counter(map(folded, columns))
    return [
        spellings.get(folded(column), column)
        if column and column not in names and counts[folded(column)] == 1
        else column
        for column in columns
    ]


def _check_grid(grid: Grid, columns: list[str], directive: Directive) -> None:
    present, spread, span = set(columns), set(grid.columns), directive.start
    for column in grid.columns:
        if column not in present:
            message, hint = f"the table has no column '{column}'", f"it has {', '.join(columns)}"
            offset = directive.arguments.index(":")
            found = unknown_word(message, column, columns, offset, hint, code="unknown-column")
            raise Unreadable(found.at(span, directive.arguments))
    if not spread or len(spread) < len(grid.columns):
        raise _broken("repeated-column", "'%grid' must name each of its columns once", span)
    for name in (grid.value, grid.by):
        if grid.value == grid.by or name in present - spread:
            raise _broken("redefined-name", f"the name '{name}' is taken", span)


def _doubts(
    text: CaseText,
    mentioned: set[str],
    known: set[str],
    columns: set[str],
    spread: Iterable[str],
    span: Span,
    loader: Loader,
) -> list[Diagnostic]:
    """Warnings about names that may be misspelt columns, which in a block would match anything."""
    unused = columns - mentioned
    spellings = {folded(column): column for column in unused}
    in_name = {reference.name for reference in references(text.name)} - known
    listed = f"the columns are {', '.join(sorted(columns)[:10])}"
    doubts = []

    def respelt(found: Diagnostic, name: str, column: str) -> Diagnostic:
        pattern = rf"(?:<<=?|\{{\{{ *|^\W*\*.*?\b)({name})\b"
        place = loader.find(pattern, span.path, range(text.line, text.end + 1))
        return found.with_fix(column, place) if place and column.isidentifier() else found

    for name in sorted(name for name in mentioned - columns if name[0] not in "_$"):
        message = f"the table has no column '{name}'"
        if folded(name) in spellings and name not in known:
            column = spellings[folded(name)]
            error = parse_error(
                message, span, f"its heading says '{column}'", code="unknown-column"
            )
            raise Unreadable(respelt(error, name, column))
        # In a name, where nothing captures, any column may have been meant.
        candidates = columns if name in in_name else unused
        # A grid uses the columns that it spreads, so they cast no doubt on a name that has a value.
        near = closest(name, candidates.difference(spread) if name in known else candidates)
        if (near and len(name) > 2) or name in in_name:
            hint = f"did you mean '{near}'?" if near else listed
            doubts.append(respelt(warning("unused-column", message, span, hint), name, near))
    if not doubts and unused == columns:
        message = "the case uses no column of its table, so every row checks the same"
        doubts.append(warning("unused-column", message, span, listed))
    return doubts


def _entries(
    text: CaseText, columns: list[str], rows: list[Row], grid: Grid | None, mentioned: set[str]
) -> Iterator[TableCase]:
    constant = cache(lambda cell: Binding(cell, constant=True))
    spread = set(grid.columns if grid else ())
    for number, row in enumerate(rows):
        cells = {name: cell for name, cell in zip(columns, row.cells, strict=False) if name}
        # Were each case of a grid to hold its whole row, a wide one would cost its square.
        shared = {
            n: constant(cell) for n, cell in cells.items() if n not in spread or n in mentioned
        }
        if grid is None:
            yield TableCase(filled_name(text.name, shared), shared, row.span)
            continue
        label = " ".join(cell for name, cell in cells.items() if name not in spread)
        for column in grid.columns:
            own = {**shared, grid.by: constant(column), grid.value: constant(cells[column])}
            place = Cell(text.line, text.name, number, label, column, cells[column])
            yield TableCase(filled_name(text.name, own), own, row.span, place)


def _told_apart(entries: list[TableCase]) -> list[TableCase]:
    """The cases, with their cells added to the names that would otherwise be the same."""
    counts = Counter(entry.name for entry in entries)

    def named(entry: TableCase) -> TableCase:
        name, row, span, cell = entry
        if counts[name] > 1:
            cells = (cell.row, cell.column) if cell else (str(item.text) for item in row.values())
            name = f"{name} [{', '.join(cells)}]"
        return TableCase(" ".join(name.splitlines()), row, span, cell)

    return list(map(named, entries))


class CellReader:
    """Completes the cases of one table.

    `known` are the names that are defined before it, and `used` those that its case mentions.
    """

    def __init__(self, known: Set[str], used: Container[str], loader: Loader) -> None:
        self.known = known
        self.used = used
        self.loader = loader
        self.doubted: set[str] = set()

    def completed(self, case: Case, span: Span) -> Case:
        """The case of one row, with its secret columns and the references in its cells."""
        case = _with_secret_columns(case)
        row = dict(case.row or {})
        marked = {name: cell.text for name, cell in row.items() if cell.text and "<<" in cell.text}
        if not marked:
            return case
        plain, uses = row.keys() - marked.keys(), set(case.uses)
        if case.info.origin:
            for name in filter(self.used.__contains__, marked):
                row[name] = row[name]._replace(text=self.as_text(marked[name], plain, span))
            return case._replace(row=row)

        def is_reference(found: Reference) -> bool:
            names = [name for name in found.names() if name[0] != "$" and name not in plain]
            if unknown := [name for name in names if name not in self.known]:
                self.doubt(unknown[0], found, case, plain)
                return False
            uses.update(names)
            return True

        cells: dict[str, Template] = {}
        for name, text in marked.items():
            parts = split_template(text, is_reference)
            if any(isinstance(part, Reference) for part in parts):
                cells[name] = parts
            else:
                row[name] = row[name]._replace(text="".join(map(str, parts)))
        return case._replace(row=row, cells=cells, uses=frozenset(uses))

    def as_text(self, cell: str, columns: Set[str], span: Span) -> str:
        """The text of a CSV file's cell, in which nothing is filled. A reference gets a warning."""

        def lookalikes(text: str) -> list[Reference]:
            return [
                found
                for found in references(text)
                if found.name[0] == "$"
                or found.name in self.known
                or folded(found.name) in map(folded, columns)
            ]

        for found in lookalikes(cell):
            if found.name not in self.doubted:
                self.doubted.add(found.name)
                message = f"a CSV file's cells are text, so {found.source} stays as it is"
                hint = f"move it into the case, or the table below '%each'\n{_way_out(found)}"
                self.loader.diagnostics.append(warning("unknown-reference", message, span, hint))
        for offset, source, mark in reversed(list(scan(cell))):
            if isinstance(mark, Quoted) and lookalikes(mark.text):
                cell = cell[:offset] + mark.text + cell[offset + len(source) :]
        return cell

    def doubt(self, name: str, found: Reference, case: Case, columns: Set[str]) -> None:
        if name not in self.doubted:
            self.doubted.add(name)
            message = f"nothing defines '{name}' here, so {found.source} stays as it is"
            near, row = closest(name, {*self.known, *columns}), case.info.span
            hint = (near and f"did you mean '{near}'?\n") + _way_out(found)
            span = self.loader.find(f"({re.escape(found.source)})", row.path, [row.line])
            doubt = warning("unknown-reference", message, span or row, hint)
            if span:
                doubt = doubt.with_fix(found.source.replace(name, near, 1) if near else None)
                doubt = doubt.with_fix(f"<<{json.dumps(found.source)}>>")
            self.loader.diagnostics.append(doubt)


def _way_out(found: Reference) -> str:
    return f"if the text is meant, write <<{json.dumps(found.source)}>>"


def _with_secret_columns(case: Case) -> Case:
    """The case with each column secret that `%secret` names in another spelling."""
    if not (declared := case.settings[SECRET]):
        return case
    wanted = set(map(folded, declared))
    more = [name for name in case.row or () if name not in declared and folded(name) in wanted]
    if not more:
        return case
    return case._replace(settings=case.settings.changed(SECRET, (*declared, *more)))
