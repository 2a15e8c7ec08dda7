"""Run a file's commands in one shell, for `%one-shell`."""

import socket
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from cctr.drivers.notes import BEGIN, TELL, Noted, Notes
from cctr.drivers.observer import Observer
from cctr.drivers.protocol import Task
from cctr.drivers.script import (
    Command,
    PrivateFiles,
    command_of,
    encode,
    launch_of,
    quote,
    source,
    split_values,
)
from cctr.drivers.shared_loop import as_one_line, program
from cctr.drivers.watch import text_of_files
from cctr.model.observation import Observation
from cctr.model.plan import Case
from cctr.model.source import warning
from cctr.process.child import Child, Collected, Limits
from cctr.process.groups import GRACE_SECONDS, Leftovers


def observe(task: Task, limits: Limits) -> Observation:
    command = command_of(task, task.case.command)
    shell = task.file.resource(
        (SharedShell, command.shell),
        lambda: SharedShell(task.leftovers),
        lambda it: it.close(limits),
    )
    case, observer = task.case, Observer(task.case, limits)
    seen = observer.of_streams(*shell.run(case, command, limits, observer.is_merged))
    if not shell.ended_by:
        return seen
    message = (
        f"the shared shell ended in '{shell.ended_by.info.name}', so this case got a new one,"
        " without the earlier directory, variables and functions"
    )
    hint = "to end a case with a status, write (exit 1) in brackets"
    return seen._replace(remarks=(warning("new-shell", message, case.info.span, hint),))


class SharedShell:
    """`ended_by` is set for the case after one that ended the shell, in each of its attempts."""

    def __init__(self, leftovers: Leftovers) -> None:
        self._leftovers = leftovers
        self._session: Session | None = None
        self._latest: Case | None = None
        self._has_ended = False
        self.ended_by: Case | None = None

    def run(
        self, case: Case, command: Command, limits: Limits, is_merged: bool
    ) -> tuple[Collected, Noted]:
        if self._session and not self._session.is_alive():
            self.close(limits)
        if self._latest and self._latest.info != case.info:
            self.ended_by = self._latest if self._has_ended else None
            self._has_ended = False
        elif self._has_ended:
            self.ended_by = self.ended_by or case
        self._latest = case
        self._session = self._session or Session(command, self._leftovers)
        ran = self._session.run(command, limits, is_merged)
        if not self._session.is_alive():
            self.close(limits)
        return ran

    def close(self, limits: Limits) -> None:
        if self._session:
            session, self._session, self._has_ended = self._session, None, True
            session.close(limits._replace(seconds=GRACE_SECONDS, on_output=None))


class Session:
    """One shared shell, for as long as it lives."""

    def __init__(self, command: Command, leftovers: Leftovers) -> None:
        self._cases = 0
        self._last_job = b""
        self._has_new_job = self._is_followed = False
        self._environment = command.environment
        self._sourced: set[str] = set()
        self._dialect = command.dialect()
        with ExitStack() as undo:
            self._notes = Notes(self._dialect, command.watch)
            undo.callback(self._notes.close)
            # With -s, zsh begins its messages with its name, and not with "(eval)".
            flags = ["-s", "-c"] if command.shell == "zsh" else ["-c"]
            arguments = [*flags, program(self._dialect, self._notes)]
            launch = launch_of(command, arguments, (self._notes.fd,))
            self._line, theirs = socket.socketpair()
            undo.callback(self._line.close)
            with theirs:
                self._child = Child(launch, leftovers, theirs.fileno())
            undo.pop_all()

    def is_alive(self) -> bool:
        return self._child.process.poll() is None

    def run(self, command: Command, limits: Limits, is_merged: bool) -> tuple[Collected, Noted]:
        sources = tuple(path for path in command.sources if path not in self._sourced)
        with PrivateFiles(command.scratch) as files:
            code = self._code(command, sources) + f"__cctr_errors={8 if is_merged else 9}"
            # A shell reads its standard input a byte at a time.
            text = encode(as_one_line(files.sourcing(code) or code))
            if self._has_new_job:
                text = self._new_pipes(files) + text
            self._environment = command.environment
            self._line.settimeout(limits.seconds)
            with suppress(OSError):
                self._line.sendall(text)
            collected = self._collect(limits)
        noted = self._notes.read()
        self._sourced.update(sources if noted.began else ())
        return collected, noted._replace(
            began=noted.began or not sources, lost_secrets=self._is_followed and self._notes.is_lost
        )

    def _code(self, command: Command, sources: tuple[str, ...]) -> str:
        # A function that one case defines must keep its values when a later case has others.
        self._cases += 1
        assignments, script = split_values(command, f"__cctr_{self._cases}_")
        code = self._exports(command.environment) + assignments
        # A refusal must come before anything is taken as sent.
        encode(code + quote(script))
        scripts = f"{text_of_files(sources)}\n{script}"
        if not self._is_followed and command.watch and command.watch.may_be_set_by(scripts):
            self._is_followed = True
            code += f"{self._notes.following(scripts)}__cctr_follow=__cctr_tell; "
        script = self._notes.marked(script, self._is_followed)
        if sources:
            tell = TELL if self._is_followed and not self._dialect.follow else ""
            script = "".join(map(source, sources)) + BEGIN + tell + script
        # With a space in front, `eval` takes no script for an option.
        return f"{code}__cctr_script={quote(f' {script}')}; "

    def _new_pipes(self, files: PrivateFiles) -> bytes:
        """What an earlier case left running keeps the old ones, and is no part of later output."""
        stdout, stderr = files.new_path(), files.new_path()
        try:
            self._child.listen_to(stdout, stderr)
        except OSError:
            # On a full disk, to run matters more.
            return b""
        return encode(f"exec 8>{quote(stdout)} 9>{quote(stderr)}; ")

    def _collect(self, limits: Limits) -> Collected:
        collected = self._child.collect(limits, until=self._line.fileno())
        if collected.status is not None or collected.cut_short:
            return collected
        answer = b""
        with suppress(OSError):
            answer = self._line.recv(64)
        if not answer:
            # The shell has closed its end, so it is about to exit, or has become another program.
            return collected.followed_by(self._child.collect(limits))
        status, _, job = answer.strip().partition(b" ")
        # Before its first job, zsh says 0.
        self._has_new_job, self._last_job = job not in (self._last_job, b"0"), job
        if self._has_new_job:
            collected = collected.followed_by(self._child.linger(limits))
        return collected._replace(status=int(status))

    def _exports(self, wanted: Mapping[str, str]) -> str:
        """Only what differs from the last case's, so that what a command exported stays."""
        before = self._environment
        if wanted is before:
            return ""
        return "".join(
            f"export {name}={quote(wanted[name])}; " if name in wanted else f"unset {name}; "
            for name in {*before, *wanted}
            if before.get(name) != wanted.get(name) and name.isascii() and name.isidentifier()
        )

    def close(self, limits: Limits) -> None:
        self._line.close()
        if self.is_alive():
            self._child.collect(limits)
        self._child.close()
        self._notes.close()
