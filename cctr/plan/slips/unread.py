"""The rule of `%explicit` for names: something reads each of them, and none hides a built-in."""

import os
import re
from collections import ChainMap
from collections.abc import Container, Iterable, Iterator, MutableMapping
from dataclasses import dataclass
from itertools import groupby

from cctr.directives.families.environment import SECRET
from cctr.directives.families.scopes import SHARED
from cctr.directives.families.tables import EACH, GRID
from cctr.directives.families.verdicts import EXPLICIT
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import GOVERNING, expressions_in, names_defined, names_in
from cctr.model.document import Capture, Constraint, Directive, Document, names_of
from cctr.model.plan import Case, File, Suite
from cctr.model.source import Diagnostic, Span, parse_error
from cctr.model.spelling import folded
from cctr.plan.discover import is_searched, shown_path
from cctr.plan.drafts import Drafts
from cctr.plan.inheritance import loops_in
from cctr.plan.load import Loader
from cctr.plan.slips.names import block_span
from cctr.plan.table_cases import Table, Tables, mentions
from cctr.sources import is_source
from cctr.syntax.expression import TYPE_NAMES

UNREAD = "unread-name"


@dataclass(eq=False)
class Definition:
    """A place that gives a name a value. `span` is that of the name, and `what` describes it."""

    name: str
    span: Span
    what: str
    is_explicit: bool
    is_read: bool = False
    hides_built_in: bool = False
    # For a capture that takes the name of an earlier value: its whole span.
    repeats: Span | None = None


# The definitions whose value a name has at some point. `let name[key]` adds one to the others.
Current = MutableMapping[str, list[Definition]]


def definitions(
    suite: Suite, tables: Tables, loader: Loader, paths: Container[str] | None = None
) -> list[Definition]:
    """The captures, lets and columns under `%explicit`, each with what becomes of it.

    With `paths`, only those that stand in these files.
    """
    flow = _Flow(tables, loader)
    above = [outer.setup for outer in reversed(suite.outers()) if outer.setup]
    of_setup: Current = {}
    for file in above:
        flow.follow(file, of_setup, with_columns=False)
    # The suite of a shared setup answers for its names.
    flow.found.clear()
    if suite.setup:
        flow.follow(suite.setup, of_setup)
    last: Current = {name: list(found) for name, found in of_setup.items()}
    # Another file matters only as long as it could still read one of the names that are asked for.
    idle = [item for item in flow.found if paths is not None and item.span.path in paths]
    for file in suite.files:
        if paths is not None and file.path not in paths and all(item.is_read for item in idle):
            continue
        own: Current = {}
        flow.follow(file, ChainMap(own, of_setup))
        for name, found in own.items():
            last.setdefault(name, []).extend(found)
    if suite.teardown:
        flow.follow(suite.teardown, last)
    own_ones = set(flow.found)
    passed_on = [item for found in of_setup.values() for item in found if item in own_ones]

    def asked_for(items: list[Definition]) -> list[Definition]:
        return [item for item in items if paths is None or item.span.path in paths]

    _look_elsewhere(suite, asked_for(passed_on), asked_for(flow.of_files), loader.drafts)
    return [found for found in asked_for(flow.found) if found.is_explicit]


def unread(found: Definition) -> Diagnostic | None:
    name = found.name
    if found.is_read or found.hides_built_in or name[0] == "_":
        return None
    hint = f"use it or check it, or call it '_{name}' if it has no use"
    error = parse_error(f"nothing reads {found.what} '{name}'", found.span, hint, code=UNREAD)
    if found.repeats:
        error = error._replace(hint=f"<<={name}>> expects its earlier value\n{hint}")
        error = error.with_fix(f"<<={name}>>", found.repeats)
    return error.with_fix("_", _start_of(found.span))


