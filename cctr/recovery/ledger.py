"""What a stored run still owes, and the plan of the steps that pay it."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from cctr.directives.families.contracts import service_name
from cctr.directives.families.environment import SECRET
from cctr.directives.families.services import ORDERS
from cctr.engine.scope.visible_names import Rank
from cctr.log.storage import Log
from cctr.model.events import (
    Captured,
    CaseFinished,
    CaseStarted,
    CommandStarted,
    DebtOwed,
    Event,
    LeftBehind,
    LeftStep,
    ProcessMark,
    ServiceStarted,
    StepDone,
    SuiteFinished,
    SuiteStarted,
)
from cctr.model.plan import Binding, Case, CaseInfo, File, Plan, Role, Suite
from cctr.model.result import PASSING, CaseResult, Reason, Status, has_run, is_still_owed
from cctr.model.source import Diagnostic, Severity, Span, warning
from cctr.process.workspace import work_directory
from cctr.sources import TEARDOWNS

StepKey = tuple[str, int, int, str]


class Owed:
    """What is left to do for one suite that was started. A value of None is a secret's."""

    def __init__(self, name: str, outer: "Owed | None" = None) -> None:
        self.name = name
        self.outer = outer
        self.inner: list[Owed] = []
        self.scratches: list[str] = []
        # Until a case starts in it, the copy of the fixture may be incomplete.
        self.in_use: str | None = None
        # The directory in which the run itself had cases, and so may have left a state file.
        self.with_state: str | None = None
        self.services: list[tuple[ServiceStarted, str]] = []
        self.values: dict[str, Binding | None] = {}
        self.members: dict[str, dict[str, tuple[Rank, Binding]]] = {}
        self.debts: dict[StepKey, DebtOwed] = {}
        self.set_up: list[CaseInfo] = []
        self.done: dict[StepKey, CaseResult] = {}
        self.undone: dict[StepKey, CaseResult] = {}
        # The steps that were tried and did not pass, in the run or in a recovery.
        self._failed: set[StepKey] = set()
        self.running: dict[StepKey, CaseInfo] = {}
        self.commands: dict[StepKey, ProcessMark] = {}
        self.has_run = self.is_finished = self.is_kept = False
        # From today's corpus: the step of each unpaid debt, the cases that started the services
        # of setup, and the owed steps that the teardown no longer has.
        self.steps: dict[DebtOwed, Case] = {}
        self.starters: list[Case] = []
        self.vanished: list[CaseResult] = []
        if outer:
            outer.inner.append(self)
            # A shared setup may have no case of its own.
            outer.in_use = outer.with_state = outer.scratches[-1]

    @property
    def is_left(self) -> bool:
        """Whether this suite, or one that its setup serves, is not torn down."""
        is_owing = not self.is_finished or (self.has_run and bool(self.undone))
        return is_owing or any(owed.is_left for owed in self.inner)

    @property
    def is_hopeless(self) -> bool:
        """Whether all that is left needs a secret, which no further try can bring back."""
        is_stuck = all(result.why is Reason.LOST_SECRET for result in self.undone.values())
        return self.is_finished and is_stuck and all(o.is_hopeless for o in self.inner if o.is_left)

    @property
    def has_untried_steps(self) -> bool:
        """Whether a step here or below has yet to get its turn, unlike one that failed."""
        waiting = (
            (result.status is not Status.FAILED or result.why is Reason.NOT_STARTED)
            and result.why is not Reason.LOST_SECRET
            for result in self.undone.values()
        )
        is_waiting = not self.is_finished or (self.has_run and any(waiting))
        return is_waiting or any(owed.has_untried_steps for owed in self.inner)

    @property
    def unpaid(self) -> list[DebtOwed]:
        """In the order in which they would have been owed, had all cases run in turn."""
        return [self.debts[key] for key in sorted(self.debts.keys() - self.done.keys())]

    def directories_of(self, step: CaseInfo) -> list[str]:
        """The private directories in which the run may have left files that this step reads."""
        debt = self.debts.get(_key(step))
        shared = self.outer.directories_of(step._replace(debt=0)) if self.outer else []
        return [*filter(None, [self.with_state, debt and debt.scratch]), *shared]

    def has_failed(self, step: CaseInfo) -> bool:
        return _key(step) in self._failed

    def note_run(self) -> None:
        """Something has run here, so from now on teardown is owed, here and above."""
        self.has_run = True
        if self.outer:
            self.outer.note_run()

    def add(self, event: Event, in_recovery: bool) -> None:
        match event:
            case SuiteStarted():
                self.scratches.append(event.scratch)
                self.is_finished = False
                # A recovery gives a new result for each step that is left.
                self.undone.clear()
                if in_recovery:
                    self.note_run()
            case SuiteFinished():
                self.is_finished = True
                self.is_kept |= bool(event.kept) and not in_recovery
                self.running.clear()
                self.commands.clear()
            case ServiceStarted():
                self.services.append((event, self.scratches[-1]))
            case Captured(_, name, value, str(key), rank) if value:
                self.members.setdefault(name, {})[key] = rank, value
            case Captured(_, name, value):
                self.values[name] = value
                self.members.pop(name, None)
            case DebtOwed(step):
                self.debts[_key(step)] = event
                self.done.pop(_key(step), None)
            case CaseStarted(case):
                self.in_use = self.scratches[-1]
                if not in_recovery:
                    self.with_state = self.in_use
                for earlier in [each for each in self.running.values() if follows(case, each)]:
                    self._add_result(CaseResult(earlier, Status.PASSED))
                self.running[_key(case)] = case
            case CommandStarted(case, process):
                self.commands[_key(case)] = process
            case StepDone(step, status):
                self._add_result(CaseResult(step, status))
            case CaseFinished(result):
                self._add_result(result)

    def _add_result(self, result: CaseResult) -> None:
        case, key = result.case, _key(result.case)
        self.running.pop(key, None)
        self.commands.pop(key, None)
        if has_run(result):
            self.note_run()
        if case.role is Role.SETUP and result.status in PASSING:
            self.set_up.append(case)
        elif case.role is Role.TEARDOWN:
            self.undone.pop(key, None)
            self.done.pop(key, None)
            if has_run(result) and is_still_owed(result):
                self._failed.add(key)
            # The step that failed to capture the missing value may pass next time.
            if case.debt or result.why is not Reason.NO_VALUE:
                (self.undone if is_still_owed(result) else self.done)[key] = result


