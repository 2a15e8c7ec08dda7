"""`%explicit`: the errors that refuse a corpus in which something written may have no effect."""

import re
from collections.abc import Container, Iterator
from functools import partial

from cctr.directives.entry import Content
from cctr.directives.families.choosing import SKIP
from cctr.directives.families.shells import MEASURES, is_in_unix_shell
from cctr.directives.families.verdicts import EXIT, EXPLICIT, SILENT, XFAIL
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import GOVERNING
from cctr.model.document import Capture, Directive, Template, names_of, shape_of, source_of
from cctr.model.plan import Case, File, Role, Suite
from cctr.model.settings import Language, Settings
from cctr.model.source import PARSE, Diagnostic, Severity, Span, parse_error
from cctr.model.spelling import closest
from cctr.plan.load import Loader
from cctr.plan.slips import statuses, variables
from cctr.plan.slips.brackets import CODE, AnyOf, Passage, broken_references, passage_as_read
from cctr.plan.slips.linting import oddities
from cctr.plan.slips.names import (
    Placer,
    SuiteNames,
    Visible,
    block_span,
    chosen_files,
    command_span,
    with_names,
)
from cctr.plan.slips.unread import Definition, definitions, hiding, unread
from cctr.plan.table_cases import Tables
from cctr.syntax.request import end_of_url
from cctr.syntax.shell import Word, read

UNCHECKED = "unchecked-output"


def enforced(
    suite: Suite, tables: Tables, loader: Loader, paths: Container[str] | None = None
) -> list[Diagnostic]:
    """The suite's diagnostics, with the errors of these rules and with warnings made errors.

    With `paths`, only those files are searched for broken references and the like.
    """
    defined = definitions(suite, tables, loader, paths)
    errors = [*_Rules(suite, loader, defined).errors(paths), *filter(None, map(hiding, defined))]
    is_governed = _Governed(suite, tables).__contains__
    doubts = [found for found in oddities(suite, paths) if is_governed(found.span)]
    # One mistake gets one error, though a warning may have found it too.
    spans = (found.span for found in errors)
    places = {(s.path, s.line, column) for s in spans for column in range(s.column, s.end_column)}
    others = [
        _as_error(found) if is_governed(found.span) else found
        for found in (*loader.diagnostics, *doubts)
        if found.severity is not Severity.WARNING or found.span[:3] not in places
    ]
    unparsed = {found.span[:2] for found in loader.diagnostics if found.severity is Severity.ERROR}
    errors = [found for found in errors if found.code != CODE or found.span[:2] not in unparsed]
    # What does not parse may be the very line that reads a name, and so may a mended slip.
    if not unparsed:
        said = [found for found in errors + others if found.severity is Severity.ERROR]
        fixes = " ".join(fix.text for found in said for fix in found.fixes)
        mended = set(re.findall(r"(?:<<=?|\{\{ _?)(\w+)", fixes))
        errors += filter(None, (unread(item) for item in defined if item.name not in mended))
    return errors + others


def _is_explicit(suite: Suite) -> bool:
    """Whether the suite's setup, or a shared one above it, says `%explicit`."""
    return any(each.setup and each.setup.settings[EXPLICIT] for each in (suite, *suite.outers()))


def _as_error(found: Diagnostic) -> Diagnostic:
    """A warning as the error that it is under `%explicit`. Anything else stays as it is."""
    if found.severity is not Severity.WARNING:
        return found
    return found._replace(severity=Severity.ERROR, kind=PARSE, subkind=found.code)


class _Governed(Container[Span]):
    """The places of a suite that stand under `%explicit`."""

    def __init__(self, suite: Suite, tables: Tables) -> None:
        self.is_whole_suite = _is_explicit(suite)
        self.paths = {file.path for file in suite.all_files() if file.settings[EXPLICIT]}
        self.lines: set[tuple[str, int]] = set()
        cases = () if self.is_whole_suite else with_names(suite)
        for case in (case for case, _ in cases if case.settings[EXPLICIT]):
            path, text = case.info.file, case.text
            if path not in self.paths:
                self.lines.update((path, line) for line in range(text.line, text.end + 1))
                self.lines.update((path, item.span.line) for item in text.inherited)
            if (table := tables.by_case.get(Span(path, text.line))) and case.info.origin:
                self.paths.add(table.heading.span.path)

    def __contains__(self, span: object) -> bool:
        assert isinstance(span, Span)
        return self.is_whole_suite or span.path in self.paths or span[:2] in self.lines


