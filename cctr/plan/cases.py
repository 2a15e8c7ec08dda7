"""Plan the cases of one file: their settings, names and cleanup, and a case for each row.

If a case itself captures a name, an earlier value of that name never counts for its `%defer`.
"""

from collections.abc import Iterable, Iterator, Set

from cctr.directives.cleanup import debt_header, debt_text
from cctr.directives.entry import Header
from cctr.directives.families.environment import ENV
from cctr.directives.families.scopes import DEFER, Deferred
from cctr.directives.families.shells import ONE_SHELL
from cctr.directives.families.verdicts import EXPLICIT
from cctr.directives.placing import placed
from cctr.directives.resolver import (
    Resolved,
    action_of,
    expressions_in,
    names_defined,
    names_in,
    resolve,
)
from cctr.model.document import CaseText, Directive, Document, shape_of
from cctr.model.plan import Binding, Bindings, Case, CaseInfo, File, Role
from cctr.model.source import Diagnostic, Span, parse_error
from cctr.model.spelling import undefined_name
from cctr.plan.body import BodyReader
from cctr.plan.caller_variables import with_caller_variables
from cctr.plan.inheritance import (
    Scope,
    is_independent_case,
    is_independent_file,
    item_name_taken,
    loops_in,
    needed_by_step,
    private_names_in,
    shared_services_in,
    undefined_in_lets,
)
from cctr.plan.load import Loader
from cctr.plan.table_cases import CellReader, TableCase, Tables, expand
from cctr.syntax.placeholders import filled_name, references
from cctr.syntax.shell import Script, Word, read

Directives = tuple[Directive, ...]

_NO_NAMES = frozenset[str]()


class FilePlanner:
    """Plans the cases of one file in their order, and adds what they define to its scope."""

    def __init__(
        self,
        document: Document,
        suite: str,
        role: Role,
        scope: Scope,
        loader: Loader,
        tables: Tables,
    ):
        self.document = document
        self.suite = suite
        self.role = role
        self.scope = scope
        self.loader = loader
        self.tables = tables
        self.cases: list[Case] = []
        # Most cases of a file, and most rows of a table, have the same header.
        self.resolutions: dict[tuple[Header, tuple[str | None, ...]], Resolved] = {}
        own = placed(document.directives, False, loader.diagnostics)
        loader.diagnostics += undefined_in_lets(own, scope.names)
        scope.define_constants(own)
        scope.directives += own
        self.inherited = scope.governing(scope.names)
        self.mentioned = _mentioned(scope.directives)
        self.services_of_setup = scope.services
        known = self.mentioned & scope.names
        header = Header((), self.inherited, None, role, False, known, scope.services)
        self.top = self.resolved(header, scope.names, {}).settings
        self.is_independent = is_independent_file(self.top, role)

    def plan(self) -> File:
        document = self.document
        path, directives = document.path, document.directives
        for text in document.cases:
            self.plan_case(text)
        cases, content = tuple(self.cases), self.loader.contents[path]
        if self.role is not Role.TEARDOWN and any(case.settings[EXPLICIT] for case in cases):
            cases = tuple(with_caller_variables(self.cases, self.loader.contents))
        return File(path, self.top, cases, content, directives, document.files, self.is_independent)

    def plan_case(self, text: CaseText) -> None:
        scope, errors = self.scope, self.loader.diagnostics
        own = above = Directives()
        rows: list[TableCase] = []
        given, services, mentioned = _NO_NAMES, _NO_NAMES, self.mentioned
        if text.directives or text.inherited:
            text = text._replace(directives=placed(text.directives, True, errors))
            own = tuple(directive._replace(rows=()) for directive in text.directives)
            above = placed(text.inherited, False, errors)
            has_lets = any(map(expressions_in, above + own))
            before = frozenset(scope.names if has_lets else ())
            given, services = (
                scope.define_constants(above + own),
                frozenset(names_defined(own, False)),
            )
            mentioned |= _mentioned(above + own)
            if (table := expand(text, scope, self.loader, self.tables)) == []:
                return
            rows = table or []
            errors += undefined_in_lets(above + own, before, rows[0].row if rows else ())
        row = rows[0].row if rows else {}
        command = filled_name(text.command, row) if row else text.command
        # The item of a `%for` is known to its case alone, like a cell whose text comes later.
        for loop in loops_in(own):
            errors += item_name_taken(loop, {*row, *given})
            row = {**row, loop.binds: Binding(None)}
        known = scope.names.union(row) if row else scope.names
        inherited = (scope.governing(known) if self.mentioned else self.inherited) + above
        action = action_of(own, inherited, command)
        # A service's header may refer to its own log.
        visible = known | services if services else known
        header = Header(
            own, inherited, action, self.role, bool(text.expected),
            mentioned and mentioned & visible, scope.services,
        )  # fmt: skip
        case = self.case(text, header, known, visible, row)
        if given or services:
            case = case._replace(defines=case.defines | given | services)
        if DEFER in case.settings:
            case = self.with_debts(case, header, visible, row)
        if given or services or row:
            case = case._replace(uses=case.uses.difference(given, services, row))
        planned = self.of_rows(case, rows, header, visible) if rows else [case]
        self.cases += planned
        for each in planned if scope.private else ():
            errors += private_names_in(each, scope)
        if own and self.is_independent:
            errors += shared_services_in(case, self.services_of_setup, services)
        if case.defines:
            scope.define(case, services)

    def case(
        self, text: CaseText, header: Header, known: Set[str], visible: Set[str], row: Bindings
    ) -> Case:
        assert header.action
        resolved = self.resolved(header, visible, row)
        settings, uses = resolved.settings, resolved.uses
        if header.role is Role.TEARDOWN:
            uses = self.resolved(needed_by_step(header, text.command), visible, row).uses
        info = CaseInfo(
            self.suite, self.document.path, len(self.cases), text.line, text.name, header.role,
            independent=is_independent_case(settings),
        )  # fmt: skip
        constants = self.scope.constants.union(row) if row else self.scope.constants
        case = BodyReader(info, text, settings, header.action, known, self.loader).case(constants)
        return case._replace(uses=case.uses | uses) if uses else case

    def with_debts(self, case: Case, header: Header, visible: Set[str], row: Bindings) -> Case:
        """The case with a step for each `%defer`. It also needs the names that those steps need."""
        known = visible | case.defines
        header = self.after(case, header, known)

        def step(deferred: Deferred) -> Case:
            text = debt_text(deferred)
            self.loader.diagnostics += undefined_in_debt(deferred, known)
            debt = self.case(text, debt_header(case, header, deferred), known, known, row)
            earlier = self.cases if case.settings[ONE_SHELL] else []
            self.loader.diagnostics += variables_lost_to(debt, (*earlier, case), deferred.start)
            return debt

        debts = tuple(step(deferred) for deferred in case.settings[DEFER])
        needed = _NO_NAMES.union(*(debt.uses for debt in debts)) - case.defines
        return case._replace(debts=debts, uses=case.uses | needed)

    def after(self, case: Case, header: Header, known: Set[str]) -> Header:
        """The header once the case has run, with the directives that waited for its captures."""
        inherited = self.scope.governing(known) + placed(case.text.inherited, False, [])
        return header._replace(inherited=inherited, known=header.known | (self.mentioned & known))

    def resolved(self, header: Header, known: Set[str], row: Bindings) -> Resolved:
        """A header's settings. Its errors are reported only the first time that it is seen."""
        key = header, tuple([row[name].text for name in header.known if name in row])
        if (found := self.resolutions.get(key)) is None:
            found = self.resolutions[key] = resolve(
                header,
                known,
                lambda cell: row[cell.name].text if cell.name in row and not cell.steps else None,
            )
            self.loader.diagnostics += found.errors
            for path, blame in found.reads:
                self.loader.read(path, blame)
        return found

    def of_rows(
        self, case: Case, rows: list[TableCase], header: Header, known: Set[str]
    ) -> list[Case]:
        """A copy of the case for each row of its table."""
        written = case.info
        diagnostics, cases = self.loader.diagnostics, []
        used = self.tables.by_case[written.span].names.anywhere
        cells = CellReader(self.scope.names, used, self.loader)
        varies = not header.known.isdisjoint(rows[0].row)
        for number, (name, row, span, cell) in enumerate(rows, written.number):
            if varies:
                before = len(diagnostics)
                case = self.with_cells(case, header, known, row)
                diagnostics[before:] = (
                    found._replace(hint=f"with the row at {_place(span)}\n{found.hint}".strip())
                    for found in diagnostics[before:]
                )
            is_inline = span.path == written.file
            line, origin = (span.line, "") if is_inline else (written.line, _place(span))
            info = written._replace(number=number, line=line, name=name, cell=cell, origin=origin)
            cases.append(cells.completed(case._replace(info=info, row=row), span))
        return cases

    def with_cells(self, case: Case, header: Header, known: Set[str], row: Bindings) -> Case:
        """The case with the settings that this row's cells give its directives."""
        seen = known | case.defines if case.debts else known
        after = self.after(case, header, seen) if case.debts else header
        headers = (debt_header(case, after, deferred) for deferred in case.settings[DEFER])
        debts = tuple(
            debt._replace(settings=self.resolved(own, seen, row).settings)
            for debt, own in zip(case.debts, headers, strict=True)
        )
        return case._replace(settings=self.resolved(header, known, row).settings, debts=debts)