def follows(case: CaseInfo, earlier: CaseInfo) -> bool:
    """Whether the start of this test shows that an earlier one is over."""
    is_in_turn = not (case.independent or earlier.independent)
    return is_in_turn and case.file == earlier.file and case.role is earlier.role is Role.TEST


def _key(step: CaseInfo) -> StepKey:
    """A recovery may run from another directory, and after the teardown was edited."""
    return os.path.basename(step.file), step.number, step.debt, "" if step.debt else step.name


def owed_by(log: Log) -> dict[str, Owed]:
    """The suites that are not torn down, by name."""
    suites: dict[str, Owed] = {}
    for in_recovery, part in ((False, log.events), (True, log.recovery)):
        for event in part:
            if isinstance(event, SuiteStarted) and event.suite not in suites:
                suites[event.suite] = Owed(event.suite, suites.get(event.outer or ""))
            if owed := suites.get(_suite_of(event)):
                owed.add(event, in_recovery)
    return {name: owed for name, owed in suites.items() if owed.is_left}


def left_by_kill(log: Log) -> Iterator[LeftBehind]:
    """What a killed run had no chance to say. Its log does not hold the teardown's commands."""
    for name, owed in owed_by(log).items():
        steps = [
            LeftStep(debt.step, "the log ends first", debt.command, _shown(debt.values))
            for debt in reversed(owed.unpaid)
        ]
        if path := _teardown_of(name, log):
            info = CaseInfo(name, path, 0, 1, "the rest of the teardown", Role.TEARDOWN)
            steps.append(LeftStep(info, "the log ends first", "", _shown(owed.values.items())))
        if steps and not owed.is_finished:
            yield LeftBehind(
                name, tuple(steps), (), work_directory(owed.scratches[-1]), log=log.path
            )


def _shown(values: Iterable[tuple[str, Binding | None]]) -> tuple[tuple[str, str], ...]:
    return tuple((f"<<{name}>>", value.text or "") for name, value in values if value)


def _suite_of(event: Event) -> str:
    match event:
        case CaseStarted(case) | CaseFinished(CaseResult(case)) | CommandStarted(case):
            return case.suite
        case DebtOwed(step) | StepDone(step):
            return step.suite
    return getattr(event, "suite", None) or ""


def remaining_plan(
    whole: Plan, today: Mapping[str, Suite], log: Log, left: Mapping[str, Owed]
) -> Plan:
    """The suites that are left, under their stored names and with only their remaining steps.

    `today` gives the suite of the `whole` plan for each stored name.
    """
    hashed = {suite.name: suite.files for suite in log.inputs.suites}
    remainders: dict[str, Suite] = {}
    diagnostics: list[Diagnostic] = []
    for name, owed in left.items():
        suite, files = today.get(name), hashed.get(name, {})
        if not suite:
            message = f"the suite '{name}' is not torn down, and the paths lead to no sound copy"
            diagnostics.append(Diagnostic(Severity.ERROR, "recovery", message, Span(log.path)))
            diagnostics += (d for d in whole.diagnostics if d.severity is Severity.ERROR)
            continue
        teardown, stored = suite.teardown, _teardown_of(name, log)
        # A teardown file without cases is in no plan.
        if stored and not teardown and not _is_unchanged(suite, stored, files[stored]):
            message = f"the suite '{name}' is not torn down, and its teardown file is gone"
            diagnostics.append(Diagnostic(Severity.ERROR, "recovery", message, Span(log.path)))
            continue
        is_same = not teardown or hashlib.sha256(teardown.content).hexdigest() in files.values()
        if teardown and not is_same:
            message = "this file has changed since the run, so its steps are told apart by name"
            diagnostics.append(warning("changed", message, Span(teardown.path)))
        steps = _remaining_steps(suite, owed, is_same)
        owed.steps = _steps_of_debts(suite, owed)
        owed.starters = _starters(suite, owed, steps)
        owed.vanished = _vanished(owed, steps)
        remainders[suite.name] = _with_only(suite, name, steps)

    def linked(suite: Suite) -> Suite:
        """A shared setup that has been torn down is there for its secrets alone."""
        own = remainders.get(suite.name) or _with_only(suite, suite.name, [])
        return own._replace(outer=suite.outer and linked(suite.outer))

    suites = (linked(suite) for suite in whole.with_shared().suites if suite.name in remainders)
    return Plan(tuple(suites), tuple(dict.fromkeys(diagnostics)))


