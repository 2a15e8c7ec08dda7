"""Every place where a planned name is written, and which of those places are the same name."""

import os
import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, partial
from itertools import groupby

from cctr._lsp.buffers import Buffer, suites_of
from cctr.directives.entry import NAME, Content
from cctr.directives.families.tables import EACH, GRID
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import GOVERNING, expressions_in, read_arguments
from cctr.model.document import Capture, Constraint, Directive, Reference, Row
from cctr.model.plan import Case, File, Plan, Suite
from cctr.model.source import Invalid, Span
from cctr.model.spelling import folded
from cctr.plan.slips.names import block_span, command_span
from cctr.plan.spreadsheet import csv_rows
from cctr.syntax.expression import walk
from cctr.syntax.literals import STRING
from cctr.syntax.placeholders import references, scan

# In a placeholder, a name follows the opening brackets or opens an index.
_NAME_IN_PLACEHOLDER = re.compile(rf"{STRING}|(?:<<=?|\{{\{{|\[)[ \t]*({NAME})")
# Says where the part of some text between two offsets stands in its file.
Placer = Callable[[int, int], Span]


class Use(Enum):
    """What an occurrence does with its name."""

    CAPTURES = auto()
    DEFINES = auto()
    COMPARES = auto()
    FILLS = auto()
    READS = auto()
    MENTIONS = auto()


@dataclass(eq=False)
class Occurrence:
    """A name at one place. `whole` is the placeholder around it, or else its own span."""

    name: str
    span: Span
    whole: Span
    use: Use
    # For a definition: what it is, such as "a column", and the case that holds it.
    origin: str = ""
    case: Case | None = None
    # Whether only its own case sees it, as with a column.
    is_local: bool = False
    # The definitions whose value it has. For a definition, those that it takes the place of.
    sources: dict["Occurrence", None] = field(default_factory=dict)

    @property
    def is_definition(self) -> bool:
        return self.use in (Use.CAPTURES, Use.DEFINES)


# The definitions that each name has at some point of a run.
InReach = MutableMapping[str, list[Occurrence]]


