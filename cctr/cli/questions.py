"""The questions of `--review` and `--hold`, whose answers are lines of standard input."""

import math
import os
import select
import sys
import time
from collections.abc import Mapping
from contextlib import suppress

from cctr.model.result import Revision
from cctr.process.control import Control
from cctr.runner.session import Session

_STDIN = 0
# A signal that another thread receives is handled only when this one wakes.
_WAKE_SECONDS = 0.1
_REVIEW_CHOICES = {
    "yes": "write this change",
    "no": "leave this case as it is",
    "all": "write this change and all that follow",
    "quit": "write those accepted so far, and no more (Ctrl-C writes nothing)",
}


def ask(
    question: str, choices: Mapping[str, str], control: Control, seconds: float = math.inf
) -> str | None:
    """Ask until the person picks one of the choices, which map to their help, and return it.

    It returns None at the end of input or after a signal, and raises TimeoutError after `seconds`.
    """
    deadline = time.monotonic() + seconds
    offered = ", ".join(f"[{word[0]}]{word[1:]}" for word in choices)
    print()
    while True:
        print(f"{question} {offered}: ", end="", flush=True)
        line = _read_line(control, deadline)
        if line is None:
            print(flush=True)
            if time.monotonic() >= deadline:
                raise TimeoutError
            return None
        answer = line.strip().lower()
        choice = next((word for word in choices if answer in (word, word.split()[0], word[0])), "")
        if not (os.isatty(_STDIN) and sys.stdout.isatty()):
            # Nothing was echoed, so the line is still open.
            print(choice, flush=True)
        if choice:
            return choice
        print("\n".join(f"  {word[0]}  {meaning}" for word, meaning in choices.items()))


def _read_line(control: Control, deadline: float) -> str | None:
    """A line of standard input, or None if none comes.

    `input` would go on waiting after a signal, and would read ahead into what is meant for a shell.
    """
    line = bytearray()
    while sys.stdin and not control.signal and time.monotonic() < deadline:
        if select.select([_STDIN], [], [], _WAKE_SECONDS)[0]:
            byte = os.read(_STDIN, 1)
            if byte in (b"", b"\n"):
                return line.decode("utf-8-sig", "replace") if byte or line else None
            line += byte
    return None


class Reviewer:
    """Asks which revisions of a run to write."""

    def __init__(self, session: Session) -> None:
        self._run = session.run
        self._display = session.display
        self._control = session.control

    def __call__(self, revisions: list[Revision]) -> list[Revision]:
        accepted: list[Revision] = []
        # Once the terminal is gone, nobody can agree to anything more.
        with suppress(OSError):
            self._display.make_way()
            results = {result.case.key: result for result in self._run.results()}
            for index, revision in enumerate(revisions):
                if index:
                    print()
                self._display.show_change(self._run.with_revision(results[revision.case.key]))
                question = f"Update {index + 1} of {len(revisions)}?"
                choice = ask(question, _REVIEW_CHOICES, self._control)
                if choice == "yes":
                    accepted.append(revision)
                elif choice != "no":
                    accepted += revisions[index:] if choice == "all" else []
                    break
        return [] if self._control.signal else accepted