def _mentioned(directives: Directives) -> frozenset[str]:
    return frozenset(name for directive in directives for name in names_in(directive))


def _place(span: Span) -> str:
    return f"{span.path}:{span.line}"


def undefined_in_debt(deferred: Deferred, known: Set[str]) -> Iterator[Diagnostic]:
    """Errors for undefined names in a `%defer`, which would clean up nothing and still pass."""
    for found in references(deferred.command):
        if found.name[0] != "$" and found.name not in known:
            yield undefined_name(found.name, known, found.offset).at(
                deferred.start, deferred.command
            )


def variables_lost_to(debt: Case, cases: Iterable[Case], start: Span) -> Iterator[Diagnostic]:
    """Errors for variables that a `%defer` reads, and that only these cases' shells set."""
    given = {variable.name for variable in debt.settings[ENV]}
    wanted = list(_outside_variables(read(shape_of(debt.script)), given))
    scripts = (read(shape_of(case.script)) for case in cases if wanted)
    assigned = {assignment.name for script in scripts for assignment in script.assignments}
    for name, word in wanted:
        if name in assigned:
            message = f"a %defer runs in a shell of its own, which lacks the command's ${name}"
            hint = f"capture the value, or write '%env {name}=<<${name}>>' if you mean the caller's"
            span = start.part("", word.start, word.end)
            yield parse_error(message, span, hint, code="lost-variable")


def _outside_variables(script: Script, given: Set[str]) -> Iterator[tuple[str, Word]]:
    """The variables that a script expands and does not set, each with the word to point at."""
    given = {"", *given, *(assignment.name for assignment in script.assignments)}
    for name, offset in script.expansions:
        if name not in given:
            end = script.text.find(name, offset) + len(name)
            yield name, Word(script.text[offset:end], offset)
    for word, inner in script.scripts_in_arguments():
        yield from ((name, word) for name, _ in _outside_variables(inner, given))