def hiding(found: Definition) -> Diagnostic | None:
    if not found.hides_built_in:
        return None
    message = f"{found.what} '{found.name}' hides the built-in of that name"
    hint = f"call it 'my_{found.name}', here and where it is read"
    error = parse_error(message, found.span, hint, code="hidden-built-in")
    return error.with_fix("my_", _start_of(found.span))


def _start_of(span: Span) -> Span:
    return span.part("", 0, 0)


class _Flow:
    """Follows the cases in the order of a run, and marks the definitions that each one reads."""

    def __init__(self, tables: Tables, loader: Loader) -> None:
        self.tables = tables
        self.loader = loader
        self.found: list[Definition] = []
        self.current: Current = {}
        # The columns of CSV files, which other cases may read.
        self.of_files: list[Definition] = []
        self._seen: set[Span] = set()

    def follow(self, file: File, current: Current, with_columns: bool = True) -> None:
        self.current = current
        self.header(file.directives, file.settings[EXPLICIT], frozenset())
        for line, rows in groupby(file.cases, lambda case: case.text.line):
            table = self.tables.by_case.get(Span(file.path, line)) if with_columns else None
            self.case(list(rows), table)

    def define(self, found: Definition, built_ins: frozenset[str], adds: bool = False) -> None:
        found.hides_built_in = found.name in built_ins
        self.found.append(found)
        self.current[found.name] = [*self.current.get(found.name, []) * adds, found]

    def read(self, names: Iterable[str]) -> None:
        for name in names:
            for found in self.current.get(name, ()):
                found.is_read = True

    def header(
        self, directives: tuple[Directive, ...], is_explicit: bool, built_ins: frozenset[str]
    ) -> None:
        # The directives above a fence come again with each of its cases.
        for directive in directives:
            if directive.name not in REGISTRY or directive.span in self._seen:
                continue
            self._seen.add(directive.span)
            self.read(name for line in expressions_in(directive) for name, _ in line.names)
            items = {loop.binds for loop in loops_in((directive,))}
            for name in sorted(names_defined((directive,), constant=True) | items):
                span = _name_span(name, directive.arguments, directive.start)
                what = f"the %{directive.name}"
                self.define(Definition(name, span, what, is_explicit), built_ins)

    def case(self, rows: list[Case], table: Table | None) -> None:
        case = rows[0]
        text, is_explicit, built_ins = case.text, case.settings[EXPLICIT], case.action.channels
        hidden = {
            loop.binds: self.current.get(loop.binds, []) for loop in loops_in(text.directives)
        }
        self.header(text.inherited + text.directives, is_explicit, built_ins)
        if table:
            self.columns(case, table)
        used = {name for row in rows for name in row.uses}
        used.update(names_of(case.command), names_of(case.block))
        used.update(name for item in case.settings[GOVERNING] for name in names_in(item))
        self.read(used.difference(case.row or ()))
        for part in case.block:
            if isinstance(part, Capture):
                self.capture(case, part)
        for line in text.constraints:
            self.constraint(case, line)
        self.read(name for debt in case.debts for name in debt.uses)
        self.current.update(hidden)

    def capture(self, case: Case, part: Capture) -> None:
        name = part.name.partition("#")[0]
        start = part.offset + part.source.index(name)
        span = block_span(case, start, start + len(name))
        found = Definition(name, span, "the capture", case.settings[EXPLICIT])
        # To be hidden is a use of its value.
        found.is_read = name in case.settings[SECRET]
        if name in self.current:
            found.repeats = block_span(case, part.offset, part.offset + len(part.source))
        self.define(found, case.action.channels)

    def constraint(self, case: Case, line: Constraint) -> None:
        read = {name for name, _ in line.names}.difference(case.row or (), case.channels)
        self.read(read)
        built_ins = case.action.channels | (TYPE_NAMES if "type(" in line.text else frozenset())
        for name in read & built_ins if case.settings[EXPLICIT] else ():
            for found in self.current.get(name, ()):
                found.hides_built_in = found.is_explicit = True
        if name := line.binds:
            span = _name_span(name, line.text, line.span)
            found = Definition(name, span, "the let", case.settings[EXPLICIT])
            found.is_read = name in case.settings[SECRET]
            self.define(found, case.action.channels, adds=line.key is not None)

    def columns(self, case: Case, table: Table) -> None:
        spread = set(table.grid.columns if table.grid else ())
        read = table.names.sent | table.names.checked | spread
        lines = (line for item in case.text.directives for line in expressions_in(item))
        read.update(name for line in lines for name, _ in line.names)
        # The case's name may show a column as a label, unless all rows would then be the same.
        labels = table.names.anywhere - read
        if has_effect := not read.isdisjoint(table.columns):
            read |= labels
        spans = {name: self.heading_span(table, name) for name in table.columns if name}
        for grid in GRID.among(case.text.directives) if table.grid else ():
            for name in (table.grid.value, table.grid.by) if table.grid else ():
                spans[name] = _name_span(name, grid.arguments, grid.start)
        compares_types = any("type(" in line.text for line in case.text.constraints)
        built_ins = case.action.channels | (TYPE_NAMES if compares_types else frozenset())
        for name, span in spans.items():
            is_column = name in table.columns
            what = "the column" if is_column else "the grid's name"
            found = Definition(name, span, what, case.settings[EXPLICIT])
            is_read_elsewhere = is_column and folded(name) in table.used
            found.is_read = name in read or (
                is_read_elsewhere and (has_effect or name not in labels)
            )
            # A column that a grid spreads out has a value by its own name only if that is used.
            has_value = name in table.names.anywhere or name not in spread
            found.hides_built_in = has_value and name in built_ins
            self.found.append(found)
            if span.path != case.info.file and name not in labels:
                self.of_files.append(found)

    def heading_span(self, table: Table, column: str) -> Span:
        """Where the heading of a column stands. A CSV file may spell it in its own way."""
        heading = table.heading
        written = heading.cells[table.columns.index(column)].strip()
        line = self.loader.line(heading.span.path, heading.span.line)
        found = re.search(rf'(?:^|(?<=[|,;\t]))[ "]*({re.escape(written)})[ "]*(?![^|,;\t])', line)
        start = Span(heading.span.path, heading.span.line)
        return start.part(line, *found.span(1)) if found else start


