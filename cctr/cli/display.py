"""What the person sees: the terminal view, or through a pipe the classic text."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import cast

from cctr.cli.arguments import Arguments
from cctr.model.result import Revision
from cctr.process.control import Control
from cctr.report.console import Console
from cctr.report.github import inert
from cctr.report.text import printable
from cctr.runner.session import Display, Session

_QUESTIONS = "cctr.cli.questions"
Review = Callable[[list[Revision]], list[Revision]]


class Person:
    """The user of the command."""

    def __init__(self, arguments: Arguments) -> None:
        self._arguments = arguments

    def say(self, text: str, err: bool = False) -> None:
        print(text, file=sys.stderr if err else sys.stdout, flush=True)

    def tell(self, text: str) -> None:
        self.say(inert(printable(text)) if self._arguments.github else printable(text))

    def ask(
        self, question: str, choices: Mapping[str, str], control: Control, seconds: float
    ) -> str | None:
        ask = import_module(_QUESTIONS).ask
        return cast("str | None", ask(question, choices, control, seconds))

    def display(self, session: Session) -> Display:
        arguments = self._arguments
        if not sys.stdout.isatty():
            verbose, slowest = arguments.verbose > 0, arguments.slowest or 0
            return Console(
                session.run, sys.stdout, verbose, slowest, inert if arguments.github else str
            )
        from cctr.cli.terminal import terminal_view

        return terminal_view(arguments, session)

    def reviewer(self, session: Session) -> Review:
        return cast("Review", import_module(_QUESTIONS).Reviewer(session))
