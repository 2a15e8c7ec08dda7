"""Plan the cases of one file: their settings, their names, and a case for each table row."""

from collections.abc import Set

from cctr.directives.entry import Header
from cctr.directives.environment import ENV
from cctr.directives.placing import placed
from cctr.directives.resolver import Resolved, action_of, names_defined, names_in, resolve
from cctr.model.document import CaseText, Directive, Document
from cctr.model.plan import Bindings, Case, CaseInfo, File, Role
from cctr.model.source import Span
from cctr.plan.body import BodyReader
from cctr.plan.load import Loader
from cctr.plan.scope import Scope
from cctr.plan.tables import TableCase, expand
from cctr.syntax.placeholders import filled_name

Directives = tuple[Directive, ...]

_NO_NAMES = frozenset[str]()


class FilePlanner:
    def __init__(self, document: Document, suite: str, role: Role, scope: Scope, loader: Loader):
        self.document = document
        self.suite = suite
        self.role = role
        self.scope = scope
        self.loader = loader
        self.cases: list[Case] = []
        # Most cases of a file, and most rows of a table, have the same header.
        self.resolutions: dict[tuple[Header, tuple[str | None, ...]], Resolved] = {}
        scope.directives += placed(document.directives, False, loader.diagnostics)
        self.define_constants(scope.directives)
        self.inherited = scope.governing(scope.names)
        self.mentioned = _mentioned(scope.directives)

    def plan(self) -> File:
        scope, path = self.scope, self.document.path
        known = self.mentioned & scope.names
        header = Header((), self.inherited, None, self.role, False, known, scope.services)
        top = self.resolved(header, scope.names, {}).settings
        for text in self.document.cases:
            self.plan_case(text)
        content, directives, files = (
            self.loader.contents[path],
            self.document.directives,
            self.document.files,
        )
        return File(path, top, tuple(self.cases), content, directives, files)

    def define_constants(self, directives: Directives) -> set[str]:
        names = names_defined(directives, constant=True)
        self.scope.constants |= names
        self.scope.names |= names
        return names

    def plan_case(self, text: CaseText) -> None:
        scope, own, mentioned = self.scope, text.directives, self.mentioned
        constants: Set[str] = _NO_NAMES
        services: Set[str] = _NO_NAMES
        rows: list[TableCase] = []
        if own:
            text = text._replace(directives=placed(own, True, self.loader.diagnostics))
            own = tuple(directive._replace(rows=()) for directive in text.directives)
            constants, services = self.define_constants(own), names_defined(own, constant=False)
            mentioned |= _mentioned(own)
            if (table := expand(text, scope, self.loader)) == []:
                return
            rows = table or []
        row = rows[0].row if rows else {}
        known = scope.names.union(row) if row else scope.names
        inherited = scope.governing(known) if self.mentioned else self.inherited
        if text.inherited:
            inherited += placed(text.inherited, False, self.loader.diagnostics)
            constants = constants | self.define_constants(inherited)
            mentioned |= _mentioned(inherited)
            known = scope.names.union(row)
        action = action_of(own, inherited, filled_name(text.command, row) if row else text.command)
        # A service's header may refer to its own log.
        visible = known | services if services else known
        header = Header(
            own, inherited, action, self.role, bool(text.expected),
            mentioned and mentioned & visible, scope.services,
        )  # fmt: skip
        settings, uses, *_ = self.resolved(header, visible, row)
        if self.role is Role.TEARDOWN:
            uses = self.needed_in_teardown(header, text.command, visible, row)
        info = CaseInfo(
            self.suite, self.document.path, len(self.cases), text.line, text.name, self.role
        )
        fixed = scope.constants.union(row) if row else scope.constants
        case = BodyReader(info, text, settings, action, known, self.loader).case(fixed)
        if uses or constants or services or row:
            given = {*constants, *services, *row, *names_defined(inherited, constant=True)}
            case = case._replace(
                uses=(case.uses | uses) - given, defines=case.defines.union(constants, services)
            )
        self.cases += self.of_rows(case, rows, header, visible) if rows else [case]
        scope.names |= case.defines
        if services:
            scope.services |= services

    def resolved(self, header: Header, known: Set[str], row: Bindings) -> Resolved:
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

    def needed_in_teardown(
        self, header: Header, command: str, known: Set[str], row: Bindings
    ) -> frozenset[str]:
        """A teardown step must not be lost to a variable that it has no use for."""
        inherited = tuple(
            item
            for item in header.inherited
            if item.name != ENV.name or item.arguments.partition("=")[0].strip() in command
        )
        return self.resolved(header._replace(inherited=inherited), known, row).uses

    def of_rows(
        self, case: Case, rows: list[TableCase], header: Header, known: Set[str]
    ) -> list[Case]:
        suite, path, first, line, _, role, *_ = case.info
        diagnostics, cases = self.loader.diagnostics, []
        varies = not header.known.isdisjoint(rows[0].row)
        for number, (name, row, span, cell) in enumerate(rows, first):
            before = len(diagnostics)
            settings = self.resolved(header, known, row).settings if varies else case.settings
            diagnostics[before:] = (
                found._replace(hint=f"with the row at {_place(span)}\n{found.hint}".strip())
                for found in diagnostics[before:]
            )
            at, origin = (span.line, "") if span.path == path else (line, _place(span))
            info = CaseInfo(suite, path, number, at, name, role, cell, origin)
            cases.append(case._replace(info=info, settings=settings, row=row))
        return cases


def _mentioned(directives: Directives) -> frozenset[str]:
    return frozenset(name for directive in directives for name in names_in(directive))


def _place(span: Span) -> str:
    return f"{span.path}:{span.line}"
