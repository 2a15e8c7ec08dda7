"""The command that runs a failed case again."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from cctr.model.observation import Cause
from cctr.model.plan import Case, CaseInfo, Role
from cctr.model.result import CaseResult
from cctr.report.run_record import Run
from cctr.report.wording import quoted

_STDIN = "stdin"
_HIDDEN = "[secret "


class Rerun(NamedTuple):
    """Gives the command for a failure. `planned` gives a case as planned, if there is a plan.

    `flags` repeat the run's limits, and `strictness` what makes a warning a failure.
    """

    run: Run
    flags: list[str]
    strictness: list[str]
    planned: Callable[[CaseInfo], Case | None]

    def __call__(self, result: CaseResult) -> tuple[str, str] | None:
        """A label and the command, or None for a corpus that came from `<(...)`."""
        case = result.case
        if re.match(r"/dev/(fd/|stdin$)|/proc/", case.file):
            return None
        path, *narrowing = self._selection(case)
        label = "Rerun"
        if case.file == _STDIN and self.run.started and "-" in self.run.started.selection.paths:
            label, path, narrowing = "Rerun, with the same input", "-", self._by_name(case)
        elif path.startswith("-"):
            path = f"./{path}"
        failures = result.attempt.failures if result.attempt else ()
        is_warning = any(failure.cause is Cause.WARNING for failure in failures)
        against = self.run.started and self.run.started.selection.against
        narrowing += ["--against", against] if against else []
        words = ["cctr", path, *narrowing, *self.flags, *(self.strictness if is_warning else ())]
        return label, " ".join(map(quoted, words))

    def _selection(self, case: CaseInfo) -> list[str]:
        if case.debt:
            return [case.file]
        if case.role is Role.TEARDOWN:
            # It works on what the cases captured.
            return [os.path.dirname(case.file) or "."]
        if case.role is Role.SETUP:
            return [case.file]
        if any(update.path == case.file for update in self.run.updates):
            # The lines have moved.
            return [case.file, *self._by_name(case)]
        if not _stands_alone(case):
            return [f"{case.file}:1-{case.line}"]
        place = f"{case.file}:{case.line}"
        if column := _telling_column(case):
            return [place, "-p", _literal(column)]
        shares_its_line = case.cell or case.origin
        return [place, *(self._by_name(case) if shares_its_line else ())]

    def _by_name(self, case: CaseInfo) -> list[str]:
        """The flag that picks the case by name, unless a port or a secret changed that name."""
        if not _stands_alone(case):
            return []
        planned = self.planned(case)
        if planned.info.name != case.name if planned else _HIDDEN in case.name:
            return []
        return ["-p", f"^{_literal(case.name)}$"]


def _stands_alone(case: CaseInfo) -> bool:
    """Whether the case needs nothing that earlier cases of its file left behind."""
    return case.independent or case.number == 0


def _telling_column(case: CaseInfo) -> str:
    """The column of an inline grid, if that word is enough to pick the case from its row."""
    cell = case.cell
    if not cell or case.origin or cell.column not in case.name or _HIDDEN in cell.column:
        return ""
    is_elsewhere = any(cell.column in text for text in (case.stem, cell.title, cell.row))
    return "" if is_elsewhere else cell.column


def _literal(text: str) -> str:
    """A regex for exactly this text. Unlike `re.escape`, it leaves spaces and dashes alone."""
    return re.sub(r"[\\^$.|?*+()[\]{}]", r"\\\g<0>", text)
