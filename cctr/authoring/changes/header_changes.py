"""How the directives that govern a case, and the rows of its table, differ from what they were."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

from cctr.authoring.changes.where_changes import loosens
from cctr.authoring.changes.written_cases import Contract, Renames, pair_up
from cctr.directives.entry import Content, Effect, Values
from cctr.directives.families.tables import GRID
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import names_in, read_arguments
from cctr.model.change import Change, Impact
from cctr.model.document import Directive
from cctr.model.plan import Case
from cctr.model.source import Invalid, Span
from cctr.syntax.placeholders import references

# A wider table is paired by its first column alone, as trying each would cost their square.
_MOST_COLUMNS_TRIED = 30
Directives = tuple[Directive, ...]


@lru_cache(maxsize=4096)
def _spelled(name: str, arguments: str) -> tuple[str, str]:
    """The directive without its extra spaces, which count only in data and in commands."""
    entry = REGISTRY[name]
    is_text = entry.values in (Values.DATA, Values.SCRIPT) or entry.content is Content.COMMAND
    if is_text or re.search("[\"'/]", arguments):
        return name, arguments
    return name, re.sub(r" ?, ?", ",", " ".join(arguments.split()))


def _form(directive: Directive) -> tuple[str, str]:
    return _spelled(directive.name, directive.arguments)


def _in_force(directives: Directives) -> list[Directive]:
    """The directives that take effect: the nearest of each name, or all if they add up."""
    nearest = {item.name: item for item in directives}
    return [item for item in directives if REGISTRY[item.name].adds or nearest[item.name] is item]


def directive_forms(directives: Directives) -> Hashable:
    return frozenset(map(_form, _in_force(directives)))


def directive_changes(before: Contract, after: Contract, renames: Renames) -> Iterator[Change]:
    old, new = before.directives(), after.directives()
    for was, now, change in _edits(old, new) if old or new else ():
        is_weaker = was and (
            _bares_a_secret(was, after, renames) or (now and _is_laxer_value(was, now, after))
        )
        yield change._replace(impact=Impact.WEAKENED) if is_weaker else change
    if old and new and (before.case.constants or after.case.constants):
        yield from _moved_definitions(before, after)
    if after.upstream:
        found = _changes(before.skippers(), after.skippers())
        yield from (change for change in found if change.impact is Impact.WEAKENED)


def weakened_by(
    old: Directives, new: Directives, was: Mapping[str, str], now: Mapping[str, str]
) -> Iterator[Change]:
    """The weakenings that show only once the names in the arguments have these values."""
    plain = {change.span for change in _changes(old, new) if change.impact is Impact.WEAKENED}
    first = tuple(_filled(directive, was) for directive in old)
    for change in _changes(first, tuple(_filled(directive, now) for directive in new)):
        if change.impact is Impact.WEAKENED and change.span not in plain:
            yield change


def _filled(directive: Directive, values: Mapping[str, str]) -> Directive:
    text = directive.arguments
    if "<<" not in text or REGISTRY[directive.name].values not in (Values.CELL, Values.TEXT):
        return directive
    for found in references(directive.arguments):
        if found.name in values and not found.steps:
            text = text.replace(found.source, values[found.name])
    return directive._replace(arguments=text.strip())


def idle_changes(old: list[Contract], new: list[Contract]) -> Iterator[Change]:
    """The changes of directives that stand above a file's first case and govern no case."""
    _, gone, added = pair_up(
        _at_the_top(old),
        _at_the_top(new),
        (lambda top: (top.path, _form(top.directive)), lambda top: _form(top.directive)),
    )
    yield from (_change(top.directive, None) for top in gone if top.is_idle)
    yield from (_change(None, top.directive) for top in added if top.is_idle)


class _Top(NamedTuple):
    path: str
    directive: Directive
    is_idle: bool


def _at_the_top(contracts: list[Contract]) -> list[_Top]:
    headers = {id(item.case.settings): item for item in contracts}
    governing = {directive.span for item in headers.values() for directive in item.directives()}
    suites = {item.suite.name: item.suite for item in contracts}
    files = {
        file.path: file
        for suite in suites.values()
        for scope in (suite, *suite.outers())
        for file in scope.all_files()
    }
    return [
        _Top(path, directive, directive.span not in governing)
        for path, file in files.items()
        for directive in file.directives
    ]


