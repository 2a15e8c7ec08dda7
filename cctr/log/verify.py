"""Merge the logs of many machines into one run, which is green only if they prove the plan."""

import os
from collections.abc import Iterator

from cctr.log.inputs import pair_up
from cctr.log.proof import Results, proofs
from cctr.log.reader import Log
from cctr.log.released import is_released
from cctr.log.replay import NO_RUN, retold
from cctr.log.staleness import Today
from cctr.model.events import (
    AttemptFailed,
    CaseFinished,
    Described,
    Event,
    LeftBehind,
    Problem,
    RunFinished,
    SuiteFinished,
    SuiteOutline,
    SuiteStarted,
)
from cctr.model.plan import Case, CaseInfo, CaseKey, Plan, Role, Selection, Suite
from cctr.model.result import HELD, CaseResult, Status
from cctr.model.source import Diagnostic, Severity, Span
from cctr.model.tally import Tally
from cctr.model.units import counted

_NAMED = 5


def _some(names: list[str]) -> str:
    more = [f"… and {len(names) - _NAMED} more"] if len(names) > _NAMED else []
    return "\n".join([*names[:_NAMED], *more])


class Merger:
    """Give it each log, then take the events of the whole."""

    def __init__(self, plan: Plan, selection: Selection, strict: bool) -> None:
        self._plan = plan = plan.with_shared()
        self._selection = selection
        self._strict = strict
        self._today = Today(plan)
        # A suite's name and a file's name are the same in every clone.
        self._paths = {
            (suite.name, os.path.basename(file.path)): file.path
            for suite in plan.suites
            for file in suite.all_files()
        }
        self._results: dict[CaseKey, Results] = {}
        self._attempts: dict[CaseKey, list[AttemptFailed]] = {}
        self._debts: dict[str, list[CaseResult]] = {}
        self._left: list[LeftBehind] = []
        self._described: dict[Described, None] = {}
        self._starts: dict[str, list[SuiteStarted]] = {}
        self._ends: dict[str, list[SuiteFinished]] = {}
        self._times: list[float] = []
        self._is_of_release = True
        self._problems = dict.fromkeys(map(Problem, plan.diagnostics))

    def error(
        self, kind: str, message: str, span: Span, suite: str | None = None, hint: str = ""
    ) -> None:
        self._problems[Problem(Diagnostic(Severity.ERROR, kind, message, span, hint), suite)] = None

    def add(self, log: Log) -> None:
        suites = pair_up(log.inputs.suites, self._plan.suites)
        self._check_inputs(log, suites)
        self._check_verdict(log)
        for event in retold(log):
            match event:
                case CaseFinished(result) if here := self._here(result.case, suites):
                    result = result._replace(case=here)
                    if any(found.code == HELD for found in result.diagnostics):
                        message = f"held: this case failed in {log.path} before it was run again"
                        self.error(HELD, message, here.span, here.suite)
                    if here.debt:
                        self._debts.setdefault(here.suite, []).append(result)
                    else:
                        self._results.setdefault(here.key, {})[log.path] = result
                case LeftBehind(name) if name in suites:
                    # The journal is on the machine that ran it.
                    self._left.append(event._replace(journal=None, log=log.path))
                case Described() if suites:
                    self._described[event] = None
                case AttemptFailed(case) if here := self._here(case, suites):
                    self._attempts.setdefault(here.key, []).append(event._replace(case=here))
                case SuiteStarted(name) if name in suites:
                    self._starts.setdefault(suites[name].name, []).append(event)
                case SuiteFinished(name) if name in suites:
                    self._ends.setdefault(suites[name].name, []).append(event)
                case Problem(diagnostic, suite) if suite is None or suite in suites:
                    self._problems[Problem(diagnostic, suite and suites[suite].name)] = None
                case RunFinished(time) if log.started:
                    self._times += log.started.time, time

    def _here(self, case: CaseInfo, suites: dict[str, Suite]) -> CaseInfo | None:
        """The case as it is known in this clone, if its file is one of those asked for."""
        suite = suites.get(case.suite)
        path = suite and self._paths.get((suite.name, os.path.basename(case.file)))
        return case._replace(suite=suite.name, file=path) if suite and path else None

    def _check_inputs(self, log: Log, suites: dict[str, Suite]) -> None:
        for logged in log.inputs.suites:
            if suite := suites.get(logged.name):
                for path, change in self._today.differences(suite, logged, log):
                    message = f"stale: this file {change} since {log.path} was written"
                    self.error("stale", message, Span(path), suite.name)
        then, now = log.inputs.git_commit, self._today.inputs.git_commit
        if then and now and then != now:
            message = f"this log is of commit {then[:12]}, and the checkout is at {now[:12]}"
            note = Diagnostic(Severity.NOTE, "other-commit", message, Span(log.path))
            self._problems[Problem(note)] = None

    def _check_verdict(self, log: Log) -> None:
        self._is_of_release &= bool(log.started and is_released(log.started))
        if (
            log.started
            and (against := log.started.selection.against)
            and not self._selection.against
        ):
            message = f"this log is of a run with --against {against}, and not of today's contracts"
            self.error("against", message, Span(log.path))
        if log.finished and log.finished.exit_code:
            _, code, interrupt = log.finished
            ending = f"was interrupted by {interrupt}" if interrupt else f"exited with {code}"
            self.error("red", f"red: the run of this log {ending}", Span(log.path))

    def _check_coverage(self, proved: list[tuple[Case, Results]]) -> None:
        faults: dict[tuple[str, str, str], list[CaseInfo]] = {}
        for (case, *_), logs in proved:
            # Setup and teardown rightly run in each log that has a part of their suite.
            if not logs or (len(logs) > 1 and case.role is Role.TEST):
                faults.setdefault((case.suite, case.file, " and ".join(logs)), []).append(case)
        for (suite, file, places), cases in faults.items():
            count = counted(len(cases), "case")
            kind, where = ("doubled", places) if places else ("missing", "no log")
            hint = _some([f"line {case.line}: {case.name}" for case in cases])
            self.error(kind, f"{kind}: {count} in {where}", Span(file), suite, hint)

    def _check_splits(self, suite: Suite, proved: list[tuple[Case, Results]]) -> None:
        """In a whole run, cases that share a work directory might have disturbed one another."""
        apart = {file.path for file in suite.files if file.independent}
        sharing: dict[str, list[set[str]]] = {}
        for (case, *_), logs in proved:
            if logs and case.role is Role.TEST and not case.independent:
                place = case.file if case.file in apart else os.path.dirname(case.file) or "."
                sharing.setdefault(place, []).append(set(logs))
        for place in (place for place, logs in sharing.items() if not set.intersection(*logs)):
            message = "no one log has all the cases that share this work directory"
            hint = "keep them in one job, or mark them %independent if they need nothing else"
            # Logs that 1.0 wrote and accepted cannot be mended, and must still verify.
            severity = Severity.NOTE if self._is_of_release else Severity.WARNING
            found = Diagnostic(severity, "split", message, Span(place), hint)
            self._problems[Problem(found, suite.name)] = None

    def events(self) -> Iterator[Event]:
        outlines = tuple(
            SuiteOutline(suite.name, suite.directory, sum(1 for _ in suite.cases()))
            for suite in self._plan.suites
        )
        yield NO_RUN._replace(
            time=min(self._times, default=0.0),
            selection=self._selection,
            strict=self._strict,
            suites=outlines,
        )
        yield from self._described
        tally = Tally()
        for suite in self._plan.suites:
            for event in self._suite_events(suite):
                if isinstance(event, CaseFinished):
                    tally.add(event)
                yield event
        if self._strict and tally.skipped_everything():
            message = "the logs show every case as skipped, so nothing was checked (--strict)"
            self.error("all-skipped", message, Span(""))
        yield from self._left
        for problem in self._problems:
            tally.add(problem)
            yield problem
        yield RunFinished(max(self._times, default=0.0), min(1, tally.exit_code(self._strict)))

    def _suite_events(self, suite: Suite) -> Iterator[Event]:
        name = suite.name
        if starts := self._starts.get(name):
            yield min(starts, key=lambda event: event.time)._replace(suite=name)
        proved = list(proofs(suite, self._results))
        self._check_coverage(proved)
        self._check_splits(suite, proved)
        for case, results in proved:
            yield from self._attempts.get(case.info.key, ())
            missing = CaseResult(case.info, Status.NOT_RUN, reason="it is in no log")
            yield from map(CaseFinished, results.values() or [missing])
        yield from map(CaseFinished, self._debts.get(name, ()))
        if ends := self._ends.get(name):
            logs = tuple(dict.fromkeys(log for end in ends for log in end.logs))
            setup_failed = all(end.setup_failed for end in ends)
            yield SuiteFinished(name, max(end.time for end in ends), setup_failed, logs=logs)
