"""`--last-failed`: what a run remembers and forgets, and the cases that this selects.

A case goes by its file and name, so it is found again when lines move. A remembered name that no
case of the file has, as after a renaming, stands for the whole file.
"""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from cctr.directives.shells import ONE_SHELL
from cctr.model.plan import Case, File, Plan, Role, Selection, Suite
from cctr.model.result import GREEN, CaseResult, Status
from cctr.model.source import Severity
from cctr.plan.build import build_plan
from cctr.plan.discover import split_line
from cctr.plan.select import Filter
from cctr.report.run import Run
from cctr.runner import failure_store
from cctr.runner.failure_store import Failures
from cctr.sources import is_corpus_name

# No case has this name.
_WHOLE_FILE = "\n"
_FAILED = (Status.FAILED, Status.INTERRUPTED)
# How the reasons begin of cases that were skipped for want of an earlier one.
_CASCADES = ("required test ", "<<")


def failed_before(plan: Plan) -> Filter:
    chosen: set[tuple[str, int]] = set()
    for suite in plan.suites:
        failures = failure_store.load(suite.directory)
        for file in suite.files:
            if names := failures.get(os.path.basename(file.path)):
                chosen.update(case.info.key for case in _to_rerun(file, names))
    return lambda _, case: case.info.key in chosen


def _to_rerun(file: File, names: set[str]) -> list[Case]:
    cases = [case for case in file.cases if case.info.name in names]
    all_found = len({case.info.name for case in cases}) == len(names)
    shares_a_shell = any(case.settings[ONE_SHELL] for case in cases)
    return cases if all_found and not shares_a_shell else list(file.cases)


def remember(plan: Plan, run: Run, selection: Selection) -> None:
    narrowed = bool(
        selection.pattern is not None
        or selection.tags
        or selection.skip_tags
        or selection.last_failed
        or any(split_line(path)[1] is not None for path in selection.paths)
    )
    errors = [found for found in run.problems if found.diagnostic.severity is Severity.ERROR]
    troubled = {error.suite for error in errors}
    results = {record.name: record.results for record in run.suites}
    # A `.txt` without cases never runs, so nothing else would ever clear it.
    ignored = {
        os.path.abspath(found.span.path)
        for found in plan.diagnostics
        if found.kind == "ignored-file"
    }
    changes = {}
    for suite in (*plan.suites, *plan.broken):
        # A corpus that came through a pipe cannot be read again.
        if all(file.path in suite.inputs and os.path.isfile(file.path) for file in suite.files):
            ran = results.get(suite.name, [])
            is_troubled = not ran or suite.name in troubled
            outcome = _SuiteOutcome(suite, ran, is_troubled, narrowed, ignored)
            changes[suite.directory] = outcome.applied_to
    failure_store.change(changes)


class _SuiteOutcome:
    """The results of a suite in one run. A troubled one did not parse, or lost a service."""

    def __init__(
        self,
        suite: Suite,
        results: list[CaseResult],
        is_troubled: bool,
        narrowed: bool,
        ignored: set[str],
    ) -> None:
        self._suite = suite
        self._narrowed = narrowed
        self._ignored = ignored
        self._is_broken = not results
        self._results = {result.case.key: result for result in results}
        failed_in = {result.case.role for result in results if result.status is Status.FAILED}
        self._setup_failed = Role.SETUP in failed_in
        # No one case is to blame, so all that ran must run again.
        self._all_failed = is_troubled or Role.TEARDOWN in failed_in

    def applied_to(self, old: Failures) -> Failures:
        directory = self._suite.directory
        new = dict(old)
        for file in self._suite.files:
            name = os.path.basename(file.path)
            verdicts = list(self._verdicts(file))
            green = Counter(case for case, failed in verdicts if not failed)
            new[name] = self._still_failing(file, old.get(name, set()), green)
            new[name].update(case for case, failed in verdicts if failed)
            if self._all_failed:
                new[name].add(_WHOLE_FILE)
        # A file that did not parse may be missing from the plan, as all are if only setup ran.
        if self._is_broken or (not self._suite.files and (self._all_failed or self._setup_failed)):
            with suppress(OSError):
                new |= {
                    name: {_WHOLE_FILE} for name in os.listdir(directory) if is_corpus_name(name)
                }
        paths = {name: os.path.join(directory, name) for name in new}
        return {
            name: new[name]
            for name, path in paths.items()
            if os.path.lexists(path) and path not in self._ignored
        }

    def _verdicts(self, file: File) -> Iterator[tuple[str, bool]]:
        """Each name, and whether it failed. A case that was blocked or not reached has none."""
        after_failure = False
        for case in file.cases:
            if result := self._results.get(case.info.key):
                kept_from_running = result.status is Status.SKIPPED and (
                    self._setup_failed or (after_failure and result.reason.startswith(_CASCADES))
                )
                if result.status in _FAILED or kept_from_running:
                    after_failure = True
                    yield case.info.name, True
                elif result.status in GREEN:
                    yield case.info.name, False

    def _still_failing(self, file: File, names: set[str], green: Counter[str]) -> set[str]:
        """A name is forgotten once every case that bears it has run green."""
        if not names or not green:
            return set(names)
        cases = file.cases
        if self._narrowed:
            again = build_plan([file.path]).suites
            if not again:
                return set(names)
            cases = again[0].files[0].cases
        bearers = Counter(case.info.name for case in cases)
        whole_file_ran = sum(1 for _ in self._verdicts(file)) >= len(cases)
        return {
            name
            for name in names
            if (green[name] < bearers[name] if name in bearers else not whole_file_ran)
        }
