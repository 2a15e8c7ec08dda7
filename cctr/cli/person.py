"""The person at the command line, and the ordinary run that they start with paths alone."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import cast

from cctr.cli import ConsoleFlags
from cctr.model.plan import Selection
from cctr.model.result import Revision
from cctr.process.control import Control
from cctr.report.classic import Console
from cctr.report.wording import inert, printable
from cctr.runner import modes
from cctr.runner.invocation import Invocation
from cctr.runner.session import Display, Session

_QUESTIONS = "cctr.cli.questions"
Review = Callable[[list[Revision]], list[Revision]]


class Person:
    """The user of the command, whom a mode prints to, asks, and shows a run."""

    def __init__(self, flags: ConsoleFlags) -> None:
        self._flags = flags

    def say(self, text: str, err: bool = False) -> None:
        print(text, file=sys.stderr if err else sys.stdout, flush=True)

    def tell(self, text: str) -> None:
        self.say(inert(printable(text)) if self._flags.github else printable(text))

    def ask(
        self, question: str, choices: Mapping[str, str], control: Control, seconds: float
    ) -> str | None:
        ask = import_module(_QUESTIONS).ask
        return cast("str | None", ask(question, choices, control, seconds))

    def display(self, session: Session) -> Display:
        """The terminal view, or the classic text if the output is no terminal."""
        flags = self._flags
        if not sys.stdout.isatty():
            verbose, slowest = flags.verbose > 0, flags.slowest or 0
            return Console(
                session.run, sys.stdout, verbose, slowest, inert if flags.github else str
            )
        from cctr.cli.terminal import terminal_view

        return terminal_view(flags, session)

    def reviewer(self, session: Session) -> Review:
        return cast("Review", import_module(_QUESTIONS).Reviewer(session))


def needs_parsing(arguments: Sequence[str]) -> bool:
    """Whether click has a flag to read, a word to complete or a lost directory to report."""
    try:
        os.getcwd()
    except OSError:
        return True
    return "_CCTR_COMPLETE" in os.environ or any(word.startswith("-") for word in arguments)


def run_paths(paths: Sequence[str]) -> int:
    """The exit code of a run without flags. It saves importing click, a tenth of start-up."""
    return modes.main(Invocation(Selection(tuple(paths) or (".",))), Person(ConsoleFlags()))
