"""What `--check` says beyond the warnings of a run: things that are odd, but hide no bug."""

from collections.abc import Container, Iterator

from cctr.model.document import Capture
from cctr.model.plan import Case, File, Plan, Suite
from cctr.model.source import Diagnostic, Span, warning
from cctr.plan.slips.names import Names, with_names
from cctr.plan.slips.references import meant, stays_text
from cctr.syntax.placeholders import references, scan


def lint(plan: Plan) -> list[Diagnostic]:
    """Every diagnostic of the plan and its cases too, each once, in the order of their places."""
    found = list(plan.diagnostics)
    for suite in (*plan.suites, *plan.broken):
        found += (item for case in suite.cases() for item in case.warnings)
        found += _lint_suite(suite)
    return sorted(dict.fromkeys(found), key=lambda diagnostic: diagnostic.span)


def _lint_suite(suite: Suite) -> Iterator[Diagnostic]:
    names = Names(suite)
    for file in suite.all_files():
        yield from _duplicate_names(file)
    for case, visible in with_names(suite):
        yield from _unresolved_in_block(case, visible, names)
        if case.action.is_script:
            yield from _braces(case, visible)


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
    """A row of an inline table stands for its name, and so does a command in a document."""
    has_own_line = case.info.line == case.text.line != case.text.command_line
    return Span(case.info.file, case.info.line + has_own_line)


def _braces(case: Case, visible: Container[str]) -> Iterator[Diagnostic]:
    command, start = case.text.command, Span(case.info.file, case.text.command_line)
    for offset, source, found in scan(command):
        if source[0] == "{" and isinstance(found, Capture) and found.name in visible:
            message = f"{source} is left as it is here, and does not stand for the value"
            hint = f"did you mean '<<{found.name}>>'?"
            yield warning("braces-in-command", message, start.after(command, offset), hint)


def _unresolved_in_block(case: Case, visible: Container[str], names: Names) -> Iterator[Diagnostic]:
    block, start = case.text.expected, Span(case.info.file, case.text.expected_line)
    for found in references(block):
        if (
            found.steps
            and found.name not in visible
            and (hint := meant(found.name, visible, names))
        ):
            yield stays_text(found, start.after(block, found.offset), hint)
