"""Note what a case owes under `%defer`, as soon as that is known."""

from collections.abc import Iterator
from itertools import count

from cctr.check.members import with_members
from cctr.check.references import fill
from cctr.check.verdict import Judgement
from cctr.directives.environment import ENV
from cctr.directives.http import BASE, REQUEST
from cctr.engine.names import ServiceValue, names_for_step
from cctr.engine.scope import Debt
from cctr.engine.task import CaseScope
from cctr.model.document import Capture, Reference, names_of
from cctr.model.events import DebtOwed, OwedValue
from cctr.model.observation import Filled, Refused
from cctr.model.plan import Binding, Bindings, Case
from cctr.model.source import Diagnostic, Severity


class Owing:
    """The debts of one case, over all its attempts."""

    def __init__(self, task: CaseScope) -> None:
        self._task, key = task, task.case.info.key
        # A held case that runs again does not owe the same thing twice.
        self._owed: set[tuple[int, Filled]] = task.scope.resource((key, task.case.item), set)
        self._numbers: Iterator[int] = task.scope.resource(key, lambda: count(1))
        self._obstacles: dict[int, str] = {}

    def note(self, judgement: Judgement | None) -> None:
        """Called before the first attempt, and then with the judgement of each."""
        case, bindings = self._task.case, self._task.context.bindings
        # An earlier value of a name that this case captures names something else.
        awaited = case.defines - case.constants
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

    def remarks(self, has_passed: bool) -> Iterator[Diagnostic]:
        """What was never owed. If the case passed, its cleanup is wrong as it is written."""
        case, owed = self._task.case, {index for index, _ in self._owed}
        optional = {part.name for part in case.block if isinstance(part, Capture) and part.optional}
        for index, step in enumerate(case.debts):
            if index in owed:
                continue
            if not has_passed or (index not in self._obstacles and optional & step.uses):
                severity = Severity.NOTE
            else:
                severity = Severity.ERROR if index in self._obstacles else Severity.WARNING
            cause = self._obstacles.get(index, "the case gave its references no value")
            hint = "if there may be nothing to clean up, make the capture optional"
            yield Diagnostic(
                severity, "not-owed", f"this %defer did not run: {cause}", step.info.span,
                hint if severity is Severity.WARNING else "",
            )  # fmt: skip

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

    def _add(self, step: Case, row: dict[str, Binding]) -> None:
        case, scope = self._task.case, self._task.scope
        name = f"clean up after {case.info.name}"
        info = step.info._replace(number=case.info.number, name=name, debt=next(self._numbers))
        cells = {name: cell for name, cell in case.cells.items() if name in row}
        scope.debts.append(Debt(step._replace(info=info, row=row, cells=cells), scope))
        emit = scope.run.emit
        values = tuple(OwedValue(name, emit.unless_secret(value)) for name, value in row.items())
        for variable in _variables_of_address(step):
            text = self._task.environment.get(variable[1:], "")
            if text and (value := emit.unless_secret(Binding(text))):
                values += (OwedValue(variable, value),)
        owed = DebtOwed(info, step.text.command, (), scope.scratch, case.info.role)
        emit.send_hidden(emit.redactor.hide_within(owed)._replace(values=values))


def _needed(step: Case, case: Case) -> set[str]:
    names = names_for_step(step)
    return names.union(*(names_of(cell) for name, cell in case.cells.items() if name in names))


def _variables_of_address(step: Case) -> list[str]:
    """Whoever recovers may have another server's address there, whose 404 would count as done."""
    if step.action is not REQUEST or not step.parsed:
        return []
    base = step.settings[BASE]
    parts = (*step.parsed.url, *(base.template if base else ()))
    return sorted({p.name for p in parts if isinstance(p, Reference) and p.name[0] == "$"})
