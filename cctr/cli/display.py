"""The display: the terminal view, or through a pipe the classic text."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Protocol

from cctr.cli.arguments import Arguments
from cctr.model.result import CaseResult
from cctr.report.console import Console
from cctr.report.run import Run
from cctr.report.wording import failure_lines
from cctr.runner.session import Display, Session


class ChangeDisplay(Display, Protocol):
    def show_change(self, result: CaseResult) -> None:
        """Show a case that could be updated, at the start of a line."""


def display(arguments: Arguments, session: Session) -> ChangeDisplay:
    if not sys.stdout.isatty():
        return _Piped(session.run, arguments)
    from cctr.cli.terminal import terminal_view

    return terminal_view(arguments, session)


class _Piped(Console):
    def __init__(self, run: Run, arguments: Arguments) -> None:
        super().__init__(run, sys.stdout, verbose=arguments.verbose > 0)
        self._slowest = arguments.slowest
        self._inert: Callable[[str], str] = (
            import_module("cctr.report.github").inert if arguments.github else str
        )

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
            slowest = import_module("cctr.report.slowest")
            lines = slowest.with_slowest(lines, self._run, self._slowest)
        super()._say(list(map(self._inert, lines)))
