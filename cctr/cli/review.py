"""`--review`: show each change that `-u` would make, and ask."""

import os
import select
import sys
from contextlib import suppress

from cctr.model.result import Revision
from cctr.runner.session import Session

_STDIN = 0
# A signal that another thread receives is handled only when this one wakes.
_WAKE_SECONDS = 0.1
_CHOICES = ("yes", "no", "all", "quit")
_HELP = """\
  y  write this change
  n  leave this case as it is
  a  write this change and all that follow
  q  write those accepted so far, and no more (Ctrl-C writes nothing)"""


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
                choice = self._ask(f"Update {index + 1} of {len(revisions)}?")
                if choice == "yes":
                    accepted.append(revision)
                elif choice != "no":
                    accepted += revisions[index:] if choice == "all" else []
                    break
        return [] if self._control.signal else accepted

    def _ask(self, question: str) -> str:
        print()
        while True:
            print(f"{question} [y]es, [n]o, [a]ll, [q]uit: ", end="", flush=True)
            line = self._read_line()
            answer = "quit" if line is None else line.strip().lower()
            choice = next((word for word in _CHOICES if answer in (word, word[0])), "")
            if line is None or not (os.isatty(_STDIN) and sys.stdout.isatty()):
                # Nothing was echoed, so the line is still open.
                print("" if line is None else choice, flush=True)
            if choice:
                return choice
            print(_HELP)

    def _read_line(self) -> str | None:
        """None at the end of input, or after a signal. `input` would outwait the signal."""
        line = bytearray()
        while sys.stdin and not self._control.signal:
            if select.select([_STDIN], [], [], _WAKE_SECONDS)[0]:
                byte = os.read(_STDIN, 1)
                if byte in (b"", b"\n"):
                    return line.decode("utf-8-sig", "replace") if byte or line else None
                line += byte
        return None
