"""A suite, with all that share its setup, runs when pytest reaches its first item."""

import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from cctr.directives.families.choosing import TAG
from cctr.model.plan import Case, CaseInfo, CaseKey
from cctr.model.result import GREEN, PASSING, CaseResult, Status
from cctr.model.source import Diagnostic, Severity
from cctr.report.failure import failure_lines, headline
from cctr.report.run_record import Run
from cctr.report.summary import error_lines
from cctr.runner.embedded import JOURNAL, Part


def warn(found: Diagnostic) -> None:
    if found.severity is Severity.WARNING:
        warnings.warn_explicit(found.message, pytest.PytestWarning, *found.span[:2])
    elif found.code == JOURNAL:
        warnings.warn_explicit(f"{found.message}\n{found.hint}", pytest.PytestWarning, "cctr", 0)


def _explained(result: CaseResult) -> str:
    why = headline(result)
    opening = why if result.status is Status.FAILED else f"{result.status}: {why}"
    notes = (f"Note: {d.message}" for d in result.diagnostics if d.severity is Severity.NOTE)
    return "\n".join([opening, *failure_lines(result), *notes])


class PartRun:
    """The run of a part, for those of its items that pytest has selected."""

    def __init__(self, part: Part) -> None:
        self.part = part
        self._wanted: set[CaseKey] = set()
        self._last: CaseItem | None = None

    def want(self, item: "CaseItem") -> None:
        self._wanted.add(item.info.key)
        self._last = item

    @cached_property
    def _run(self) -> Run:
        return self.part.run(self._wanted)

    @cached_property
    def results(self) -> dict[CaseKey, CaseResult]:
        return {result.case.key: result for result in self._run.results()}

    @cached_property
    def outcomes(self) -> list[tuple[str, str]]:
        """Each role and status that came up, as text that xdist can send."""
        return list({(r.case.role.value, r.status.value) for r in self.results.values()})

    def check_the_rest(self, item: "CaseItem") -> None:
        """What fails the suite but has no item, such as a deselected teardown, fails its last."""
        if item is not self._last or "results" not in vars(self):
            return
        lines = [
            f"{result.case.label}: {_explained(result)}"
            for key, result in self.results.items()
            if key not in self._wanted and result.status not in GREEN
        ]
        # One suite may well be skipped whole. `Strictness` judges the session.
        found = [p.diagnostic for p in self._run.problems if p.diagnostic.kind != "all-skipped"]
        fatal = {Severity.ERROR, *([Severity.WARNING] if self.part.options.strict else [])}
        found += (
            diagnostic
            for result in self.results.values()
            for diagnostic in result.diagnostics
            if result.status is not Status.FAILED and diagnostic.severity in fatal
        )
        lines += error_lines([problem for problem in found if problem.severity in fatal])
        for problem in found:
            if not lines or problem.code == JOURNAL:
                warn(problem)
        if lines:
            pytest.fail("\n".join(lines).strip(), pytrace=False)


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case, info: CaseInfo, run: PartRun, **more: Any) -> None:
        super().__init__(**more)
        self.info = info
        self.run = run
        self.extra_keyword_matches.update(case.settings[TAG])
        self._result: CaseResult | None = None

    def runtest(self) -> None:
        self._result = result = self.run.results.get(self.info.key)
        if result is None:
            pytest.fail("cctr could not finish this suite", pytrace=False)
        for found in result.diagnostics:
            warn(found)
        if result.status is Status.SKIPPED:
            pytest.skip(result.reason)
        if result.status is Status.XFAILED:
            pytest.xfail(result.reason)
        if result.status not in PASSING:
            pytest.fail(_explained(result), pytrace=False)

    def teardown(self) -> None:
        self.run.check_the_rest(self)

    def correct(self, report: pytest.TestReport) -> None:
        """Pytest would give the first item the whole suite's time, and a skip this file's line."""
        if report.when == "call" and self._result:
            report.duration = self._result.seconds
            vars(report)["cctr_outcomes"] = self.run.outcomes
            if isinstance(report.longrepr, tuple):
                report.longrepr = str(self.path), self.info.line, report.longrepr[2]
        elif report.skipped:
            vars(report)["cctr_outcomes"] = [(self.info.role.value, Status.SKIPPED.value)]

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.info.line - 1, self.info.label
