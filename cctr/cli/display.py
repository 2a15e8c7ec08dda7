"""Choose what the user sees of a run: the terminal view, or through a pipe the classic text."""

import os
import sys
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Protocol

from cctr.cli.arguments import Arguments
from cctr.model.events import Event
from cctr.model.limits import CASE_SECONDS, OUTPUT_BYTES
from cctr.model.plan import Case, Plan
from cctr.model.result import CaseResult
from cctr.model.units import show_duration
from cctr.process.control import Control
from cctr.process.stall import drop_stalled_output
from cctr.report.console import Console
from cctr.report.run import Run
from cctr.report.wording import failure_lines

if TYPE_CHECKING:
    from cctr.report.rerun import Rerun


class Display(Protocol):
    """A subscriber that shares standard output with others."""

    def __call__(self, event: Event) -> None: ...

    def make_way(self) -> None:
        """Stop showing progress, since something else is about to print."""

    def notice(self, line: str) -> None:
        """Say something on standard error in the middle of a run."""

    def show_change(self, result: CaseResult) -> None:
        """Show a case that could be updated, at the start of a line."""


def display(
    arguments: Arguments, run: Run, control: Control | None = None, plan: Plan | None = None
) -> Display:
    """With `control` it heeds an interrupt, and with `plan` it gives better commands to rerun."""
    if control:
        control.while_stopping = drop_stalled_output
    if not sys.stdout.isatty():
        return _Piped(run, arguments)
    from cctr.report.terminal.view import Look, TerminalView

    color = not (arguments.no_color or os.environ.get("NO_COLOR"))
    look = Look(color, arguments.verbose > 0, arguments.slowest or 0, arguments.review)
    rerun = _rerun(arguments, run, plan)
    return TerminalView(run, sys.stdout, look, rerun, lambda: bool(control and control.signal))


def _rerun(arguments: Arguments, run: Run, plan: Plan | None) -> "Rerun":
    from cctr.report.rerun import Rerun

    @cache
    def cases() -> dict[tuple[str, int], Case]:
        suites = plan.suites if plan else ()
        return {case.info.key: case for suite in suites for case in suite.cases()}

    limits = []
    if arguments.timeout != CASE_SECONDS:
        limits += ["--timeout", show_duration(arguments.timeout)]
    if arguments.max_output != OUTPUT_BYTES:
        limits += ["--max-output", str(arguments.max_output)]
    strictness = ["--audit", "--strict"] if arguments.audit else ["--strict"]
    return Rerun(run, limits, strictness, lambda info: cases().get(info.key))


class _Piped(Console):
    def __init__(self, run: Run, arguments: Arguments) -> None:
        super().__init__(run, sys.stdout, verbose=arguments.verbose > 0)
        self._slowest = arguments.slowest
        self._inert: Callable[[str], str] = str
        if arguments.github:
            from cctr.report.github import inert

            self._inert = inert

    def make_way(self) -> None:
        """The classic text ends its own line of dots."""

    def notice(self, line: str) -> None:
        print(self._inert(line), file=sys.stderr)

    def show_change(self, result: CaseResult) -> None:
        opening = [""] if self._in_dots else []
        self._in_dots = False
        self._say([*opening, f"↺ {result.case.label}", *failure_lines(result, verbose=True)])

    def _say(self, lines: list[str]) -> None:
        if self._slowest and self._run.finished:
            from cctr.report.slowest import with_slowest

            lines = with_slowest(lines, self._run, self._slowest)
        super()._say(list(map(self._inert, lines)))
