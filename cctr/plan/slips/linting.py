"""What `--check` and the editor say of a plan, beyond what every run says."""

from collections.abc import Container, Iterator

from cctr.directives.families.verdicts import EXPLICIT
from cctr.model.plan import Case, File, Plan, Suite
from cctr.model.source import Diagnostic, Severity, Span, warning
from cctr.plan.slips import references, statuses
from cctr.plan.slips.names import SuiteNames, chosen_files, with_names
from cctr.sources.strays import read_as_output


def lint(plan: Plan, paths: Container[str] | None = None) -> list[Diagnostic]:
    """Each diagnostic once, in the order of their places. `paths` limits the further search."""
    found = list(plan.diagnostics)
    # Under `%explicit`, the plan has made errors of them already.
    places = {item.span[:3] for item in found if item.severity is Severity.ERROR}
    for suite in (*plan.suites, *plan.broken):
        own = tuple(file for file in suite.files if not file.is_foreign)
        odd = oddities(suite._replace(files=own), paths)
        found += (item for item in odd if item.span[:3] not in places)
    return sorted(dict.fromkeys(found), key=lambda diagnostic: diagnostic.span)


def oddities(suite: Suite, paths: Container[str] | None = None) -> Iterator[Diagnostic]:
    """What `--check` says beyond `slips`."""
    names = SuiteNames(suite)
    for file in chosen_files(suite, paths):
        yield from _duplicate_names(file)
    for case, visible in with_names(suite, paths):
        yield from case.warnings
        yield from read_as_output(case.text, case.info.file)
        yield from references.in_block(case, visible, names)
        yield from references.braces_in_script(case, visible)
        if "|" in case.text.command and not case.settings[EXPLICIT]:
            pipes = statuses.doubtful_pipes(case, is_to_fail=False)
            yield from (found._replace(severity=Severity.NOTE, kind=found.code) for found in pipes)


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
    """The line that names a case. That may be a row of its table, or a transcript's command."""
    has_own_line = case.info.line == case.text.line and not case.text.is_transcript
    return Span(case.info.file, case.info.line + has_own_line)
