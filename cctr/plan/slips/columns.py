"""Find the columns of a table that were meant to be checked, and are not."""

import re
from collections.abc import Iterator

from cctr.directives.tables import Grid
from cctr.model.document import Capture, Kind
from cctr.model.source import Diagnostic, warning
from cctr.model.spelling import folded
from cctr.plan.tables import Table

_KIND = "unused-column"
IF_A_NOTE = "if the column is a note, begin its heading with '_'"
_NOTE = re.compile(r"(?i)(note|comment|remark|description)s?|why")
_EXPECTED = {"expect", "expects", "expected", "want", "wanted"}
_NUMBER = r"-?\d+(\.\d+)?"
# Roughly what each type takes. Any other takes all text.
_FORMS = {
    Kind.INT: r"-?\d+",
    Kind.NUMBER: _NUMBER,
    Kind.WORD: r"\S+",
    Kind.JSON_STRING: r'".*',
    Kind.JSON_BOOL: "true|false",
    Kind.JSON_ARRAY: r"\[.*",
    Kind.JSON_OBJECT: r"\{.*",
}


def unused_columns(table: Table) -> Iterator[Diagnostic]:
    read = table.names.anywhere.union(table.grid.columns if table.grid else ())
    used = {folded(column): column for column in table.columns if column in read}
    for column in _unchecked(table):
        twin = used.get(folded(column), column)
        if twin != column and column not in read:
            message = f"nothing uses the column '{column}', since the case reads '{twin}'"
            yield warning(_KIND, message, table.span, f"remove or rename one of them\n{IF_A_NOTE}")
    if table.grid:
        yield from _idle_names(table, table.grid)
        yield from _left_out(table, table.grid)


def meant_column(capture: Capture, table: Table) -> str:
    """The column that a capture which nothing uses may have been meant to stand for."""
    beginnings, spare = tuple(_words(capture.name)), _spare(table)
    for column in _unchecked(table):
        words = _words(column)
        is_alike = any(word.startswith(beginnings) for word in words)
        if is_alike or (words & _EXPECTED and column in spare):
            return column
    # A type says that any such value will do, unless the case then compares no cell at all.
    is_typed = capture.kind is not Kind.UNTYPED
    if is_typed and (table.grid or not table.names.checked.isdisjoint(table.columns)):
        return ""
    form = re.compile(_FORMS.get(capture.kind, ".*"), re.DOTALL)
    for column in spare:
        if (cells := table.cells(column)) and all(map(form.fullmatch, cells)):
            return column
    return ""


def _unchecked(table: Table) -> list[str]:
    """The columns that show in the case's name at most."""
    taken = table.names.sent.union(table.names.checked, table.grid.columns if table.grid else ())
    return [name for name in table.columns if name not in taken and folded(name) and name[0] != "_"]


def _spare(table: Table) -> list[str]:
    """The columns that no case uses, and whose headings do not say that they are notes."""
    unused = (column for column in _unchecked(table) if folded(column) not in table.used)
    return [column for column in unused if not _NOTE.fullmatch(column)]


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[^\W\d_][^\W\d_A-Z]+|[A-Z]{2,}", name)}


def _idle_names(table: Table, grid: Grid) -> Iterator[Diagnostic]:
    sent, checked, _ = table.names
    if grid.value not in sent | checked:
        name, effect = grid.value, "the cells of the grid check nothing"
    # Where the cells are inputs, their headings may be mere labels.
    elif grid.value not in sent and grid.by not in sent | checked:
        name, effect = grid.by, "every column of the grid runs the same"
    else:
        return
    if name[0] != "_":
        message = f"nothing that is run or checked uses '{name}', so {effect}"
        hint = f"write <<{name}>> where it belongs\nif it is only a label, call it '_{name}'"
        yield warning(_KIND, message, table.span, hint)


def _left_out(table: Table, grid: Grid) -> Iterator[Diagnostic]:
    """A column is taken for one of the grid's if it holds the same sort of cells."""
    spare = _spare(table)
    values = table.cells(*grid.columns) if spare else set()
    sorts = set(map(_sort, values))
    # The labels of rows stand first.
    first = next(n for n, column in enumerate(table.columns) if folded(column) in table.used)
    for column in spare:
        cells = table.cells(column)
        is_alike = cells and table.columns.index(column) > first and set(map(_sort, cells)) <= sorts
        if is_alike or (cells and cells <= values):
            message = f"'%grid' does not name the column '{column}', so its cells are never run"
            yield warning(_KIND, message, table.span, f"add it to the list\n{IF_A_NOTE}")


def _sort(cell: str) -> str:
    return "number" if re.fullmatch(_NUMBER, cell) else "word" if cell.isalpha() else "text"