class Index:
    """The occurrences in a plan. With `only`, test files other than that one are passed over."""

    def __init__(self, plan: Plan, buffer_of: Callable[[str], Buffer], only: str = "") -> None:
        self._found: dict[Span, Occurrence] = {}
        self._buffer_of = cache(buffer_of)
        self._real = cache(os.path.realpath)
        self._secrets: list[Directive] = []
        self._defined: InReach = {}
        # What is in reach above the first case of each file.
        self.at_top: dict[str, InReach] = {}
        self.files: dict[str, File] = {}
        for suite in suites_of(plan):
            for each in (*suite.outers(), suite):
                self._suite(each, only)

    def __iter__(self) -> Iterator[Occurrence]:
        return iter(self._found.values())

    def in_file(self, path: str) -> list[Occurrence]:
        return [item for item in self if self._real(item.span.path) == self._real(path)]

    def at(self, place: Span) -> Occurrence | None:
        """The name under the cursor, or else the first name of the placeholder under it."""
        line = [item for item in self.in_file(place.path) if item.span.line == place.line]
        names = (item for item in line if item.span.column <= place.column <= item.span.end_column)
        around = (
            item for item in line if item.whole.column <= place.column < item.whole.end_column
        )
        return next(names, None) or next(around, None)

    def groups(self) -> dict[Occurrence, list[Occurrence]]:
        """For each occurrence, all that must have the same name as it."""
        groups = {item: [item] for item in self}
        for item in self:
            for source in item.sources:
                smaller, larger = sorted((groups[item], groups[source]), key=len)
                if smaller is not larger:
                    larger += smaller
                    groups |= dict.fromkeys(smaller, larger)
        return groups

    def _suite(self, suite: Suite, only: str) -> None:
        self._secrets, self._defined = [], {}
        of_setup: InReach = {}
        for each in (*reversed(suite.outers()), suite):
            if each.setup:
                self._file(each.setup, of_setup)
        of_all = {name: list(found) for name, found in of_setup.items()}
        for file in [file for file in suite.files if file.path == only] or suite.files:
            own: InReach = {}
            self._file(file, ChainMap(own, of_setup))
            for name, found in own.items():
                of_all.setdefault(name, []).extend(found)
        if suite.teardown:
            self._file(suite.teardown, of_all)
        for setup in filter(None, (each.setup for each in (suite, *suite.outers()))):
            self._top(setup, of_all)
        # A name that is secret anywhere in a suite is secret in all of it.
        for directive in self._secrets:
            for word in re.finditer(rf"(?<![\w$<]){NAME}", directive.arguments):
                span = directive.start.part("", *word.span())
                self._use(word[0], span, span, Use.MENTIONS, self._defined)

    def _file(self, file: File, names: InReach) -> None:
        self.files[file.path] = file
        self.at_top[file.path] = dict(names)
        directives = tuple(item for item in file.directives if item.name in REGISTRY)
        self._header(directives, None, names, names)
        for _, rows in groupby(file.cases, lambda case: case.text.line):
            self._case(next(rows), names)
        self._top(file, names)

    def _top(self, file: File, names: InReach) -> None:
        """A directive above the cases may refer to a later name, even if it governs no case."""
        for directive in file.directives:
            self._references(directive, names)

    def _case(self, case: Case, outer: InReach) -> None:
        text = case.text
        names = ChainMap(self._columns(case, outer) if case.row else {}, outer)
        own = tuple(item for item in text.inherited + text.directives if item.name in REGISTRY)
        self._header(own, case, names, outer)
        deferred = {debt.text.line for debt in case.debts}
        for directive in own + case.settings[GOVERNING]:
            if directive.span.line not in deferred:
                self._references(directive, names)
        self._placeholders(case.command, partial(command_span, case), Use.FILLS, names)
        self._placeholders(case.block, partial(block_span, case), Use.COMPARES, names)
        for part in case.block:
            if isinstance(part, Capture) and part.name.partition("#")[0] != "_":
                name, span, whole = next(_names_in(part, partial(block_span, case)))
                self._define(Occurrence(name, span, whole, Use.CAPTURES, "a capture", case), outer)
        for constraint in text.constraints:
            self._expression(constraint, names, case.channels)
            if name := constraint.binds:
                span = constraint.span.part("", 0, len(name))
                self._define(Occurrence(name, span, span, Use.DEFINES, "a let", case), outer)
        # Cleanup sees what the case has captured.
        governing = (item for debt in case.debts for item in debt.settings[GOVERNING])
        for directive in (*(item for item in own if item.span.line in deferred), *governing):
            self._references(directive, names)

    def _header(
        self, directives: tuple[Directive, ...], case: Case | None, names: InReach, home: InReach
    ) -> None:
        """The names that directives define, and those that they read without brackets."""
        for directive in directives:
            entry = REGISTRY[directive.name]
            if entry.content is Content.SECRETS:
                self._secrets.append(directive)
            with suppress(Invalid):
                value = read_arguments(directive, names)
                expressions = list(expressions_in(directive))
                for expression in expressions:
                    self._expression(expression, names)
                    if expression.binds not in ("", "_") and not entry.defines:
                        name, origin = expression.binds, f"the item of a %{directive.name}"
                        span = expression.span.part("", 0, len(name))
                        item = Occurrence(
                            name, span, span, Use.DEFINES, origin, case, is_local=True
                        )
                        self._define(item, names)
                for name, span in _words(directive, () if expressions else entry.uses(value)):
                    self._use(name, span, span, Use.MENTIONS, names)
                for name, span in _words(directive, entry.defines(value) if entry.defines else ()):
                    origin = f"a %{directive.name}"
                    self._define(Occurrence(name, span, span, Use.DEFINES, origin, case), home)

    def _columns(self, case: Case, outer: InReach) -> InReach:
        """The names of a table, which only its own case sees."""
        text, row, lines = case.text, case.row or {}, self._buffer_of(case.info.file).lines
        rows = [row for each in EACH.among(text.directives) for row in each.rows]
        found = [word for grid in GRID.among(text.directives) for word in _words(grid, row)]
        if path := case.info.origin.rpartition(":")[0]:
            table = self._buffer_of(path)
            found += _cells(csv_rows(table.text, table.path, set(row), [])[0], table.lines, row)
        elif rows:
            found += _cells(rows[0], lines, row)
        columns: InReach = {}
        for name, span in found:
            column = Occurrence(name, span, span, Use.DEFINES, "a column", case, is_local=True)
            self._define(column, columns)
        for span in (row.span for row in rows[1:]):
            place = partial(Span(span.path, span.line).part, "")
            parts = references(lines[span.line - 1])
            self._placeholders(parts, place, Use.FILLS, ChainMap(columns, outer))
        for number in range(text.line + 1, text.command_line):
            if text.name and lines[number - 1].rstrip().endswith(text.name):
                marks = (
                    Reference(mark.name, (), source, offset)
                    for offset, source, mark in scan(lines[number - 1])
                    if isinstance(mark, Capture)
                )
                place = partial(Span(case.info.file, number).part, "")
                self._placeholders(marks, place, Use.FILLS, columns)
                break
        return columns

    def _references(self, directive: Directive, names: InReach) -> None:
        # One without an end was made by the planner, and is written nowhere.
        is_written = "<<" in directive.arguments and directive.start.end_line
        if is_written and not list(expressions_in(directive)):
            place = partial(directive.start.part, "")
            self._placeholders(references(directive.arguments), place, Use.FILLS, names)

    def _placeholders(
        self, parts: Iterable[object], place: Placer, use: Use, names: InReach
    ) -> None:
        for part in parts:
            if isinstance(part, Reference):
                for name, span, whole in _names_in(part, place):
                    self._use(name, span, whole, use, names)

    def _expression(
        self, constraint: Constraint, names: InReach, channels: frozenset[str] = frozenset()
    ) -> None:
        for tree in filter(None, (constraint.key, constraint.tree)):
            for node, bound in walk(tree):
                if node.op == "name" and node.args[0] not in bound | channels:
                    span = constraint.span.part("", node.start, node.end)
                    self._use(node.args[0], span, span, Use.READS, names)

    def _use(self, name: str, span: Span, whole: Span, use: Use, names: InReach) -> None:
        if sources := names.get(name):
            self._add(Occurrence(name, span, whole, use), sources)

    def _define(self, new: Occurrence, names: InReach) -> None:
        kept = self._add(new, [] if new.is_local else names.get(new.name, []))
        names[new.name] = [kept]
        self._defined.setdefault(new.name, []).append(kept)

    def _add(self, new: Occurrence, sources: list[Occurrence]) -> Occurrence:
        """A directive above many cases, or the heading of a shared table, is met many times."""
        kept = self._found.setdefault(new.span._replace(path=self._real(new.span.path)), new)
        kept.sources |= dict.fromkeys(source for source in sources if source is not kept)
        return kept


