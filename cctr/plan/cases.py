"""Plan the cases of one file: their settings, their names, and a case for each table row."""

from typing import TYPE_CHECKING

from cctr.model.document import CaseText, Directive, Document
from cctr.model.plan import Bindings, Case, CaseInfo, File, Role
from cctr.model.settings import Settings
from cctr.model.source import Diagnostic, Invalid, likely_spelling, parse_error
from cctr.plan import conflicts
from cctr.plan.load import Loader
from cctr.plan.names import read_body
from cctr.plan.scope import Scope
from cctr.plan.settings import apply, misplaced, names_in, read_arguments
from cctr.syntax.directives import REGISTRY, Values

if TYPE_CHECKING:
    from cctr.plan.tables import Entry

_NO_SETTINGS = Settings()

Directives = tuple[Directive, ...]


class FilePlanner:
    def __init__(self, document: Document, suite: str, role: Role, scope: Scope, loader: Loader):
        self.document = document
        self.suite = suite
        self.role = role
        self.scope = scope
        self.loader = loader
        self.cases: list[Case] = []
        scope.directives += self.placed(document.directives, in_case=False)
        self.define_ports(scope.directives)
        # Without references, all cases inherit the same.
        self.is_uniform = not any(map(names_in, scope.directives))
        self.top = self.fold(_NO_SETTINGS, scope.governing(scope.names), scope.names, {})

    def plan(self) -> File:
        top, path = self.top, self.document.path
        self.loader.diagnostics += conflicts.of_shell(top, self.scope.directives)
        # A case with nothing but text, as most are, needs none of the work of `plan_case`.
        is_plain = self.is_uniform and not (top.http or top.json or top.silent)
        for text in self.document.cases:
            markup = text.command + text.expected
            if (
                is_plain
                and not (text.directives or text.constraints or "<<" in markup or "{{" in markup)
                and text.command
            ):
                block = (text.expected,) if text.expected else ()
                self.cases.append(Case(self.info(text), text, top, (text.command,), block))
            else:
                self.plan_case(text._replace(directives=self.placed(text.directives, in_case=True)))
        return File(path, top, tuple(self.cases), self.loader.contents[path])

    def info(self, text: CaseText) -> CaseInfo:
        path = self.document.path
        return CaseInfo(self.suite, path, len(self.cases), text.line, text.name, self.role)

    def placed(self, directives: Directives, in_case: bool) -> Directives:
        wrong = misplaced(directives, in_case)
        self.loader.diagnostics += wrong.values()
        return tuple(directive for directive in directives if directive not in wrong)

    def define_ports(self, directives: Directives) -> set[str]:
        ports = tuple(directive for directive in directives if directive.name == "port")
        names = {port.name for port in self.fold(_NO_SETTINGS, ports, set(), {}).ports}
        self.scope.ports |= names
        self.scope.names |= names
        return names

    def fold(
        self, settings: Settings, directives: Directives, known: set[str], row: Bindings
    ) -> Settings:
        for directive in directives:
            try:
                settings = apply(settings, directive, known, row)
                if directive.name == "source" and "<<" not in directive.arguments:
                    self.loader.read(read_arguments(directive)[0], directive.start)
            except Invalid as invalid:
                self.loader.diagnostics.append(invalid.at(directive.start))
        return settings

    def settings(
        self, text: CaseText, inherited: Directives, known: set[str], row: Bindings
    ) -> Settings:
        outer = self.top if self.is_uniform else self.fold(_NO_SETTINGS, inherited, known, row)
        # A service's header may refer to its own log.
        known = known | service if (service := _service(text)) else known
        settings = self.fold(outer, text.directives, known, row)
        self.loader.diagnostics += conflicts.of_shell(settings, inherited + text.directives)
        return conflicts.without_inapplicable(settings, text)

    def plan_case(self, text: CaseText) -> None:
        scope = self.scope
        ports = self.define_ports(text.directives)
        entries: list[Entry] = []
        if any(directive.name == "each" for directive in text.directives):
            from cctr.plan.tables import expand

            if not (entries := expand(text, scope, self.loader)):
                return
        row = entries[0].row if entries else {}
        known = scope.names | row.keys() if row else scope.names
        inherited = scope.directives if self.is_uniform else scope.governing(known)
        case = self.case(text, inherited, known, row)
        case = case._replace(defines=case.defines | ports)
        if entries:
            self.add_rows(case, entries, inherited, known)
        else:
            self.cases.append(case)
        scope.names |= case.defines
        scope.services |= _service(text)

    def case(self, text: CaseText, inherited: Directives, known: set[str], row: Bindings) -> Case:
        loader, path = self.loader, self.document.path
        loader.diagnostics += conflicts.in_header(text, inherited)
        settings = self.settings(text, inherited, known, row)
        constants = self.scope.ports | row.keys() if row else self.scope.ports
        body = read_body(text, path, settings, known, constants, loader)
        given = {*_service(text), *row, *(port.name for port in settings.ports)}
        return Case(
            self.info(text),
            text,
            settings,
            body.command,
            body.block,
            uses=(body.uses | (self.header_names(text, inherited, settings) & known)) - given,
            defines=body.captures | _service(text),
            warnings=tuple(map(loader.quoted, body.warnings)),
            request=body.request,
        )

    def header_names(self, text: CaseText, inherited: Directives, settings: Settings) -> set[str]:
        if self.role is Role.TEARDOWN:
            # A teardown step must not be lost to a variable that it has no use for.
            inherited = tuple(
                item
                for item in inherited
                if item.name != "env" or item.arguments.partition("=")[0].strip() in text.command
            )
        names = {name for item in inherited + text.directives for name in names_in(item)}
        for action in settings.actions:
            if action.service not in self.scope.services:
                hint = likely_spelling(action.service, self.scope.services)
                message = f"no earlier case starts a service '{action.service}'"
                self.loader.diagnostics.append(parse_error(message, action.span, hint))
            names.add(action.service)
        return names

    def add_rows(
        self, case: Case, entries: "list[Entry]", inherited: Directives, known: set[str]
    ) -> None:
        suite, path, _, line, _, role, *_ = case.info
        varies = any(
            REGISTRY[directive.name].values is not Values.DATA
            and not entries[0].row.keys().isdisjoint(names_in(directive))
            for directive in inherited + case.text.directives
        )
        for name, row, span, cell in entries:
            origin = f"{span.path}:{span.line}"
            settings = case.settings
            if varies:
                before = len(self.loader.diagnostics)
                settings = self.settings(case.text, inherited, known, row)
                _blame_row(self.loader.diagnostics, before, origin)
            at, origin = (span.line, "") if span.path == path else (line, origin)
            info = CaseInfo(suite, path, len(self.cases), at, name, role, cell, origin)
            self.cases.append(case._replace(info=info, settings=settings, row=row))


def _service(text: CaseText) -> set[str]:
    return {directive.arguments for directive in text.directives if directive.name == "service"}


def _blame_row(diagnostics: list[Diagnostic], first: int, origin: str) -> None:
    diagnostics[first:] = (
        found._replace(hint=f"with the row at {origin}\n{found.hint}".strip())
        for found in diagnostics[first:]
    )