class _Rules:
    """Goes through each piece of text under `%explicit`."""

    def __init__(self, suite: Suite, loader: Loader, defined: list[Definition]) -> None:
        self.suite = suite
        self.loader = loader
        self.names = SuiteNames(suite)
        self.variables = variables.VariableRules(self.names, loader.contents)
        self.unread = {found.span[:3] for found in defined if not found.is_read}
        self.unread_references = {f"<<{found.name}>>" for found in defined if unread(found)}

    def errors(self, paths: Container[str] | None) -> Iterator[Diagnostic]:
        for file in chosen_files(self.suite, paths):
            for directive in file.directives if file.settings[EXPLICIT] else ():
                yield from self.in_directive(directive, file.settings, self.names.everywhere)
            yield from self.in_rows(file)
        for case, visible in with_names(self.suite, paths):
            if case.settings[EXPLICIT]:
                yield from self.in_case(case, visible)

    def in_case(self, case: Case, visible: Visible) -> Iterator[Diagnostic]:
        own = AnyOf(visible, case.defines)
        for directive in case.text.inherited + case.text.directives:
            yield from self.in_directive(directive, case.settings, own, visible)
        place = partial(command_span, case)
        command = passage_as_read(case.text.command, place, case.action.language, visible)
        for passage in (command, *self.passages(case, visible)):
            yield from broken_references(passage, self.names)
        if case.settings[XFAIL] or self.unread_references:
            yield from self.in_block(case, visible)
        if case.script:
            yield from self.variables.in_command(case, command)
        if is_in_unix_shell(case.settings, case.action):
            yield from statuses.in_script(read(shape_of(case.command)), case.text.command, place)
        if "|" in case.text.command:
            is_to_fail = case.settings[SILENT] and _expects_failure(case)
            yield from statuses.doubtful_pipes(case, is_to_fail)
        for constraint in case.text.constraints:
            yield from variables.in_constraint(constraint, own, case.settings)
        for part in case.block:
            if isinstance(part, Capture) and part.source == f"<<{part.name}>>" != "<<_>>":
                yield self.bare_capture(case, part, visible)

    def passages(self, case: Case, visible: Visible) -> Iterator[Passage]:
        """The pieces of a case besides its command and its directives."""
        text, path = case.text, case.info.file
        for number in range(text.line + 1, text.command_line) if "<" in text.name else ():
            if (line := self.loader.line(path, number)).rstrip().endswith(text.name):
                start = Span(path, number).rest(line, line.rindex(text.name))
                yield Passage(text.name, partial(start.part, text.name), Language.NAME, visible)
        for each in text.constraints:
            yield Passage(
                each.text, partial(each.span.part, each.text), Language.EXPRESSION, visible
            )

    def in_block(self, case: Case, visible: Visible) -> Iterator[Diagnostic]:
        """A block that takes a broken reference for text just fails, unless that is expected.

        But it may be why nothing reads a name.
        """
        block = Passage(case.text.expected, partial(block_span, case), Language.BLOCK, visible)
        for error in broken_references(block, self.names):
            if case.settings[XFAIL] or any(f.text in self.unread_references for f in error.fixes):
                yield error

    def in_directive(
        self,
        directive: Directive,
        settings: Settings,
        defined: Container[str],
        before: Container[str] = (),
    ) -> Iterator[Diagnostic]:
        """`defined` includes the names that its case captures, and `before` does not."""
        text, entry = directive.arguments, REGISTRY.get(directive.name)
        if entry is None:
            return
        place = partial(directive.start.part, text)
        content = entry.content_of(text)
        language = Language.EXPRESSION if entry.expressions else Language.DATA
        if content in (Content.COMMAND, Content.CONDITION):
            language = Language.SHELL
        arguments = Passage(text, place, language, defined)
        yield from broken_references(arguments, self.names)
        yield from variables.in_directive(directive, arguments, settings)
        if content is Content.REQUEST:
            yield from _fragments(text[: end_of_url(text)], place)
        elif content is Content.URL and re.match(r"(?i)https?://|<<", text):
            yield from _fragments(text, place)
        for row in directive.rows[1:]:
            line = self.loader.line(*row.span[:2])
            place = partial(Span(*row.span[:2]).part, line)
            passage = passage_as_read(line, place, Language.DATA, before)
            # A cell may be secret, so an error does not repeat it.
            for error in broken_references(passage, self.names):
                yield error._replace(message="this part of a cell is no whole reference")

    def bare_capture(self, case: Case, part: Capture, visible: Visible) -> Diagnostic:
        """The error for a `<<name>>` in a block that would capture."""
        name, start = part.name, part.offset
        is_idle = name[0] != "_" and block_span(case, start + 2, start + 2)[:3] in self.unread
        fix, capture = None, f"{{{{ {'_' * is_idle}{name} }}}}"
        hint = f"to capture, write {capture}"
        if name in visible.earlier:
            fix = f"<<={name}>>"
            hint = f"to expect its earlier value, write {fix}\n{hint}"
        elif near := closest(name, case.constants) or self.names.nearest_visible(name, visible):
            fix = f"<<{near}>>" if near in case.constants else f"<<={near}>>"
            hint = f"did you mean {fix}?\n{hint}"
        elif case.row:
            hint = f"to compare it with a cell, give the table a column '{name}'\n{hint}"
        message = f"{part.source} is no column and no %let, so it would match anything"
        span = block_span(case, start, start + len(part.source))
        return parse_error(message, span, hint, code="bare-capture").with_fix(fix).with_fix(capture)

    def in_rows(self, file: File) -> Iterator[Diagnostic]:
        """The errors that may depend on a row's cells."""
        for case in (case for case in file.cases if case.settings[EXPLICIT]):
            is_silent = case.settings[SILENT]
            if not (case.block or is_silent or case.channels - MEASURES):
                yield from self.unchecked_output(case)
            for url in case.action.urls(case.parsed):
                yield from self.in_url(case, url)

    def unchecked_output(self, case: Case) -> Iterator[Diagnostic]:
        """The error for a case that says nothing of its output, if it has to."""
        text, span = case.text, Span(case.info.file, case.text.line)
        if not EXIT.applies(case.action):
            return
        if text.is_transcript:
            # An example that never runs is only shown.
            if any(skip.condition is None for skip in case.settings[SKIP]):
                return
            message = "this command has no lines below it, so any output would pass"
            hint = "write '...' for any output, or <!-- cctr %silent --> above the fence for none"
            fixes = [(text.expected_line - 1, text.line, "...")]
        elif (sign := _passed_over(case)) or _expects_failure(case):
            message = "any failure would pass here, even one that a typo causes"
            if sign:
                message = f"'{sign.text}' passes over a failure, even one that a typo causes"
                span = command_span(case, sign.start, sign.end)
            hint = (
                "check the output too: write %silent if there is none, or else a block"
                " or a constraint\n-u fills in a block that says TODO"
            )
            rule = text.expected_line - 1
            fixes = [(rule, rule, "TODO"), (text.command_line - 2, rule, "%silent")]
        else:
            return
        error = parse_error(message, span, hint, code=UNCHECKED)
        for above, model, addition in fixes:
            # In a document, the new line needs the margin of its list or quotation.
            margin = re.split(r"[^\s>]", self.loader.line(case.info.file, model))[0]
            end = len(line := self.loader.line(case.info.file, above))
            place = Span(case.info.file, above).part(line, end, end)
            error = error.with_fix(f"\n{margin}{addition}", place)
        yield error

    def in_url(self, case: Case, url: Template) -> Iterator[Diagnostic]:
        """Errors for a `#` that stands in the URL, or in a cell that goes into it as written."""
        if "#" in shape_of(url):
            written = source_of(url)
            start = max(case.text.command.find(written), 0)
            yield from _fragments(written, lambda a, b: command_span(case, start + a, start + b))
        for name in names_of(url):
            if case.row and name in case.row and "#" in (case.row[name].text or ""):
                path, _, line = (case.info.origin or str(case.info.line)).rpartition(":")
                start_of_row = Span(path or case.info.file, int(line))
                row, cell = self.loader.line(*start_of_row[:2]), case.row[name].text or ""
                at = max(row.find(cell), 0) + cell.index("#")
                yield _fragment(start_of_row.part(row, at, at + 1))


