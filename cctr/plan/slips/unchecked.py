"""Warnings about captures, columns and constraints that check less than they seem to."""

import re
from collections.abc import Iterable, Iterator

from cctr.directives.families.environment import SECRET
from cctr.directives.families.scopes import LET
from cctr.directives.families.tables import Grid
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import names_defined
from cctr.model.document import Capture, Constraint, Directive, Kind, Node
from cctr.model.plan import Case
from cctr.model.source import Diagnostic, note, parse_error, warning
from cctr.model.spelling import closest, folded
from cctr.plan.slips.names import SuiteNames, Visible, block_span
from cctr.plan.table_cases import Table
from cctr.syntax.expression import walk
from cctr.syntax.placeholders import references

_WILDCARD, _UNUSED = "wildcard", "unused-column"
_WAY_OUT = "if any value will do, begin its name with '_'"
_IF_A_NOTE = "if the column is a note, begin its heading with '_'"
_ORDERINGS = ("<", "<=", ">", ">=")
_COMPARISONS = (*_ORDERINGS, "==", "!=")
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


def wildcards(
    case: Case, visible: Visible, names: SuiteNames, table: Table | None
) -> Iterator[Diagnostic]:
    """Warnings about captures that match anything, and were likely meant to be compared."""
    text, sent = case.text, _sent(case)
    read = {name for constraint in text.constraints for name, _ in constraint.names}

    def is_idle(name: str) -> bool:
        return not (name in read or name in names.used or name in visible or name[0] == "_")

    def is_dropped(name: str) -> bool:
        """Whether nothing reads this capture, though the name may have been read before."""
        is_kept = name in read or name[0] == "_" or name in case.settings[SECRET]
        return not (is_kept or names.is_used_after(name, case))

    def is_of_a_let(name: str) -> bool:
        home = visible.earlier.get(name)
        return bool(home and any(line.binds == name for line in home.text.constraints))

    def earlier(name: str, is_any_doubted: bool) -> str:
        """An earlier name that this one may be a misspelling of, or nothing."""
        for other in filter(visible.__contains__, names.one_slip_from(name)):
            if (other in read and len(name + other) > 2) or (
                is_any_doubted and not _are_siblings(name, other)
            ):
                return other
        return ""

    for capture in (part for part in case.block if isinstance(part, Capture)):
        name, source, is_untyped = capture.name, capture.source, capture.kind is Kind.UNTYPED
        fix = None
        if is_untyped and name in sent and name in case.uses:
            message = f"{source} matches anything here, and gives '{name}' a new value"
            hint = f"<<={name}>> expects the value that was sent\nif a new one is meant, add a type"
            fix = f"<<={name}>>"
        elif is_untyped and source[0] == "<" and is_of_a_let(name) and is_dropped(name):
            message = f"{source} matches anything here, and is not compared with the 'let'"
            hint = f"did you mean <<={name}>>?\n{_WAY_OUT}"
            fix = f"<<={name}>>"
        elif is_untyped and is_idle(name) and (near := closest(name, case.constants)):
            message = f"{source} is a new name, so it matches anything"
            hint, fix = f"did you mean '{near}'?\n{_WAY_OUT}", f"<<{near}>>"
        # Classic corpora, which write `{{ name }}`, are full of idle captures with like names.
        elif is_idle(name) and (near := earlier(name, is_untyped and source[0] == "<")):
            message = f"{source} is a new name, which nothing checks"
            hint = f"did you mean '{near}'? <<={near}>> expects its earlier value\n{_WAY_OUT}"
            fix = f"<<={near}>>"
        elif table and is_dropped(name) and (column := _meant_column(capture, table)):
            message = f"{source} is no column, and nothing checks it or the column '{column}'"
            hint = f"to compare them, give both one name\n{_WAY_OUT}\n{_IF_A_NOTE}"
        else:
            continue
        span = block_span(case, capture.offset, capture.offset + len(source))
        yield warning(_WILDCARD, message, span, hint).with_fix(fix)
    for let in text.constraints:
        if let.binds and is_idle(let.binds) and (near := earlier(let.binds, False)):
            message = f"'{let.binds}' is a new name, which nothing checks"
            span, hint = let.span.part("", 0, len(let.binds)), f"did you mean '{near}'?\n{_WAY_OUT}"
            yield warning(_WILDCARD, message, span, hint).with_fix(near)


def _sent(case: Case) -> set[str]:
    """The names that its command refers to, also by way of a cell."""
    if not case.uses:
        return set()
    rows = (row for directive in case.text.directives for row in directive.rows)
    text = "\n".join([case.text.command, *(cell for row in rows for cell in row.cells)])
    return {found.name for found in references(text)}


