"""Plan the cases of one file: their settings, their names, and a case for each table row."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cctr.model.document import CaseText, Directive, Document
from cctr.model.plan import Bindings, Case, CaseInfo, File, Role
from cctr.model.settings import Settings
from cctr.model.source import (
    Diagnostic,
    Invalid,
    Span,
    likely_spelling,
    parse_error,
    warning,
)
from cctr.plan import conflicts
from cctr.plan.load import Loader
from cctr.plan.names import Body, filled_name, read_body
from cctr.plan.settings import apply, misplaced, names_in, read_arguments
from cctr.syntax.directives import REGISTRY, Reach, Values

if TYPE_CHECKING:
    from cctr.plan.tables import Entry

_NO_SETTINGS = Settings()


class Scope:
    """What the cases so far have defined, and the directives that later ones inherit."""

    def __init__(self, *outer: "Scope") -> None:
        self.names: set[str] = set().union(*(scope.names for scope in outer))
        self.ports: set[str] = set().union(*(scope.ports for scope in outer))
        self.services: set[str] = set(outer[0].services if outer else ())
        self.directives: tuple[Directive, ...] = outer[0].for_suite() if outer else ()
        # Inherited directives that refer to a name which no case could see so far.
        self.waiting: dict[Directive, bool] = outer[0].waiting if outer else {}

    def for_suite(self) -> tuple[Directive, ...]:
        return tuple(
            item for item in self.directives if REGISTRY[item.name].reach is not Reach.FILE
        )

    def unresolved(self) -> Iterator[Diagnostic]:
        for directive, still_waits in self.waiting.items():
            if still_waits:
                try:
                    apply(_NO_SETTINGS, directive, self.names, {})
                    yield parse_error(
                        "no case comes after the one that defines this", directive.start
                    )
                except Invalid as invalid:
                    yield invalid.at(directive.start)


class FilePlanner:
    def __init__(self, document: Document, suite: str, role: Role, scope: Scope, loader: Loader):
        self.document = document
        self.suite = suite
        self.role = role
        self.scope = scope
        self.loader = loader
        self.cases: list[Case] = []
        self.inherited: dict[tuple[Directive, ...], Settings] = {}

    def plan(self) -> File:
        scope = self.scope
        scope.directives += self.placed(self.document.directives, in_case=False)
        self.define_ports(scope.directives)
        self.has_references = any(map(names_in, scope.directives))
        settings = self.settings(self.applicable(scope.names), (), scope.names, {})
        # A case with nothing but text, as most are, needs none of the work below.
        is_plain = not (self.has_references or settings.http or settings.json or settings.silent)
        for text in self.document.cases:
            markup = text.command + text.expected
            if (
                is_plain
                and not (text.directives or text.constraints or "<<" in markup or "{{" in markup)
                and text.command
            ):
                block = (text.expected,) if text.expected else ()
                self.cases.append(Case(self.info(text), text, settings, (text.command,), block))
            else:
                self.plan_case(text)
        path = self.document.path
        return File(path, settings, tuple(self.cases), self.loader.contents[path])

    def info(self, text: CaseText) -> CaseInfo:
        path = self.document.path
        return CaseInfo(self.suite, path, len(self.cases), text.line, text.name, self.role)

    def placed(self, directives: tuple[Directive, ...], in_case: bool) -> tuple[Directive, ...]:
        wrong = misplaced(directives, in_case)
        self.loader.diagnostics += wrong.values()
        return tuple(directive for directive in directives if directive not in wrong)

    def define_ports(self, directives: tuple[Directive, ...]) -> set[str]:
        ports = tuple(directive for directive in directives if directive.name == "port")
        names = {port.name for port in self.fold(_NO_SETTINGS, ports, set(), {}).ports}
        self.scope.ports |= names
        self.scope.names |= names
        return names

    def applicable(self, known: set[str]) -> tuple[Directive, ...]:
        """An inherited directive governs the cases that can see the names it refers to."""
        if not self.has_references:
            return self.scope.directives
        found = []
        for directive in self.scope.directives:
            if directive.name in ("skip", "abort") or known.issuperset(names_in(directive)):
                self.scope.waiting[directive] = False
                found.append(directive)
            else:
                self.scope.waiting.setdefault(directive, True)
        return tuple(found)

    def fold(
        self, settings: Settings, directives: tuple[Directive, ...], known: set[str], row: Bindings
    ) -> Settings:
        for directive in directives:
            try:
                settings = apply(settings, directive, known, row)
            except Invalid as invalid:
                self.loader.diagnostics.append(invalid.at(directive.start))
        return settings

    def settings(
        self,
        inherited: tuple[Directive, ...],
        own: tuple[Directive, ...],
        known: set[str],
        row: Bindings,
    ) -> Settings:
        if self.has_references or inherited not in self.inherited:
            self.inherited[inherited] = self.fold(_NO_SETTINGS, inherited, known, row)
        settings = self.fold(self.inherited[inherited], own, known, row)
        self.loader.diagnostics += conflicts.shell_conflicts(settings, inherited + own)
        for directive in inherited + own:
            if (
                directive.name == "source"
                and directive.arguments
                and "<<" not in directive.arguments
            ):
                (path,) = read_arguments(directive)  # type: ignore[misc]
                self.loader.read(path, directive.start)  # type: ignore[has-type]
        return settings

    def plan_case(self, text: CaseText) -> None:
        scope, loader = self.scope, self.loader
        text = text._replace(directives=self.placed(text.directives, in_case=True))
        ports = self.define_ports(text.directives)
        entries: list[Entry] | None = None
        if any(directive.name == "each" for directive in text.directives):
            from cctr.plan.tables import expand

            if not (entries := expand(text, scope.names, loader)):
                return
        columns = entries[0].row if entries else {}
        service = {d.arguments for d in text.directives if d.name == "service"}
        known = scope.names | columns.keys() if columns else scope.names
        inherited = self.applicable(known)
        governing = inherited + text.directives
        loader.diagnostics += conflicts.conflicts(text, governing)

        def settings_for(row: Bindings) -> Settings:
            folded = self.settings(
                inherited, text.directives, known | service if service else known, row
            )
            return conflicts.without_inapplicable(folded, text)

        settings = settings_for(columns)
        body = read_body(
            text, self.document.path, settings, known, scope.ports | columns.keys(), loader
        )
        uses = self.uses(text, inherited, settings, body, known) - service - columns.keys()
        uses -= {port.name for port in settings.ports}
        warnings = body.warnings + tuple(self.warnings(text, settings))
        defines = body.captures | ports | service
        warnings = tuple(map(loader.quoted, warnings))
        case = Case(
            self.info(text),
            text,
            settings,
            body.command,
            body.block,
            frozenset(uses),
            defines,
            None,
            warnings,
            body.request,
        )
        if entries is None:
            self.cases.append(case)
        else:
            varies = any(
                REGISTRY[directive.name].values is not Values.DATA
                and not columns.keys().isdisjoint(names_in(directive))
                for directive in governing
            )
            for entry, name in zip(entries, _row_names(text.name, entries), strict=True):
                errors = len(loader.diagnostics)
                row_settings = settings_for(entry.row) if varies else settings
                for index in range(errors, len(loader.diagnostics)):
                    found = loader.diagnostics[index]
                    where = f"{entry.span.path}:{entry.span.line}"
                    loader.diagnostics[index] = found._replace(hint=f"with the row at {where}")
                self.cases.append(self.row_case(case, entry, name, row_settings))
        scope.names |= defines
        scope.services |= service

    def row_case(self, case: Case, entry: "Entry", name: str, settings: Settings) -> Case:
        suite, path, _, line, _, role, *_ = case.info
        inline = entry.span.path == path
        origin = "" if inline else f"{entry.span.path}:{entry.span.line}"
        line = entry.span.line if inline else line
        info = CaseInfo(suite, path, len(self.cases), line, name, role, entry.cell, origin)
        return case._replace(info=info, settings=settings, row=entry.row)

    def uses(
        self,
        text: CaseText,
        inherited: tuple[Directive, ...],
        settings: Settings,
        body: Body,
        known: set[str],
    ) -> frozenset[str]:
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
        return body.uses | (names & known)

    def warnings(self, text: CaseText, settings: Settings) -> Iterator[Diagnostic]:
        if not text.command and not settings.actions:
            span = Span(self.document.path, text.line)
            yield warning("empty-command", "this case has no command", span)


def _row_names(name: str, entries: "list[Entry]") -> list[str]:
    """Rows that the case's name does not tell apart get their cells added to it."""
    names = [filled_name(name, entry.row) for entry in entries]
    counts = Counter(names)
    for index, entry in enumerate(entries):
        if counts[names[index]] > 1:
            cells = (entry.cell.row, entry.cell.column) if entry.cell else ()
            names[index] += (
                f" [{', '.join(cells or (str(cell.text) for cell in entry.row.values()))}]"
            )
    return [" ".join(name.splitlines()) for name in names]
