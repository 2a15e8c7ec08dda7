"""Run a command on a terminal until its screen is as expected, for `%output screen`.

`TERM` is `xterm` unless `%env` sets it, and prompts are looked for on the screen. A case waits for
the program's end if its block is blank, or if a constraint reads `exit_status` or `seconds`.
`%wait` watches one run of the program, unless a short `%timeout` ends each attempt.
"""

import signal
import time

from cctr.directives.families.environment import ENV
from cctr.directives.families.terminals import PTY
from cctr.directives.families.timing import TIMEOUT, WAIT
from cctr.directives.families.verdicts import EXIT
from cctr.drivers.output import skip_reason
from cctr.drivers.protocol import Task
from cctr.drivers.shell.launching import Command
from cctr.drivers.shell.probes import Noted
from cctr.drivers.terminal import transcript
from cctr.drivers.terminal.conversation import Find
from cctr.drivers.terminal.emulator import Screen
from cctr.model.limits import show_duration
from cctr.model.observation import Cause, Observation
from cctr.model.source import Diagnostic, Severity
from cctr.process.child import Limits

# A prompt that was there before the last keys may be a title, or about to be asked again.
_OLD_PROMPT_SECONDS = 1.0
# A constraint may depend on more than the screen, so a screen that failed is judged again.
_JUDGING_SECONDS = 0.25


class OnScreen(transcript.OnTerminal):
    """One run of a command, whose output is what the terminal shows."""

    def __init__(self, task: Task, limits: Limits) -> None:
        super().__init__(task, limits)
        self._columns, rows = task.case.settings[PTY]
        self._screen = Screen(self._columns, rows, self._reply)
        self._text = self._answered = ""
        self._next_judging = 0.0
        self._is_frozen = self._is_stuck = self._had_rested = False

    def command(self) -> Command:
        """The command with TERM set to the terminal that is emulated, unless `%env` sets it."""
        command = super().command()
        if any(variable.name == "TERM" for variable in self.task.case.settings[ENV]):
            return command
        return command._replace(environment={**command.environment, "TERM": "xterm"})

    def _reply(self, answer: str) -> None:
        self.pty.untyped += answer.encode()

    def feed(self, output: bytes) -> bool:
        if self._is_frozen:
            return False
        self._screen.feed(output)
        before, self._text = self._text, self._screen.text()
        return self._text != before

    def take_prompt(self, find: Find, idle: float) -> bool:
        """Whether the prompt is on the screen, where it may end in spaces or be wrapped."""
        rows = [row.ljust(self._columns) for row in self._screen.rows()]
        if all(find(text) is None for text in (self._text, "\n".join(rows), "".join(rows))):
            return False
        is_old = 0 < _count(find, self._answered) >= _count(find, "\n".join(rows))
        if is_old and (idle < _OLD_PROMPT_SECONDS or self.pty.is_busy()):
            return False
        self._answered = "\n".join(rows)
        return True

    def is_done(self) -> bool:
        case = self.task.case
        if TIMEOUT not in case.settings and self.talk.idle() > transcript.PROMPT_SECONDS:
            self._is_stuck = True
            return True
        # Without a block, any screen would do, and so would a blank one for a lone placeholder.
        if EXIT in case.settings or not (case.block and self._text):
            return False
        if time.monotonic() < self._next_judging or not self.talk.is_at_rest(self.pty):
            return False
        self._next_judging = time.monotonic() + _JUDGING_SECONDS
        return self._is_accepted()

    def _is_accepted(self) -> bool:
        return self.task.accepts(self.observer.of_text(self._text, None, None, Noted(), {}))

    def stop(self) -> None:
        """Hang up, as when a window is closed. What is drawn after that does not count."""
        self._is_frozen, self._had_rested = True, self.talk.has_rested()
        self.pty.stop(signal.SIGHUP)

    def observation(self, status: int | None, cause: Cause | None, noted: Noted) -> Observation:
        # The end of a secret is not recognised once its beginning has scrolled away.
        redact = self.task.redact
        if not redact(self._screen.scrolled_away() + self._text).endswith(redact(self._text)):
            noted = noted._replace(lost_secrets=True)
        elif self.limits.on_output:
            self.limits.on_output(0, self._text.encode())
        seen = self.observer.of_text(self._text, status, cause, noted, {})
        if seen.exit_status:
            return seen._replace(skip_reason=skip_reason(self._text))
        if status is not None or not (self._is_stuck or cause is Cause.TIMEOUT) or self.talk.dialog:
            return seen
        waited = show_duration(transcript.PROMPT_SECONDS)
        if self._had_rested and not self._is_accepted():
            # It fails by its difference, which says more than a timeout, and which -u can record.
            seen = self.observer.of_text(self._text, None, None, noted, {})
            message = "the program was still running, but its screen no longer changed"
            case = self.task.case
            if case.settings[WAIT] and TIMEOUT not in case.settings:
                message += "; to have %wait start it again, limit each attempt with %timeout"
            note = Diagnostic(Severity.NOTE, "screen", message, case.info.span)
            return seen._replace(causes=(note,))
        problem = f"the program was still running after {waited} without a change on its screen"
        return seen._replace(cut_short=Cause.TIMEOUT, problem=problem) if self._is_stuck else seen


def _count(find: Find, text: str) -> int:
    count = 0
    while end := find(text):
        count, text = count + 1, text[end:]
    return count
