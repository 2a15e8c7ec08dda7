"""The work of `--verify`: many logs merged into one run, green only if they prove the plan."""

import os
from collections.abc import Iterator, Mapping

from cctr.directives.families.choosing import REQUIRE
from cctr.directives.families.shells import ONE_SHELL
from cctr.log.inputs import Digests, SuiteInputs, env_files, input_digest, inputs_of, pair_up
from cctr.log.storage import NO_RUN, Log, is_of_version_1_0, replayed_events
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
from cctr.model.limits import counted
from cctr.model.plan import Case, CaseInfo, CaseKey, File, Plan, Role, Selection, Suite
from cctr.model.result import HELD, PASSING, CaseResult, Reason, Status
from cctr.model.source import Diagnostic, Severity, Span
from cctr.model.tally import Tally

_NAMED = 5
_CHANGED, _GONE, _NEW = "has changed", "was removed", "was added"
# A case's results, by the path of their log.
Results = dict[str, CaseResult]


def _first_names(names: list[str]) -> str:
    more = [f"… and {len(names) - _NAMED} more"] if len(names) > _NAMED else []
    return "\n".join([*names[:_NAMED], *more])


class Merger:
    """Takes each log with `add`, and then gives the `events` of the whole run."""

    def __init__(self, plan: Plan, selection: Selection, strict: bool) -> None:
        self._plan = plan = plan.with_shared()
        self._selection = selection
        self._strict = strict
        self._today = _CurrentInputs(plan)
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
        for event in replayed_events(log):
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
        self._is_of_release &= bool(log.started and is_of_version_1_0(log.started))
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
            hint = _first_names([f"line {case.line}: {case.name}" for case in cases])
            self.error(kind, f"{kind}: {count} in {where}", Span(file), suite, hint)

    def _check_splits(self, suite: Suite, proved: list[tuple[Case, Results]]) -> None:
        """Warn of cases that share a work directory but ran apart, which may hide a clash."""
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
        proved = list(_valid_results(suite, self._results))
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


class _CurrentInputs:
    """The input files as they are now, for comparison with those that a log recorded."""

    def __init__(self, plan: Plan) -> None:
        self.inputs = inputs_of(plan)
        self._suites = {suite.name: suite for suite in self.inputs.suites}
        self._env_files = env_files(plan.suites)

    def differences(self, suite: Suite, then: SuiteInputs, log: Log) -> Iterator[tuple[str, str]]:
        """Each file that differs from the log's record, by today's path, and how it differs."""
        now = self._suites[suite.name]
        logged = _moved(then.files, then.directory, now.directory)
        # A file outside the clone, such as one sourced from /etc, has no steady relative path.
        outside = {
            (os.path.basename(path), digest)
            for path, digest in now.files.items()
            if path.startswith("../") and path not in logged
        }
        for path, digest in logged.items():
            today = now.files.get(path) or input_digest(suite, path)
            if today != digest and (os.path.basename(path), digest) not in outside:
                yield path, _CHANGED if today else _GONE
        places = {one.name: one.directory for one in log.started.suites} if log.started else {}
        for _, path, digest in log.reads.get(then.name, ()):
            path = _in_this_clone(path, places.get(then.name, suite.directory), suite.directory)
            if digest != (today := input_digest(suite, path)):
                yield os.path.relpath(path), _CHANGED if today else _GONE
        ran = [file for file in suite.files if os.path.relpath(file.path) in logged]
        if ran and all(file.is_foreign for file in ran):
            return
        # Any other new file has cases that no log shows, or is named by a file that has changed.
        for file in filter(
            None, (f for one in (suite, *suite.outers()) for f in (one.setup, one.teardown))
        ):
            if (path := os.path.relpath(file.path)) not in logged:
                yield path, _NEW
        root = now.fixture or os.path.join(now.directory, "fixture")
        fixture = _moved(log.inputs.fixtures.get(then.fixture or "", {}), then.fixture or ".", root)
        yield from self._fixture_differences(fixture, self.inputs.fixtures.get(root, {}))

    def _fixture_differences(self, then: Digests, now: Digests) -> Iterator[tuple[str, str]]:
        now = {os.path.normpath(path): digest for path, digest in now.items()}
        for path in sorted(then.keys() | now.keys()):
            is_same = path in then and then[path] in (None, now.get(path))
            if not is_same and os.path.realpath(path) not in self._env_files:
                yield path, _NEW if path not in then else _CHANGED if path in now else _GONE


def _in_this_clone(path: str, then: str, now: str) -> str:
    """A logged path in this clone, given a directory's place then and now.

    A path outside the clone stays as it is.
    """
    while then != now and os.path.basename(then) == os.path.basename(now):
        then, now = os.path.dirname(then), os.path.dirname(now)
    path = os.path.normpath(path)
    return now + path.removeprefix(then) if path.startswith(f"{then}/") else path


def _moved(digests: Digests, old_root: str, new_root: str) -> Digests:
    if old_root == new_root:
        return {os.path.normpath(path): digest for path, digest in digests.items()}
    return {
        os.path.relpath(os.path.join(new_root, os.path.relpath(path or ".", old_root or "."))): sha
        for path, sha in digests.items()
    }


def _valid_results(
    suite: Suite, logged: Mapping[CaseKey, Results]
) -> Iterator[tuple[Case, Results]]:
    """Each case with those of its logged results that a whole run would also have had."""
    from_setup: set[str] = set()
    captured: set[str] = set()
    for shared in filter(None, (outer.setup for outer in reversed(suite.outers()))):
        _valid_in_file(shared, logged, from_setup, captured)
    for file in suite.all_files():
        lost = from_setup if file is suite.setup else set(from_setup)
        yield from _valid_in_file(file, logged, lost, captured)


def _valid_in_file(
    file: File, logged: Mapping[CaseKey, Results], lost: set[str], captured: set[str]
) -> list[tuple[Case, Results]]:
    """The valid results of one file's cases.

    It updates `captured`, and `lost`: the names that a whole run would lack at this point.
    """
    proved = []
    lacks_a_required_case = False
    # The logs in which the file's one shell has missed a case.
    astray: set[str] = set()
    # The objects that lack a member in a log, since the case that adds it was left out.
    partial: set[tuple[str, str]] = set()
    for case in file.cases:
        if case.info.role is Role.TEARDOWN:
            lacks_a_value = not case.uses <= captured.union(case.constants)
        else:
            lacks_a_value = lacks_a_required_case or not lost.isdisjoint(case.uses)
        results = {}
        for log, result in logged.get(case.info.key, {}).items():
            if result.why is Reason.LEFT_OUT and not case.left_out:
                astray.update([log] if case.settings[ONE_SHELL] else ())
                partial.update((log, name) for name in case.extends)
            elif log in astray or any((log, name) in partial for name in case.uses):
                continue
            elif result.why is not Reason.NO_VALUE or lacks_a_value:
                results[log] = result
                partial -= {(log, name) for name in case.defines - case.extends}
        # A `%for` without items passes with no attempt, and captures nothing.
        if any(result.status in PASSING and result.attempt for result in results.values()):
            lost -= case.defines
            captured |= case.defines
        else:
            lost |= case.defines - (case.extends & captured)
            lacks_a_required_case |= lacks_a_value and case.settings[REQUIRE]
        proved.append((case, results))
    return proved