def _are_siblings(one: str, other: str) -> bool:
    """Whether two names are alike on purpose, as `line1` and `line2`, or `id` and `pid`."""
    stems = {re.sub(r"_?[0-9]+", "", name) for name in (one, other)}
    return len(stems) == 1 or (len(one + other) < 8 and sorted(one) != sorted(other))


def unused_columns(table: Table) -> Iterator[Diagnostic]:
    """Warnings about columns that were likely meant to be checked, and are not."""
    read = table.names.anywhere.union(table.grid.columns if table.grid else ())
    used = {folded(column): column for column in table.columns if column in read}
    for column in _unchecked(table):
        twin = used.get(folded(column), column)
        if twin != column and column not in read:
            message = f"nothing uses the column '{column}', since the case reads '{twin}'"
            yield warning(
                _UNUSED, message, table.span, f"remove or rename one of them\n{_IF_A_NOTE}"
            )
    if table.grid:
        yield from _idle_names(table, table.grid)
        yield from _left_out(table, table.grid)


def _meant_column(capture: Capture, table: Table) -> str:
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
        yield warning(_UNUSED, message, table.span, hint)


def _left_out(table: Table, grid: Grid) -> Iterator[Diagnostic]:
    """Warnings about columns that hold the same sort of cells as the grid's, and are not in it."""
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
            yield warning(_UNUSED, message, table.span, f"add it to the list\n{_IF_A_NOTE}")


def _sort(cell: str) -> str:
    return "number" if re.fullmatch(_NUMBER, cell) else "word" if cell.isalpha() else "text"


def hidden_built_ins(case: Case, visible: Visible) -> Iterator[Diagnostic]:
    """Warnings about constraints that seem to read a built-in, and read another value."""
    built_in, constraints = case.action.channels, case.text.constraints
    if built_in.isdisjoint(name for line in constraints for name, _ in line.names):
        return
    observed = {*case.channels, *(part.name for part in case.block if isinstance(part, Capture))}
    for line in constraints:
        for test in _tests(line.tree):
            read = {n.args[0]: n for n, bound in walk(test) if _is_free(n, bound)}
            # In `out == stdout`, the hidden name is plainly the value that is expected.
            for name in sorted(built_in.intersection(read)) if observed.isdisjoint(read) else ():
                message = f"'{name}' is {_origin(name, case, visible)}, which hides the built-in"
                hint = f"rename it, as to 'my_{name}', and write that where it is meant"
                span = line.span.part(line.text, read[name].start, read[name].end)
                yield warning("hidden-built-in", message, span, hint)
        if line.binds and not observed.isdisjoint(name for name, _ in line.names):
            observed.add(line.binds)


def _is_free(node: Node, bound: frozenset[str]) -> bool:
    return node.op == "name" and node.args[0] not in bound


def _tests(node: Node) -> Iterator[Node]:
    if node.op in ("and", "or", "not", "group"):
        for part in node.args:
            yield from _tests(part)
    else:
        yield node


def _origin(name: str, case: Case, visible: Visible) -> str:
    if name in (case.row or ()):
        return "a column of the table"
    if name in case.constants:
        return "a '%let' or a port"
    home = visible.earlier.get(name, case)
    return f"the value from {home.info.file}:{home.text.line}"


def bound_twice(
    directives: tuple[Directive, ...], columns: Iterable[str] = ()
) -> Iterator[Diagnostic]:
    """Errors for each `%let` that takes a name to which its header has given a value."""
    if not LET.among(directives):
        return
    taken = dict.fromkeys(columns, "a column of the table")
    for directive in (directive for directive in directives if directive.name in REGISTRY):
        for name in sorted(names_defined((directive,), constant=True)):
            if name in taken:
                message = f"'{name}' is {taken[name]}, and cannot get a new value"
                hint = "choose another name"
                yield parse_error(message, directive.start, hint, code="bound-twice")
            taken.setdefault(name, f"defined on line {directive.span.line}")


def chained_comparisons(constraint: Constraint) -> Iterator[Diagnostic]:
    """Notes on `0 < n <= 100`, which compares the truth of `0 < n` with a number."""
    text = constraint.text
    for node, _ in walk(constraint.tree):
        if node.op != "chain" or len(node.args) < 5 or node.args[1] not in _COMPARISONS:
            continue
        operands, signs = node.args[::2], node.args[1::2]
        later = zip(signs[1:], operands[2:], strict=True)
        if any(s in _ORDERINGS or (s == "==" and right.op == "number") for s, right in later):
            words = [text[operand.start : operand.end] for operand in operands]
            apart = " and ".join(map(" ".join, zip(words, signs, words[1:], strict=False)))
            first = text[node.start : operands[1].end]
            message = f"this can never hold, since it compares the truth of '{first}' with a value"
            span = constraint.span.part(text, node.start, node.end)
            fix = apart if node is constraint.tree else f"({apart})"
            yield note("chained-comparison", message, span, f"write {fix}").with_fix(fix)