def _name_span(name: str, text: str, start: Span) -> Span:
    found = re.search(rf"\b{name}\b", text)
    return start.part(text, *found.span()) if found else start


def _look_elsewhere(
    suite: Suite, of_setup: list[Definition], columns: list[Definition], drafts: Drafts
) -> None:
    """Mark what the files that this run leaves out read, so that no selection is refused."""
    wanted = [item for item in (*of_setup, *columns) if item.is_explicit and unread(item)]
    if not wanted:
        return
    for document in _other_documents(suite, drafts):
        if all(item.is_read for item in wanted):
            return
        for text in document.cases:
            directives = document.directives + text.inherited + text.directives
            read = mentions(text, document.directives).anywhere
            read.update(n for d in directives for line in expressions_in(d) for n, _ in line.names)
            for grid in GRID.among(directives):
                read.update(re.split("[:,]", grid.arguments))
            files = {os.path.basename(each.arguments.strip('"')) for each in EACH.among(directives)}
            for item in wanted:
                if item in of_setup:
                    item.is_read |= item.name in read
                elif os.path.basename(item.span.path) in files:
                    item.is_read |= folded(item.name) in map(folded, read)


def _other_documents(suite: Suite, drafts: Drafts) -> Iterator[Document]:
    """The sources that the suite's setup serves, but for those that are planned with it."""
    planned = {file.path for file in suite.all_files()}
    is_shared = bool(suite.setup and suite.setup.settings[SHARED])
    paths = drafts.paths_in(suite.directory, lambda name: is_shared and is_searched(name))
    for path in map(shown_path, filter(is_source, paths)):
        if path not in planned:
            yield from filter(None, [Loader(drafts).document(path, False)])
