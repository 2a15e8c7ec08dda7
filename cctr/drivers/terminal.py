"""Run a command on a pseudo-terminal, and answer its prompts."""

import os
import re
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import pexpect

from cctr.directives.terminals import DIALOG, PTY, Exchange
from cctr.drivers import output
from cctr.drivers.output import clean, skip_reason
from cctr.drivers.protocol import Task
from cctr.drivers.script import Command, PrivateFiles, command_of, encode, fresh_shell, past_sources
from cctr.drivers.search import finder
from cctr.model.observation import Cause, Data, Observation, Refused, plain
from cctr.model.units import show_duration
from cctr.process.child import LINGER_SECONDS, Collected, Launch, Limits
from cctr.process.groups import Leftovers, stop_session

PROMPT_SECONDS = 30.0
_SLICE_SECONDS = 0.02
_WINDOW = 1 << 16
# A program often prints its prompt a moment before it turns the echo off or starts to read.
_TYPING_DELAY = 0.05


class Prompt(NamedTuple):
    """A question to wait for, and its reply. `find` gives its end in a text, if it is there."""

    shown: str
    find: Callable[[str], int | None]
    reply: str


def observe(task: Task, limits: Limits) -> Observation:
    settings, command = task.case.settings, command_of(task, task.case.command, task.watched)
    dialog = [_prompt(exchange, task) for exchange in settings[DIALOG]]
    return past_sources(
        command, lambda: run_on_terminal(command, settings[PTY], dialog, limits, task.leftovers)
    )


def _prompt(exchange: Exchange, task: Task) -> Prompt:
    prompt, reply = task.fill(exchange.prompt), task.fill(exchange.reply)
    for part in reply:
        if isinstance(part, Data) and re.search(r"[\x00-\x08\x0a-\x1f\x7f]", part.text):
            raise Refused(f"{part.source} holds a line break or control key, so it cannot be typed")
    shown = f"/{plain(prompt)}/" if exchange.is_regex else f'"{plain(prompt)}"'
    return Prompt(shown, finder(prompt, exchange.is_regex), plain(reply))


def run_on_terminal(
    command: Command,
    size: tuple[int, int],
    dialog: Iterable[Prompt],
    limits: Limits,
    leftovers: Leftovers,
) -> Observation:
    with PrivateFiles(command.scratch) as files:
        child = _spawn(fresh_shell(command, files), *size)
        session = _Session(child, deque(dialog), limits)
        cut_short: Cause | None = Cause.ERROR
        try:
            cut_short = session.converse()
        finally:
            if cut_short:
                stop_session(child.pid, meanwhile=session.read)
            session.drain()
            child.ptyproc.delayafterclose = 0
            child.close()
            leftovers.note(child.pid)
    status = -child.signalstatus if child.signalstatus else child.exitstatus
    observation = output.observe(
        Collected(session.transcript, bytearray(), status, cut_short), limits
    )
    if observation.exit_status:
        observation = observation._replace(skip_reason=skip_reason(observation.output))
    if session.dialog and cut_short in (None, Cause.TIMEOUT):
        seconds = show_duration(round(min(limits.seconds, PROMPT_SECONDS), 3))
        when = f"within {seconds}" if cut_short else "before the command ended"
        problem = f"the prompt {session.dialog[0].shown} did not come {when}"
        return observation._replace(cut_short=cut_short or Cause.ERROR, problem=problem)
    return observation


def _spawn(launch: Launch, columns: int, rows: int) -> Any:
    def in_child() -> None:
        # Given to pexpect, a missing directory would leave a second runner going in the child.
        os.chdir(launch.directory)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)

    name, *arguments = launch.arguments
    try:
        return pexpect.spawn(
            launch.program,
            [*arguments, name],
            env={
                "TERM": "xterm",
                **launch.environment,
                "COLUMNS": str(columns),
                "LINES": str(rows),
            },
            preexec_fn=in_child,
            dimensions=(rows, columns),
            use_poll=True,
        )
    except pexpect.ExceptionPexpect as error:
        raise OSError(str(error)) from None


class _Session:
    def __init__(self, child: Any, dialog: deque[Prompt], limits: Limits):
        self.child = child
        self.dialog = dialog
        self.limits = limits
        self.transcript = bytearray()
        self.unanswered = b""
        self.untyped = b""
        self.at_end = False
        child.delaybeforesend = None
        os.set_blocking(child.child_fd, False)
        os.set_inheritable(child.child_fd, False)

    def converse(self) -> Cause | None:
        since = time.monotonic()
        deadline = since + self.limits.seconds
        while True:
            self.read(_SLICE_SECONDS)
            if self.untyped:
                with suppress(OSError):
                    self.untyped = self.untyped[self.child.send(self.untyped) :]
            elif self.answer():
                since = time.monotonic()
            if len(self.transcript) > self.limits.max_output:
                return Cause.LIMIT
            if not self.is_running():
                return None
            if self.limits.alarm.is_set:
                return Cause.INTERRUPT
            now = time.monotonic()
            if now > deadline or (self.dialog and now > since + PROMPT_SECONDS):
                return Cause.TIMEOUT

    def is_running(self) -> bool:
        # After an end of file pexpect waits for the process, however long that takes.
        self.child.ptyproc.flag_eof = False
        return bool(self.child.isalive())

    def answer(self) -> bool:
        text = clean(self.unanswered) if self.dialog else ""
        end = self.dialog[0].find(text) if self.dialog else None
        if end is None:
            return False
        self.unanswered = text[end:].encode()
        self.limits.alarm.sleep(_TYPING_DELAY)
        self.untyped = encode(self.dialog.popleft().reply)
        return True

    def read(self, seconds: float) -> bool:
        if self.at_end:
            time.sleep(min(seconds, 0.002))
            return False
        try:
            piece = self.child.read_nonblocking(_WINDOW, seconds)
        except (pexpect.TIMEOUT, BlockingIOError):
            return False
        except pexpect.EOF:
            self.at_end = True
            return False
        if len(self.transcript) <= self.limits.max_output:
            self.transcript += piece
            self.unanswered = self.unanswered[-_WINDOW:] + piece
            if self.limits.on_output:
                self.limits.on_output(0, piece)
        return True

    def drain(self) -> None:
        deadline = time.monotonic() + 10 * LINGER_SECONDS
        while self.read(LINGER_SECONDS) and time.monotonic() < deadline:
            pass