def _teardown_of(name: str, log: Log) -> str:
    """The path of the teardown file that a suite had in the run, or nothing."""
    for suite in (suite for suite in log.inputs.suites if suite.name == name):
        paths = (os.path.normpath(f"{suite.directory}/{file}") for file in TEARDOWNS)
        return next((path for path in paths if path in suite.files), "")
    return ""


def _is_unchanged(suite: Suite, stored: str, digest: str | None) -> bool:
    """Whether the suite's directory has the stored file, with the same content."""
    with suppress(OSError), open(f"{suite.directory}/{os.path.basename(stored)}", "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == digest
    return False


def _remaining_steps(suite: Suite, owed: Owed, is_same: bool) -> list[Case]:
    done = [result.case for result in owed.done.values() if not result.case.debt]
    names, numbers = Counter(step.name for step in done), {step.number for step in done}
    steps = []
    for case in suite.teardown.cases if suite.teardown else ():
        names[case.info.name] -= 1
        if not (case.info.number in numbers if is_same else names[case.info.name] >= 0):
            steps.append(case)
    return steps


def _vanished(owed: Owed, steps: list[Case]) -> list[CaseResult]:
    """A step that was renamed or rewritten still has a successor. One that was deleted has none."""
    undone = [result for result in owed.undone.values() if not result.case.debt]
    names = {step.info.name for step in steps}
    return [r for r in undone if r.case.name not in names] if len(steps) < len(undone) else []


def _steps_of_debts(suite: Suite, owed: Owed) -> dict[DebtOwed, Case]:
    """A `%defer` is found by its file and text. Among equal ones, the case's place decides."""
    planned: dict[tuple[str, str], dict[int, Case]] = {}
    for case in suite.cases():
        for step in case.debts:
            alike = planned.setdefault((os.path.basename(case.info.file), step.text.command), {})
            alike[case.info.number] = step._replace(cells=case.cells)
    steps = {}
    for debt in owed.unpaid:
        if alike := planned.get((os.path.basename(debt.step.file), debt.command), {}):
            steps[debt] = alike.get(debt.step.number) or next(iter(alike.values()))
    return steps


def _starters(suite: Suite, owed: Owed, steps: list[Case]) -> list[Case]:
    """The cases of setup whose services would be up when the first of these steps runs."""
    names, numbers = {case.name for case in owed.set_up}, {case.number for case in owed.set_up}
    passed = [
        case
        for case in (suite.setup.cases if suite.setup else ())
        if case.info.name in names or case.info.number in numbers
    ]
    if suite.teardown and steps and not owed.unpaid and not owed.inner:
        passed += (case for case in suite.teardown.cases if case.info.number < steps[0].info.number)
    starters: dict[str, Case] = {}
    is_up: dict[str, bool] = {}
    for case in passed:
        is_up |= {order.service: order.restart for order in case.settings[ORDERS]}
        if case.info.role is Role.SETUP and not case.action.ends:
            starters[name := service_name(case)], is_up[name] = _in_suite(case, owed.name), True
    return [case for name, case in starters.items() if is_up[name]]


def _with_only(suite: Suite, name: str, steps: Iterable[Case]) -> Suite:
    def only(file: File, cases: Iterable[Case] = ()) -> File:
        # The secrets that any case declares stay secret.
        secrets = {secret for case in file.cases for secret in case.settings[SECRET]}
        settings = file.settings.changed(SECRET, (*file.settings[SECRET], *sorted(secrets)))
        return file._replace(settings=settings, cases=tuple(_in_suite(c, name) for c in cases))

    return suite._replace(
        name=name,
        setup=suite.setup and only(suite.setup),
        files=tuple(map(only, suite.files)),
        teardown=suite.teardown and only(suite.teardown, steps),
    )


def _in_suite(case: Case, name: str) -> Case:
    debts = tuple(_in_suite(step, name) for step in case.debts)
    return case._replace(info=case.info._replace(suite=name), debts=debts)