def _expects_failure(case: Case) -> bool:
    """Whether its `%exit` lets a command fail. Cleanup may go without a check."""
    status = case.settings[EXIT]
    if status == "any":
        return case.info.role is Role.TEST
    # A status that waits for a value is not in the settings yet.
    written = EXIT.among(case.settings[GOVERNING])[-1:]
    return bool(status) or any("<<" in item.arguments and not case.row for item in written)


def _passed_over(case: Case) -> Word | None:
    """What lets a command of it fail. Setup and cleanup may try things, but `!` is a check."""
    if not is_in_unix_shell(case.settings, case.action):
        return None
    script = read(shape_of(case.command))
    if case.info.role is Role.TEST:
        return statuses.passed_over(script)
    firsts = (statement.pipelines[0] for statement in script.statements)
    return next((Word("!", first.start) for first in firsts if first.is_negated), None)


def _fragments(url: str, place: Placer) -> Iterator[Diagnostic]:
    if "#" in url:
        yield _fragment(place(url.index("#"), url.index("#") + 1))


def _fragment(span: Span) -> Diagnostic:
    hint = "write it as %23 if the server should see it, or remove it and what follows"
    message = "what follows a '#' in a URL is never sent"
    return parse_error(message, span, hint, code="url-fragment").with_fix("%23")
