"""Tell whether a run was sound, so that what its commands printed may become what is expected."""

from collections.abc import Container, Iterable, Iterator, Sequence

from cctr.directives.families.choosing import REQUIRE
from cctr.directives.families.shells import ONE_SHELL
from cctr.model.events import CaseFinished, Event, Problem
from cctr.model.plan import CaseKey, File, Plan, Role, Suite
from cctr.model.result import GREEN, CaseResult, Reason, Revision
from cctr.model.source import Diagnostic, Severity
from cctr.plan.load import Loader

_NEW_SHELL = "new-shell"
_KEPT_FROM_RUNNING = (Reason.NO_VALUE, Reason.REQUIRED_FAILED)
# Besides those of a format's own reader: the signs that text stands in the wrong part of a file.
_OF_STRUCTURE = {
    "case-in-block", "dropped-row", "header-in-body", "misplaced-directive", "not-run",
    "open-fence", "open-here-document", "request-in-body",
}  # fmt: skip


class Soundness:
    """A subscriber that notes what went wrong in a run, besides the text of its cases."""

    def __init__(self, plan: Plan) -> None:
        self._suites = {suite.name: suite for suite in plan.with_shared().suites}
        self._files = {f.path: f for suite in self._suites.values() for f in suite.all_files()}
        cases = [case for file in self._files.values() for case in file.cases]
        self._sharing = {case.info.key for case in cases if case.settings[ONE_SHELL]}
        warnings = (*plan.diagnostics, *(found for case in cases for found in case.warnings))
        self._misplaced = {w.span.path: w for w in reversed(warnings) if w.code in _OF_STRUCTURE}
        self._shared_results: list[CaseResult] = []
        self._errors: dict[str, Diagnostic] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, CaseFinished) and event.result.case.key in self._sharing:
            self._shared_results.append(event.result)
        elif isinstance(event, Problem) and event.diagnostic.severity is Severity.ERROR:
            self._errors.setdefault(event.suite or "", event.diagnostic)

    def doubts(self, revisions: Sequence[Revision]) -> dict[CaseKey, str]:
        """Why the output behind a revision cannot be trusted, by its case."""
        reasons = dict(_in_a_doubtful_shell(self._shared_results, {r.case.key for r in revisions}))
        warnings = {path: self._warning_in(path) for path in {r.case.file for r in revisions}}
        for case in (revision.case for revision in revisions):
            suite = self._suites[case.suite]
            errors = (self._errors.get(each.name) for each in (suite, *suite.outers()))
            warning = warnings[case.file] or self._misplaced.get(case.origin.rpartition(":")[0])
            if error := next(filter(None, errors), None):
                reasons[case.key] = f"its suite had an error outside its cases, at {error.span}"
            elif warning:
                reasons[case.key] = f"its file may not be read as it is meant; see {warning.span}"
        return reasons

    def _warning_in(self, path: str) -> Diagnostic | None:
        loader = Loader()
        loader.contents[path] = self._files[path].content
        loader.document(path, named=True)
        warnings = (found for found in loader.diagnostics if found.severity is Severity.WARNING)
        return next(warnings, self._misplaced.get(path))

    def resting_on(self, unwritten: Container[CaseKey]) -> Iterator[tuple[CaseKey, str]]:
        """The cases that ran only on what one of these revisions captured, and why."""
        for suite in self._suites.values():
            yield from _resting_in(suite, unwritten)


def _resting_in(suite: Suite, unwritten: Container[CaseKey]) -> Iterator[tuple[CaseKey, str]]:
    of_setup, of_all = _Chain(unwritten), _Chain(unwritten)
    for setup in filter(None, (each.setup for each in (*reversed(suite.outers()), suite))):
        yield from of_setup.follow(setup)
    for file in suite.files:
        chain = _Chain(unwritten, of_setup)
        yield from chain.follow(file)
        of_all.names |= chain.names
    if suite.teardown:
        of_all.names |= of_setup.names
        yield from of_all.follow(suite.teardown)


class _Chain:
    """Follows the values that unwritten revisions captured, from case to case."""

    def __init__(self, unwritten: Container[CaseKey], before: "_Chain | None" = None) -> None:
        self.unwritten = unwritten
        # For each such name, the place of the revision that it goes back to.
        self.names: dict[str, str] = dict(before.names) if before else {}
        # The place of one that all later cases depend on.
        self.required: str = before.required if before else ""

    def follow(self, file: File) -> Iterator[tuple[CaseKey, str]]:
        stops = ""
        for case in file.cases:
            info = case.info
            place = self.required or next(filter(None, map(self.names.get, sorted(case.uses))), "")
            if place:
                yield info.key, f"it ran on what {place} captured, and that case is not updated"
            elif info.key in self.unwritten:
                place = f"{info.file}:{info.line}"
            self.names |= dict.fromkeys(case.defines - case.constants, place)
            if place and case.settings[REQUIRE] and info.role is not Role.TEARDOWN:
                self.required = place
            stops = stops or (place if info.role is Role.SETUP else "")
        self.required = self.required or stops


def _in_a_doubtful_shell(
    results: Iterable[CaseResult], mended: Container[CaseKey]
) -> Iterator[tuple[CaseKey, str]]:
    """The cases whose shared shell was not in the state that their author meant, and why."""
    reasons: dict[str, str] = {}
    for result in sorted(results, key=lambda result: result.case.key):
        case = result.case
        if any(found.kind == _NEW_SHELL for found in result.diagnostics):
            reasons.setdefault(case.file, f"its shared shell had ended before line {case.line}")
        if case.file in reasons:
            yield case.key, f"{reasons[case.file]}, so the output may come from the wrong state"
        elif result.why in _KEPT_FROM_RUNNING or not (result.status in GREEN or case.key in mended):
            reasons[case.file] = f"the case at line {case.line} of the same shell did not pass"
