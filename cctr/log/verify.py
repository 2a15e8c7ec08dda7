"""Merge the logs of many machines into one run, which is green only if they prove the plan."""

from collections.abc import Iterator

from cctr.log.inputs import pair_up
from cctr.log.reader import Log
from cctr.log.replay import NO_RUN, retold
from cctr.log.staleness import Today
from cctr.model.events import (
    AttemptFailed,
    CaseFinished,
    Event,
    Problem,
    RunFinished,
    SuiteFinished,
    SuiteOutline,
    SuiteStarted,
)
from cctr.model.plan import CaseInfo, Plan, Role, Selection, Suite
from cctr.model.result import CaseResult, Reason, Status
from cctr.model.source import Diagnostic, Severity, Span
from cctr.model.tally import Tally
from cctr.model.units import counted

# A suite's name, a file's name and the case's place in it are the same in every clone.
Key = tuple[str, str, int]
_NAMED = 5


def _key(suite: str, case: CaseInfo) -> Key:
    return suite, case.file.rpartition("/")[2], case.number


def _some(names: list[str]) -> str:
    more = [f"… and {len(names) - _NAMED} more"] if len(names) > _NAMED else []
    return "\n".join([*names[:_NAMED], *more])


class Merger:
    """Give it each log, then take the events of the whole."""

    def __init__(self, plan: Plan, selection: Selection, strict: bool) -> None:
        self._plan = plan
        self._selection = selection
        self._strict = strict
        self._today = Today(plan)
        self._wanted = {
            _key(suite.name, case.info): case for suite in plan.suites for case in suite.cases()
        }
        self._results: dict[Key, list[tuple[str, CaseResult]]] = {}
        self._attempts: dict[Key, list[AttemptFailed]] = {}
        self._starts: dict[str, list[SuiteStarted]] = {}
        self._ends: dict[str, list[SuiteFinished]] = {}
        self._times: list[float] = []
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
                case CaseFinished(result) if found := self._find(result.case, suites):
                    # A case that --skip-tag kept for the sake of others did not get its turn.
                    if result.why is not Reason.LEFT_OUT or self._wanted[found[0]].left_out:
                        entry = log.path, result._replace(case=found[1])
                        self._results.setdefault(found[0], []).append(entry)
                case AttemptFailed(case) if found := self._find(case, suites):
                    self._attempts.setdefault(found[0], []).append(event._replace(case=found[1]))
                case SuiteStarted(name) if name in suites:
                    self._starts.setdefault(suites[name].name, []).append(event)
                case SuiteFinished(name) if name in suites:
                    self._ends.setdefault(suites[name].name, []).append(event)
                case Problem(diagnostic, suite) if suite is None or suite in suites:
                    self._problems[Problem(diagnostic, suite and suites[suite].name)] = None
                case RunFinished(time) if log.started:
                    self._times += log.started.time, time

    def _find(self, case: CaseInfo, suites: dict[str, Suite]) -> tuple[Key, CaseInfo] | None:
        """The case as it is known here, if it is one of those asked for."""
        key = _key(suites[case.suite].name if case.suite in suites else "", case)
        if not (here := self._wanted.get(key)):
            return None
        return key, case._replace(suite=here.info.suite, file=here.info.file)

    def _check_inputs(self, log: Log, suites: dict[str, Suite]) -> None:
        for logged in log.inputs.suites:
            if suite := suites.get(logged.name):
                for path, change in self._today.differences(suite, logged, log.inputs):
                    message = f"stale: this file {change} since {log.path} was written"
                    self.error("stale", message, Span(path), suite.name)
        then, now = log.inputs.git_commit, self._today.inputs.git_commit
        if then and now and then != now:
            message = f"this log is of commit {then[:12]}, and the checkout is at {now[:12]}"
            note = Diagnostic(Severity.NOTE, "other-commit", message, Span(log.path))
            self._problems[Problem(note)] = None

    def _check_verdict(self, log: Log) -> None:
        if log.finished and log.finished.exit_code:
            _, code, interrupt = log.finished
            ending = f"was interrupted by {interrupt}" if interrupt else f"exited with {code}"
            self.error("red", f"red: the run of this log {ending}", Span(log.path))

    def _check_coverage(self) -> None:
        faults: dict[tuple[str, str, str], list[CaseInfo]] = {}
        for key, (case, *_) in self._wanted.items():
            logs = [path for path, _ in self._results.get(key, ())]
            # Setup and teardown rightly run in each log that has a part of their suite.
            if not logs or (len(logs) > 1 and case.role is Role.TEST):
                faults.setdefault((case.suite, case.file, " and ".join(logs)), []).append(case)
        for (suite, file, places), cases in faults.items():
            count = counted(len(cases), "case")
            kind, where = ("doubled", places) if places else ("missing", "no log")
            hint = _some([f"line {case.line}: {case.name}" for case in cases])
            self.error(kind, f"{kind}: {count} in {where}", Span(file), suite, hint)

    def events(self) -> Iterator[Event]:
        self._check_coverage()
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
        tally = Tally()
        for suite in self._plan.suites:
            for event in self._suite_events(suite):
                if isinstance(event, CaseFinished):
                    tally.add(event)
                yield event
        if self._strict and tally.skipped_everything():
            message = "the logs show every case as skipped, so nothing was checked (--strict)"
            self.error("all-skipped", message, Span(""))
        for problem in self._problems:
            tally.add(problem)
            yield problem
        yield RunFinished(max(self._times, default=0.0), min(1, tally.exit_code(self._strict)))

    def _suite_events(self, suite: Suite) -> Iterator[Event]:
        name = suite.name
        if starts := self._starts.get(name):
            yield min(starts, key=lambda event: event.time)._replace(suite=name)
        for case in suite.cases():
            key = _key(name, case.info)
            yield from self._attempts.get(key, ())
            missing = CaseResult(case.info, Status.NOT_RUN, reason="it is in no log")
            yield from (CaseFinished(r) for _, r in self._results.get(key, [("", missing)]))
        if ends := self._ends.get(name):
            logs = tuple(dict.fromkeys(log for end in ends for log in end.logs))
            setup_failed = all(end.setup_failed for end in ends)
            yield SuiteFinished(name, max(end.time for end in ends), setup_failed, logs=logs)