def _changes(old: Directives, new: Directives) -> Iterator[Change]:
    return (change for _, _, change in _edits(old, new))


@lru_cache(maxsize=1024)
def _edits(
    old: Directives, new: Directives
) -> list[tuple[Directive | None, Directive | None, Change]]:
    """Each directive that differs, as it was and as it is, with the change that this makes."""
    first, second = _in_force(old), _in_force(new)
    if list(map(_form, first)) == list(map(_form, second)):
        return []
    pairs, gone, added = pair_up(first, second, [_form, lambda item: item.name])
    found: list[tuple[Directive | None, Directive | None]] = [
        (was, now) for was, now in pairs if _form(was) != _form(now)
    ]
    found += [*((was, None) for was in gone), *((None, now) for now in added)]
    edits = [(was, now, _change(was, now)) for was, now in found]
    return edits or [(None, None, change) for change in _reordered(first, second)]


def _change(old: Directive | None, new: Directive | None) -> Change:
    placed = new or old
    assert placed
    what = "a directive" if old and new else f"a directive is {'new' if new else 'gone'}"
    impact = Impact.WEAKENED if _weakens(old, new) else Impact.CHANGED
    return Change(impact, placed.span._replace(column=1), what, _text(old), _text(new))


def _reordered(old: list[Directive], new: list[Directive]) -> Iterator[Change]:
    """Order counts among the directives that fill one list, as two `%answer` lines do."""
    for setting in dict.fromkeys(REGISTRY[item.name].setting for item in new):
        was, now = ([d for d in side if REGISTRY[d.name].setting is setting] for side in (old, new))
        if list(map(_form, was)) != list(map(_form, now)):
            texts = ("\n".join(map(_text, side)) for side in (was, now))
            yield Change(Impact.CHANGED, now[0].span, "the order of directives", *texts)


def _text(directive: Directive | None) -> str:
    if directive is None:
        return ""
    space = " " if directive.arguments[:1] not in ("", "(") else ""
    return f"%{directive.name}{space}{directive.arguments}"


def _weakens(old: Directive | None, new: Directive | None) -> bool:
    """Whether more passes now that a directive has come, gone or changed."""
    (was, earlier), (now, later) = _meaning(old), _meaning(new)
    if new and later:
        entry = REGISTRY[new.name]
        if (earlier := earlier or entry.default) and entry.is_laxer(earlier, later):
            return True
    return was is not now and (was is Effect.CHECKS or now is Effect.EXCUSES)


def _meaning(directive: Directive | None) -> tuple[Effect, Any]:
    """The directive's effect and value. It has neither while it waits for a reference's value."""
    if directive is None:
        return Effect.NONE, None
    try:
        value = read_arguments(directive, names_in(directive))
    except Invalid:
        return Effect.NONE, None
    return REGISTRY[directive.name].effect(value), value


def _is_laxer_value(old: Directive, new: Directive, contract: Contract) -> bool:
    """Whether a `%let` has a value that loosens a constraint or a directive which uses it."""
    entry, earlier, later = REGISTRY[new.name], _meaning(old)[1], _meaning(new)[1]
    if not (entry.expressions and earlier and later):
        return False
    directives = contract.directives()
    for was, now in zip(entry.expressions(earlier), entry.expressions(later), strict=False):
        if name := was.binds == now.binds and now.binds:
            texts = [line.text[line.tree.start : line.tree.end] for line in (was, now)]
            values = ({name: text.strip('"')} for text in texts)
            if loosens(contract.case, name, *texts) or any(
                weakened_by(directives, directives, *values)
            ):
                return True
    return False


def _bares_a_secret(old: Directive, contract: Contract, renames: Renames) -> bool:
    """Whether the directive named a secret that nothing in the suite names now."""
    names = _meaning(old)[1] if REGISTRY[old.name].content is Content.SECRETS else None
    return any(renames.get(name, name) not in contract.secrets() for name in names or ())


def _moved_definitions(before: Contract, after: Contract) -> Iterator[Change]:
    """A name gets one value for the case, file or suite that defines it, so the place counts."""
    was, now = (
        {_form(d): (_owner(d, item), d) for d in item.directives() if REGISTRY[d.name].defines}
        for item in (before, after)
    )
    for form, (owner, directive) in now.items():
        if form in was and was[form][0] != owner:
            span = directive.span._replace(column=1)
            yield Change(
                Impact.CHANGED, span, f"what {_text(directive)} belongs to", was[form][0], owner
            )


