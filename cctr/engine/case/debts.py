"""What a suite owes: each `%defer` as soon as it has its values, and each step that is not done."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from cctr.check.context import Context
from cctr.check.expressions.bindings import fill, text_of, with_members
from cctr.check.verdict import Judgement
from cctr.directives.families.environment import ENV
from cctr.directives.families.http import address_variables
from cctr.engine.case.task import CaseScope
from cctr.engine.scope import Debt, FileScope
from cctr.engine.scope.environments import read_text
from cctr.engine.scope.teardown_values import LOGIN, reads_of, references_of
from cctr.engine.scope.visible_names import ServiceValue, names_for_step
from cctr.model.document import Capture, names_of
from cctr.model.events import DebtOwed, LeftStep, OwedValue
from cctr.model.observation import Cause, Filled, Refused
from cctr.model.plan import Binding, Bindings, Case, CaseInfo, Role
from cctr.model.result import PASSING, CaseResult, Reason, Status, has_run, is_still_owed
from cctr.model.source import Diagnostic, Severity

_VALUE_LENGTH = 300
_CUT_OFF = (Status.FAILED, Status.XFAILED, Status.INTERRUPTED)


class Owing:
    """The `%defer`s of one case. Each becomes a debt as soon as an attempt gives its values."""

    def __init__(self, task: CaseScope) -> None:
        self._task, key = task, task.case.info.key
        # A held case that runs again does not owe the same thing twice.
        self._owed: set[tuple[int, Filled]] = task.scope.resource((key, task.case.item), set)
        self._numbers: Iterator[int] = task.scope.resource(key, lambda: count(1))
        self._obstacles: dict[int, str] = {}
        # An earlier value of a name that this case captures names something else.
        self._awaited = task.case.defines - task.case.constants

    def note(self, judgement: Judgement | None) -> None:
        """Add the debts that have their values now. There is no judgement before an attempt."""
        case, bindings = self._task.case, self._task.context.bindings
        awaited = self._awaited
        values = {
            name: value
            for step in case.debts
            for name in _needed(step, case)
            if (value := bindings.get(name))
            and (name not in awaited or (judgement and isinstance(value, ServiceValue)))
        }
        if judgement:
            values |= {n: v for n, v in judgement.captures.items() if v.text and v.text.strip()}
            for name, members in judgement.members.items():
                values[name] = with_members(bindings.get(name), members)
        for index, step in enumerate(case.debts):
            # A variable of the step's may come from this case, and a script may read it.
            if judgement or awaited.isdisjoint(names_for_step(step)):
                self._owe(index, step, values)

    def remarks(self, has_passed: bool, has_started: bool) -> Iterator[Diagnostic]:
        """A diagnostic for each `%defer` that never got its values, and so will not run."""
        task, case, owed = self._task, self._task.case, {index for index, _ in self._owed}
        optional = {part.name for part in case.block if isinstance(part, Capture) and part.optional}
        for index, step in enumerate(case.debts):
            if index in owed:
                continue
            cause = self._obstacles.get(index, "the case gave its references no value")
            severity, hint = Severity.WARNING, "whatever the case made may be left behind"
            if has_passed and index in self._obstacles:
                severity, hint = Severity.ERROR, ""
            elif not has_started or (has_passed and optional & step.uses):
                severity, hint = Severity.NOTE, ""
            elif has_passed:
                hint = "if there may be nothing to clean up, make the capture optional"
            if severity is not Severity.NOTE:
                known = {n: v for n, v in task.context.bindings.items() if n not in self._awaited}
                step, fate = step._replace(info=self._info_of(step)), f"may be lost: {cause}"
                task.scope.suite.lost.append(_left_step(step, fate, known, task.scope))
            message = f"this %defer did not run: {cause}"
            yield Diagnostic(severity, "not-owed", message, step.info.span, hint)

    def _owe(self, index: int, step: Case, values: Bindings) -> None:
        task, needed = self._task, _needed(step, self._task.case)
        if not step.uses <= values.keys():
            return
        # Only names count, since a variable of the caller's is read when the debt is paid.
        variables = (part for variable in step.settings[ENV] for part in variable.value)
        parts = [part for part in (*step.command, *variables) if names_of((part,))]
        known = tuple(part for part in parts if values.keys() >= set(names_of((part,))))
        try:
            key = index, fill(known, task.context._replace(bindings=values))
        except Refused as refused:
            self._obstacles[index] = str(refused)
            return
        if key not in self._owed:
            self._owed.add(key)
            self._add(step, {name: Binding(*values[name]) for name in sorted(needed & {*values})})

    def _info_of(self, step: Case) -> CaseInfo:
        case = self._task.case.info
        return step.info._replace(number=case.number, name=f"clean up after {case.name}")

    def _add(self, step: Case, row: dict[str, Binding]) -> None:
        case, scope = self._task.case, self._task.scope
        info = self._info_of(step)._replace(debt=next(self._numbers))
        cells = {name: cell for name, cell in case.cells.items() if name in row}
        step = step._replace(info=info, row=row, cells=cells)
        scope.debts.append(Debt(step, scope))
        emit, reads, storable = scope.run.emit, reads_of([step]), scope.suite.for_teardown.storable
        parts = {name: storable(name, value, reads.get(name, [()])) for name, value in row.items()}
        # One value may hold what another has only just made secret.
        values = [
            OwedValue(name, part and emit.unless_secret(part)) for name, part in parts.items()
        ]
        # Whoever recovers may have another server's address there, whose 404 would count as done.
        for variable in address_variables(step):
            text = re.sub(LOGIN, r"\1@", self._task.environment.get(variable[1:], ""))
            if text and (value := emit.unless_secret(Binding(text))):
                values.append(OwedValue(variable, value))
        owed = DebtOwed(info, step.text.command, (), scope.scratch, case.info.role)
        emit.send_hidden(emit.redactor.hide_within(owed)._replace(values=tuple(values)))


def _needed(step: Case, case: Case) -> set[str]:
    names = names_for_step(step)
    return names.union(*(names_of(cell) for name, cell in case.cells.items() if name in names))


def note_result(case: Case, result: CaseResult, scope: FileScope) -> None:
    """Update the suite's list of unfinished teardown with the result of a case or a step."""
    suite = scope.suite
    if not suite.has_run and has_run(result):
        suite.note_run()
    if result.status in _CUT_OFF and result.why is not Reason.NOT_STARTED:
        suite.missed_names.update(case.defines if case.action.ends else ())
    if scope.role is not Role.TEARDOWN or result.status in PASSING:
        return
    values = {**({} if case.info.debt else scope.names.values), **(case.row or {})}
    lacking = case.uses - values.keys() if result.why is Reason.NO_VALUE else frozenset()
    step = case._replace(info=result.case)
    if is_still_owed(result) or lacking & suite.owed_names:
        failures = result.attempt.failures if result.attempt else ()
        is_late = any(failure.cause is Cause.TIMEOUT for failure in failures)
        fate = "timed out" if is_late else result.reason or str(result.status)
        suite.owed.append(_left_step(step, fate, values, scope))
        suite.owed_names |= case.defines
        scope.is_owed = scope.file.is_owed = True
    elif lacking & suite.missed_names:
        suite.lost.append(_left_step(step, f"may be lost: {result.reason}", values, scope))


def _left_step(step: Case, fate: str, bindings: Bindings, scope: FileScope) -> LeftStep:
    values, context = {}, Context(bindings, {}, read_text)
    for reference in references_of(step):
        with suppress(Refused, KeyError):
            text = text_of(reference, context)
            values[reference.source] = scope.run.redactor.excerpt(text, _VALUE_LENGTH)
    return LeftStep(step.info, fate, step.text.command, tuple(values.items()))
