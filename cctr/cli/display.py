"""What the person sees: the terminal view, or through a pipe the classic text."""

import sys
from collections.abc import Callable
from importlib import import_module

from cctr.cli.arguments import Arguments
from cctr.model.result import CaseResult, Revision
from cctr.report.console import Console
from cctr.report.failure import failure_lines
from cctr.report.run import Run
from cctr.runner.session import Display, Session


class Person:
    """The user of the command."""

    def __init__(self, arguments: Arguments) -> None:
        self._arguments = arguments

    def say(self, text: str, err: bool = False) -> None:
        print(text, file=sys.stderr if err else sys.stdout, flush=True)

    def display(self, session: Session) -> Display:
        if not sys.stdout.isatty():
            return _Piped(session.run, self._arguments)
        from cctr.cli.terminal import terminal_view

        return terminal_view(self._arguments, session)

    def reviewer(self, session: Session) -> Callable[[list[Revision]], list[Revision]]:
        from cctr.cli.review import Reviewer

        return Reviewer(session)


class _Piped(Console):
    def __init__(self, run: Run, arguments: Arguments) -> None:
        super().__init__(run, sys.stdout, arguments.verbose > 0, arguments.slowest or 0)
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
        super()._say(list(map(self._inert, lines)))