def _owner(directive: Directive, contract: Contract) -> str:
    if directive.span.path != contract.path:
        return "the suite"
    return "the case" if directive.span.line > contract.span.line else "the file"


class _TableRow(NamedTuple):
    """One case of a table. In a grid, `heading` is that of the column which its cell is in."""

    cells: dict[str, str]
    heading: str
    number: int
    span: Span
    # Its place among the cases of the table, of which a grid has several in a row.
    place: int


def row_changes(before: Contract, after: Contract) -> Iterator[Change]:
    """The changes of a table. Each is given once for every case that it touches."""
    old, new = _rows(before), _rows(after)
    was, now = _headings(before), _headings(after)
    shared = [column for column in new[0].cells if column in old[0].cells]
    grids = [item.case.settings[GRID] for item in (before, after)]
    names = [" by ".join(grid[:2]) if grid else "" for grid in grids]
    if old[0].cells.keys() != new[0].cells.keys() or names[0] != names[1]:
        texts = (
            ", ".join([*side.values(), name]).strip(", ") or "(none)"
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
                what = _cell(second, column, value, now)
                cells = [row.cells[column] or "(empty)" for row in (first, second)]
                undone = second.cells | {column: first.cells[column]}
                is_weaker = loosens(after.case, column, *cells) or any(
                    weakened_by(later, later, undone, second.cells)
                )
                impact = Impact.WEAKENED if is_weaker else Impact.CHANGED
                yield Change(impact, second.span, what, *cells)
    order = [first.place for first, _ in sorted(pairs, key=lambda pair: pair[1].place)]
    if order != sorted(order) and not after.case.info.independent:
        yield from [Change(Impact.CHANGED, after.span, "the order of the table's cases")] * len(new)
    for span, what, text in _unpaired(gone, new, before):
        yield Change(Impact.WEAKENED, span, f"{what} is gone", old=text)
    for span, what, text in _unpaired(added, old, after):
        yield Change(Impact.ADDED, span, what, new=text)


def _headings(contract: Contract) -> Mapping[str, str]:
    """The heading of each column as the table spells it, by the name that the case uses."""
    return contract.suite.headings.get(contract.span, {})


def _rows(contract: Contract) -> list[_TableRow]:
    grid = contract.case.settings[GRID]
    return [_row(case, number, grid and grid.by) for number, case in enumerate(contract.rows)]


def _row(case: Case, number: int, by: str | None) -> _TableRow:
    cells = {name: cell.text or "" for name, cell in (case.row or {}).items() if name != by}
    path, _, line = case.info.origin.rpartition(":")
    span = Span(path, int(line)) if path else case.info.span
    cell = case.info.cell
    return _TableRow(
        cells, cell.column if cell else "", cell.row_number if cell else number, span, number
    )


def _key(columns: list[str], row: _TableRow) -> Hashable:
    return row.heading, *(row.cells[column] for column in columns)


def _keys(columns: list[str]) -> Iterator[Callable[[_TableRow], Hashable]]:
    """A row is the same one if all its cells are, or all but one, or the first."""
    yield partial(_key, columns)
    for index in reversed(range(1, len(columns) if len(columns) <= _MOST_COLUMNS_TRIED else 0)):
        yield partial(_key, columns[:index] + columns[index + 1 :])
    yield partial(_key, columns[:1])
    # Many rows expect the same, so one with another first cell must also keep its place.
    yield lambda row: (row.number, _key(columns[1:], row))


def _cell(row: _TableRow, column: str, value: str | None, headings: Mapping[str, str]) -> str:
    others = [text for name, text in row.cells.items() if name not in (column, value)]
    label = f" for {', '.join(others[:2])}" if others else ""
    name = row.heading if column == value else column
    return f"the cell under {headings.get(name, name)}{label}"


def _unpaired(
    rows: list[_TableRow], others: list[_TableRow], home: Contract
) -> Iterator[tuple[Span, str, str]]:
    headings = {row.heading for row in others}
    grid = home.case.settings[GRID]
    for row in rows:
        if row.heading and row.heading not in headings:
            yield home.span, "a column", _headings(home).get(row.heading, row.heading)
        else:
            cells = (text for name, text in row.cells.items() if not grid or name != grid.value)
            yield row.span, "a row", " | ".join(cells)