def _names_in(part: Capture | Reference, place: Placer) -> Iterator[tuple[str, Span, Span]]:
    whole = place(part.offset, part.offset + len(part.source))
    found = [word for word in _NAME_IN_PLACEHOLDER.finditer(part.source) if word[1]]
    for word in found if isinstance(part, Reference) and part.steps else found[:1]:
        yield word[1], place(part.offset + word.start(1), part.offset + word.end(1)), whole


def _words(directive: Directive, names: Iterable[str]) -> Iterator[tuple[str, Span]]:
    """The first place of each of these names among a directive's arguments."""
    for name in names:
        if word := re.search(rf"(?<![\w<]){re.escape(name)}(?!\w)", directive.arguments):
            yield name, directive.start.part("", *word.span())


def _cells(heading: Row, lines: list[str], names: Iterable[str]) -> Iterator[tuple[str, Span]]:
    """The place of each of these names in a heading, which may spell them in its own way."""
    spellings = {folded(name): name for name in names if name not in heading.cells}
    span, position = Span(*heading.span[:2]), heading.span.column - 1
    line = "".join(lines[span.line - 1 : span.line])
    for cell in filter(None, map(str.strip, heading.cells)):
        if (start := line.find(cell, position)) >= 0:
            position = start + len(cell)
            if name := cell if cell in names else spellings.get(folded(cell)):
                yield name, span.part("", start, position)
