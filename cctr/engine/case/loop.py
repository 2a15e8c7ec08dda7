"""Run a case once for each item of an array (`%for`), and make one result of all the runs.

A test or setup case ends at the first item that fails, but teardown goes on through all. A plain
capture keeps the last item's value. If `%skip if:` skips an item, the others still run, and the
case is reported as skipped.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

from cctr.check.expressions.bindings import binding_of
from cctr.check.expressions.values import bare, type_name, typed
from cctr.directives.families.choosing import SKIP
from cctr.directives.families.scopes import LET
from cctr.directives.families.tables import FOR
from cctr.engine.case.initial_values import own_lets, worked_out
from cctr.engine.case.prepare import prepare
from cctr.engine.case.task import CaseScope
from cctr.engine.scope import FileScope
from cctr.model.document import Constraint, Kind, names_of
from cctr.model.observation import Refused
from cctr.model.plan import Binding, Case, Role
from cctr.model.result import AuditScore, CaseResult, Failure, Reason, Status
from cctr.model.settings import Settings
from cctr.model.source import Diagnostic
from cctr.syntax.credentials import credentials_in_json

MOST_ITEMS = 100_000
_SHOWN_LENGTH = 200
# A shorter value would hide ordinary words.
_SHORTEST_SECRET = 4
# A result, and whether later cases can build on it.
Verdict = tuple[CaseResult, bool]


class Loop:
    """The items of one `%for`. Each is run as a row of a table would be.

    Making one raises NotRun if the whole case is skipped or blocked, and Refused if its
    expression gives no array.
    """

    def __init__(self, case: Case, scope: FileScope) -> None:
        self._began = time.monotonic()
        self._case, self._scope = case, scope
        loop = case.settings[FOR]
        assert loop
        self._loop: Constraint = loop
        once, self._settings = _split(case, loop)
        self.task: CaseScope = prepare(case._replace(settings=once), scope)
        self._items = [binding_of(item) for item in self._array()]
        self._hide_secret_items()

    def _hide_secret_items(self) -> None:
        """Hide all items if their name is secret, and the strings among them if their source is."""
        name, declared = self._loop.binds, self._scope.suite.secrets
        is_from_a_secret = any(read in declared for read, _ in self._loop.names)
        for item in self._items:
            text = item.text or ""
            is_telling = item.kind is Kind.STRING and len(text) >= _SHORTEST_SECRET
            if name in declared or (is_from_a_secret and is_telling):
                self._scope.run.redactor.add(name, text, in_part=True)

    def _array(self) -> list[Any]:
        try:
            items = bare(typed(worked_out(self._loop, self.task.context)))
        except Refused as refused:
            raise self._refusal(
                str(refused).removeprefix(f"let '{self._loop.text}' failed: ")
            ) from None
        if not isinstance(items, list):
            way = "; use keys() or values()" if isinstance(items, dict) else ""
            raise self._refusal(f"it needs an array, and got {type_name(items)}{way}")
        if len(items) > MOST_ITEMS:
            raise self._refusal(f"{len(items):,} items are past the limit of {MOST_ITEMS:,}")
        if not items and self._case.info.role is Role.TEST:
            raise self._refusal("the array is empty, so nothing was checked")
        return items

    def _refusal(self, cause: str) -> Refused:
        message = self._scope.run.redactor.excerpt(f"%for {self._loop.text}: {cause}", 2000)
        return Refused(message, self._loop.span)

    def run(self, run_item: Callable[[Case], Verdict]) -> Verdict:
        """Run the items. The result is that of the worst one, with the diagnostics of all."""
        if not self._items:
            return self._without_items()
        verdict, number = None, 0
        diagnostics: dict[object, Diagnostic] = {}
        audits: list[AuditScore] = []
        calls, failed = {}, 0
        for index, (result, worked) in enumerate(self._verdicts(run_item), 1):
            for found in result.diagnostics:
                diagnostics.setdefault((found.code, found.span, found.severity), found)
            calls.update(dict.fromkeys(result.calls))
            audits += filter(None, [result.audit])
            failed += result.status is Status.FAILED and not worked
            if not verdict or _badness(result, worked) > _badness(*verdict):
                verdict, number = (result, worked), index
        assert verdict
        result, worked = verdict
        if not worked:
            result = self._naming_the_item(result, number, failed)
        seconds = time.monotonic() - self._began
        result = result._replace(
            seconds=seconds,
            started=time.time() - seconds,
            diagnostics=tuple(diagnostics.values()) or result.diagnostics,
            calls=tuple(calls),
            audit=_total(audits) if worked and audits else None,
        )
        return result, worked

    def _verdicts(self, run_item: Callable[[Case], Verdict]) -> Iterator[Verdict]:
        """The verdict of each item. A test ends at its first failure, and teardown goes on."""
        case, scope = self._case._replace(settings=self._settings), self._scope
        for number, item in enumerate(self._items, 1):
            if number > 1 and scope.must_stop():
                status = Status.INTERRUPTED if scope.alarm.is_set else Status.NOT_RUN
                stopped = CaseResult(
                    case.info, status, 0.0, "the run was stopped", case.text.command
                )
                yield stopped._replace(why=Reason.STOPPED), False
                return
            row = {**(case.row or {}), self._loop.binds: item}
            yield (verdict := run_item(case._replace(row=row, item=number)))
            result, worked = verdict
            goes_on = scope.role is Role.TEARDOWN and result.status is not Status.INTERRUPTED
            if not (worked or goes_on or result.status is Status.SKIPPED):
                return

    def _without_items(self) -> Verdict:
        """The verdict for an empty array. Only the objects that the case adds to get a value."""
        case, names = self._case, self._scope.names
        names.join()
        for name in case.defines - case.constants:
            if name not in case.extends:
                names.values.pop(name, None)
                names.lost[name] = f"'{case.info.name}' had no items"
            elif name not in names.values:
                self._scope.bind(name, binding_of({}), case)
        result = CaseResult(case.info, Status.PASSED, 0.0, "no items", case.text.command)
        return result._replace(diagnostics=case.warnings), True

    def _naming_the_item(self, result: CaseResult, number: int, failed: int) -> CaseResult:
        shown = f"{self._loop.binds} = {self._shown(self._items[number - 1])}"
        place = f"item {number:,} of {len(self._items):,}"
        if not (result.attempt and result.attempt.failures):
            return result._replace(reason=f"at {place}, {shown}: {result.reason}")
        failures = result.attempt.failures
        others = (f"{failed - 1:,} of the later items failed too",) * (failed > 1)
        heading = Failure(failures[0].cause, f"{place} failed: {shown}", details=others)
        return result._replace(attempt=result.attempt._replace(failures=(heading, *failures)))

    def _shown(self, item: Binding) -> str:
        """The item as a message shows it. It may hold credentials that are not known yet."""
        redactor, text = self._scope.run.redactor, "null" if item.text is None else item.text
        for name, value in credentials_in_json(text, self._scope.suite.secrets, False):
            redactor.add(name, value)
        return redactor.excerpt(text, _SHOWN_LENGTH).replace("\n", "\\n") or '""'


def _split(case: Case, loop: Constraint) -> tuple[Settings, Settings]:
    """The settings that are obeyed once, and those that are obeyed for each item.

    A `%let` below the `%for` is for each item, and so is a `%skip` that reads what differs by item.
    """
    settings = case.settings
    below = tuple(let for let in own_lets(case) if let.span.line > loop.span.line)
    varying = {loop.binds, *(let.binds for let in below)}
    skips = tuple(s for s in settings[SKIP] if varying.intersection(names_of(s.condition or ())))
    once = settings.changed(LET, tuple(let for let in settings[LET] if let not in below))
    once = once.changed(SKIP, tuple(skip for skip in settings[SKIP] if skip not in skips))
    return once, settings.changed(LET, below).changed(SKIP, skips)


def _badness(result: CaseResult, worked: bool) -> int:
    """A rank by which the worst item is chosen. A skipped one is worse than one that passed."""
    if worked:
        return result.status is Status.FLAKY
    if result.status is Status.SKIPPED:
        return 2
    return 4 if result.status in (Status.INTERRUPTED, Status.NOT_RUN) else 3


def _total(audits: list[AuditScore]) -> AuditScore:
    survivors = next((audit.survivors for audit in audits if audit.survivors), ())
    return AuditScore(sum(a.caught for a in audits), sum(a.tried for a in audits), survivors)
