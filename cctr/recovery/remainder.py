"""The plan of the teardown steps that a killed run left undone."""

import hashlib
import os
from collections import Counter

from cctr.directives.environment import SECRET
from cctr.log.inputs import pair_up
from cctr.log.reader import Log
from cctr.model.events import DebtOwed
from cctr.model.plan import Case, File, Plan, Suite
from cctr.model.source import Diagnostic, Severity, Span, warning
from cctr.recovery.owed import Owed


def remaining_plan(whole: Plan, log: Log, left: dict[str, Owed]) -> Plan:
    """The suites that need recovery, under the log's names, with only their remaining steps."""
    whole = whole.with_shared()
    today = pair_up(log.inputs.suites, whole.suites)
    hashed = {suite.name: set(suite.files.values()) for suite in log.inputs.suites}
    remainders: dict[str, Suite] = {}
    diagnostics: list[Diagnostic] = []
    for name, owed in left.items():
        if not (suite := today.get(name)):
            message = f"the suite '{name}' is not torn down, and the paths lead to no sound copy"
            diagnostics.append(Diagnostic(Severity.ERROR, "recovery", message, Span(log.path)))
            diagnostics += (
                found for found in whole.diagnostics if found.severity is Severity.ERROR
            )
            continue
        teardown = suite.teardown
        is_same = not teardown or hashlib.sha256(teardown.content).hexdigest() in hashed[name]
        if teardown and not is_same:
            message = "this file has changed since the run, so its steps are told apart by name"
            diagnostics.append(warning("changed", message, Span(teardown.path)))
        owed.steps = _steps_of_debts(suite, owed)
        remainders[suite.name] = _remainder(suite, owed, is_same)

    def linked(suite: Suite) -> Suite:
        """A shared setup that has been torn down is there for its secrets alone."""
        own = remainders.get(suite.name) or _remainder(
            suite._replace(teardown=None), Owed(suite.name), True
        )
        return own._replace(outer=suite.outer and linked(suite.outer))

    suites = (linked(suite) for suite in whole.suites if suite.name in remainders)
    return Plan(tuple(suites), tuple(dict.fromkeys(diagnostics)))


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


def _remainder(suite: Suite, owed: Owed, is_same: bool) -> Suite:
    def only(file: File, cases: tuple[Case, ...] = ()) -> File:
        # The secrets that any case declares stay secret.
        secrets = {name for case in file.cases for name in case.settings[SECRET]}
        settings = file.settings.changed(SECRET, (*file.settings[SECRET], *sorted(secrets)))
        return file._replace(settings=settings, cases=cases)

    done = [result.case for result in owed.done.values() if not result.case.debt]
    names, numbers = Counter(step.name for step in done), {step.number for step in done}
    steps = []
    for case in suite.teardown.cases if suite.teardown else ():
        names[case.info.name] -= 1
        if not (case.info.number in numbers if is_same else names[case.info.name] >= 0):
            steps.append(_in_suite(case, owed.name))
    return suite._replace(
        name=owed.name,
        setup=suite.setup and only(suite.setup),
        files=tuple(map(only, suite.files)),
        teardown=suite.teardown and only(suite.teardown, tuple(steps)),
    )


def _in_suite(case: Case, name: str) -> Case:
    debts = tuple(_in_suite(step, name) for step in case.debts)
    return case._replace(info=case.info._replace(suite=name), debts=debts)
