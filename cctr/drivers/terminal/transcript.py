"""Run a command on a pseudo-terminal, and keep its transcript."""

import re
import signal
from contextlib import ExitStack

from cctr.directives.families.terminals import DIALOG, PTY, DialogStep
from cctr.directives.families.verdicts import EXIT
from cctr.drivers.output import clean
from cctr.drivers.protocol import Task
from cctr.drivers.search import finder
from cctr.drivers.shell.fresh import FreshShell
from cctr.drivers.shell.launching import Command, command_of
from cctr.drivers.shell.observer import NOT_RUNNABLE, Observer
from cctr.drivers.shell.probes import Noted
from cctr.drivers.terminal.conversation import Conversation, Find, Prompt
from cctr.model.limits import show_duration
from cctr.model.observation import Cause, Data, Observation, Refused, plain
from cctr.model.source import Diagnostic, Severity
from cctr.process.child import Collected, Limits
from cctr.process.pty import Pty

PROMPT_SECONDS = 30.0
_WINDOW = 1 << 16
_SIGNAL_KEYS = {-signal.SIGINT: "ctrl-c", -signal.SIGQUIT: "ctrl-\\"}


class OnTerminal:
    """One run of a command, whose output is the transcript."""

    def __init__(self, task: Task, limits: Limits) -> None:
        self.task = task
        self.limits = limits
        self.observer = Observer(task.case, limits)
        dialog = [_prompt(exchange, task) for exchange in task.case.settings[DIALOG]]
        self.talk = Conversation(self, dialog, limits, PROMPT_SECONDS)
        self._transcript = bytearray()
        self._unanswered = b""

    def observe(self) -> Observation:
        with FreshShell(self.command(), self.observer.may_trap()) as shell:
            size = self.task.case.settings[PTY]
            self.pty = Pty(shell.launch(), size, self.task.leftovers, self.talk.hear)
            cause: Cause | None = Cause.ERROR
            with ExitStack() as stack:
                stack.callback(self.pty.close)
                try:
                    if self.limits.patience:
                        stack.enter_context(self.pty.kept_open())
                    if self.limits.on_start:
                        self.limits.on_start(self.pty.pid)
                    cause = self.talk.hold(self.pty, self.is_done)
                finally:
                    status = self.pty.status()
                    if status is None or cause:
                        self.stop()
            if self.talk.size > self.limits.max_output:
                cause = cause or Cause.LIMIT
            seen = self._minding_keys(status, cause, shell.noted())
        if self.talk.dialog and cause in (None, Cause.TIMEOUT):
            problem = self._unanswered_because(self.talk.dialog[0], seen.output, cause)
            has_started = seen.has_started and status not in NOT_RUNNABLE
            return seen._replace(
                cut_short=cause or Cause.ERROR, problem=problem, has_started=has_started
            )
        return seen

    def _minding_keys(self, status: int | None, cause: Cause | None, noted: Noted) -> Observation:
        """The observation, where a signal from a pressed key is a status if `%exit` names it."""
        case, key = self.task.case, _SIGNAL_KEYS.get(status or 0)
        if cause or not status or key not in self.talk.pressed:
            return self.observation(status, cause, noted)
        if case.settings[EXIT] == 128 - status:
            return self.observation(128 - status, cause, noted)
        message = f"if {key} is meant to end the command, write %exit {128 - status}"
        note = Diagnostic(Severity.NOTE, "key", message, case.info.span)
        return self.observation(status, cause, noted)._replace(causes=(note,))

    def _unanswered_because(self, prompt: Prompt, output: str, cause: Cause | None) -> str:
        if cause:
            seconds = show_duration(round(min(self.limits.seconds, PROMPT_SECONDS), 3))
            return f"the prompt {prompt.shown} did not come within {seconds}"
        if prompt.find(output) is None:
            return f"the prompt {prompt.shown} did not come before the command ended"
        return f"the command ended without waiting at the prompt {prompt.shown}"

    def command(self) -> Command:
        command = command_of(self.task, self.task.case.command)
        columns, rows = self.task.case.settings[PTY]
        size = {"COLUMNS": str(columns), "LINES": str(rows)}
        return command._replace(environment={"TERM": "xterm", **command.environment, **size})

    def feed(self, output: bytes) -> bool:
        self._transcript += output
        self._unanswered = self._unanswered[-_WINDOW:] + output
        if self.limits.on_output:
            self.limits.on_output(0, output)
        return True

    def take_prompt(self, find: Find, idle: float) -> bool:
        text = clean(self._unanswered)
        if (end := find(text)) is not None:
            self._unanswered = text[end:].encode()
        return end is not None

    def is_done(self) -> bool:
        """Whether there is no need to wait for the program's end."""
        return False

    def stop(self) -> None:
        self.pty.stop(signal.SIGTERM, self.limits.patience)

    def observation(self, status: int | None, cause: Cause | None, noted: Noted) -> Observation:
        collected = Collected(self._transcript, bytearray(), status, cause)
        return self.observer.of_streams(collected, noted)


def _prompt(exchange: DialogStep, task: Task) -> Prompt:
    prompt, text = task.fill(exchange.prompt), task.fill(exchange.text)
    for part in text:
        if isinstance(part, Data) and re.search(r"[\x00-\x08\x0a-\x1f\x7f]", part.text):
            raise Refused(f"{part.source} holds a line break or control key, so it cannot be typed")
    shown = f"/{plain(prompt)}/" if exchange.is_regex else f'"{plain(prompt)}"'
    return Prompt(shown, finder(prompt, exchange.is_regex), plain(text), exchange.keys)
