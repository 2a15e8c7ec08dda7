"""Find what is legal in a corpus but is probably not what its author meant."""

import re
from collections.abc import Iterable, Iterator

from cctr.directives.environment import SECRET
from cctr.model.document import Capture, Kind, Reference
from cctr.model.plan import Case, File, Plan, Role, Suite
from cctr.model.source import Diagnostic, Span, likely_spelling, warning
from cctr.syntax.placeholders import references, scan

_NEAR = 0.7


def lint(plan: Plan) -> list[Diagnostic]:
    """Every diagnostic of the plan and its cases too, each once, in the order of their places."""
    found = list(plan.diagnostics)
    for suite in (*plan.suites, *plan.broken):
        found += (item for case in suite.cases() for item in case.warnings)
        found += _lint_suite(suite)
    return sorted(dict.fromkeys(found), key=lambda diagnostic: diagnostic.span)


def _defined(cases: Iterable[Case]) -> Iterator[tuple[str, Case]]:
    for case in cases:
        yield from (
            (name, case) for name in case.defines | case.constants.difference(case.row or ())
        )


def _lint_suite(suite: Suite) -> Iterator[Diagnostic]:
    homes = dict(_defined(suite.cases()))
    used = {name for case in suite.cases() for name in case.uses}
    shared = dict(_defined(suite.setup.cases)) if suite.setup else {}
    inherited = {Role.SETUP: {}, Role.TEST: shared, Role.TEARDOWN: homes}
    yield from _misspelt_secrets(suite, homes)
    for file in suite.all_files():
        yield from _duplicate_names(file)
        earlier = set(inherited[file.cases[0].info.role] if file.cases else ())
        line = 0
        for case in file.cases:
            # The rows of a table share their text.
            if case.text.line != line:
                line = case.text.line
                yield from _CaseLint(case, earlier, homes, used).findings()
            earlier |= case.defines


def _misspelt_secrets(suite: Suite, homes: dict[str, Case]) -> Iterator[Diagnostic]:
    """Any name may be that of a variable, so only a near miss of a capture is doubted."""
    first: dict[str, Case] = {}
    for case in suite.cases():
        for name in case.settings[SECRET]:
            first.setdefault(name, case)
    for name, case in first.items():
        if (
            name not in homes
            and not name.isupper()
            and (hint := likely_spelling(name, homes.keys() - first.keys(), _NEAR))
        ):
            yield warning(
                "unknown-secret", f"nothing captures the secret '{name}'", case.info.span, hint
            )


def _duplicate_names(file: File) -> Iterator[Diagnostic]:
    first: dict[str, Case] = {}
    for case in file.cases:
        other = first.setdefault(case.info.name, case)
        if other is not case and case.info.name:
            place = other.info.origin or f"line {_name_span(other).line}"
            message = f"the case at {place} is also named '{case.info.name}'"
            hint = "reports and -p cannot tell them apart"
            yield warning("duplicate-name", message, _name_span(case), hint)


def _name_span(case: Case) -> Span:
    """A row of an inline table stands for its name."""
    return Span(case.info.file, case.info.line + (case.info.line == case.text.line))


class _CaseLint:
    """`earlier` are the names defined above it, and `homes` has a case that defines each name."""

    def __init__(self, case: Case, earlier: set[str], homes: dict[str, Case], used: set[str]):
        self.case = case
        self.earlier = earlier
        self.homes = homes
        self.used = used
        self.constants = case.constants

    def is_visible(self, name: str) -> bool:
        return name in self.earlier or name in self.constants or name in self.case.uses

    def findings(self) -> Iterator[Diagnostic]:
        text, path = self.case.text, self.case.info.file
        yield from self.in_script(text.command, Span(path, text.command_line))
        for directive in text.directives:
            if directive.name in ("skip", "abort") or directive.arguments.startswith("if:"):
                yield from self.in_script(directive.arguments, directive.start)
            else:
                yield from self.braces(directive.arguments, directive.start)
        block = Span(path, text.expected_line)
        yield from self.unresolved(
            text.expected, block, (found for found in references(text.expected) if found.steps)
        )
        yield from self.captures_beside_constants(block)

    def in_script(self, script: str, start: Span) -> Iterator[Diagnostic]:
        yield from self.braces(script, start)
        # In `cat <<EOF>>log`, the word ends a here-document on a line of its own.
        candidates = (
            found
            for found in references(script)
            if not re.search(rf"(?m)^{re.escape(found.name)}$", script)
        )
        yield from self.unresolved(script, start, candidates)

    def braces(self, text: str, start: Span) -> Iterator[Diagnostic]:
        for offset, source, found in scan(text):
            if source[0] == "{" and isinstance(found, Capture) and self.is_visible(found.name):
                message = f"{source} is left as it is here, and does not stand for the value"
                hint = f"did you mean '<<{found.name}>>'?"
                yield warning("braces-in-command", message, start.after(text, offset), hint)

    def unresolved(
        self, text: str, start: Span, candidates: Iterable[Reference]
    ) -> Iterator[Diagnostic]:
        for found in candidates:
            if found.name[0] == "$" or self.is_visible(found.name):
                continue
            if home := self.homes.get(found.name):
                place = f"{home.info.file}:{home.text.line}"
                hint = (
                    f"it is captured at {place}, but a case sees only setup and the cases above it"
                )
            else:
                hint = likely_spelling(found.name, self.earlier | self.constants, _NEAR)
            if hint:
                message = f"nothing defines '{found.name}' here, so {found.source} stays as it is"
                yield warning("unknown-reference", message, start.after(text, found.offset), hint)

    def captures_beside_constants(self, start: Span) -> Iterator[Diagnostic]:
        """A misspelt column in a block is a new capture, which lets every row pass."""
        text = self.case.text
        read = {name for constraint in text.constraints for name, _ in constraint.names}
        for part in self.case.block if self.constants else ():
            if not isinstance(part, Capture) or part.kind is not Kind.UNTYPED:
                continue
            has_a_use = part.name in read or part.name in self.used or part.name[0] == "_"
            if not has_a_use and (hint := likely_spelling(part.name, self.constants, _NEAR)):
                message = f"{part.source} is not a column or a port, so it matches anything"
                span = start.after(text.expected, part.offset)
                yield warning("unknown-reference", message, span, hint)
