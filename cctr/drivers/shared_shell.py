"""Run a file's commands in one shell, for `%one-shell`."""

import socket
from collections.abc import Mapping
from contextlib import suppress

from cctr.drivers.output import observe
from cctr.drivers.protocol import Task
from cctr.drivers.script import (
    LONG_SCRIPT,
    STRICT_FLAGS,
    Command,
    PrivateFiles,
    encode,
    launch_of,
    past_sources,
    quote,
    source,
    split_values,
    tell_sourced,
    tell_watched,
)
from cctr.model.observation import Observation
from cctr.model.source import Diagnostic, Severity
from cctr.process.child import Child, Collected, Limits
from cctr.process.groups import GRACE_SECONDS, Leftovers

# The shell reads from a socket and answers on it, which leaves every other descriptor free.
# Only a case's own text gets standard error, so `set -x` traces nothing of the runner's.
_OPENING = b"exec 8>&1 9>&2 2>/dev/null\n"
_NEW_SHELL = "an earlier case ended the shared shell, so this one got a new shell"
_CASE = (
    '{values}set -e; eval {script} </dev/null >&8 2>&9 8>&- 9>&-; {tell}{echo} "$? ${{!:-0}}" >&0\n'
)


def observe_shared(task: Task, command: Command, limits: Limits) -> Observation:
    shell = task.file.resource(
        (SharedShell, command.shell),
        lambda: SharedShell(task.leftovers),
        lambda it: it.close(limits),
    )
    seen = past_sources(command, lambda: shell.run(command, limits))
    note = Diagnostic(Severity.NOTE, "new-shell", _NEW_SHELL, task.case.info.span)
    return seen._replace(remarks=(note,)) if shell.is_new else seen


class SharedShell:
    def __init__(self, leftovers: Leftovers) -> None:
        self._leftovers = leftovers
        self._session: _Session | None = None
        self._has_ended = self.is_new = False

    def run(self, command: Command, limits: Limits) -> Observation:
        if self._session and not self._session.is_alive():
            self.close(limits)
        self.is_new = self._has_ended and self._session is None
        if self._session is None:
            self._session = _Session(command, self._leftovers)
        collected = self._session.run(command, limits)
        if self._session.child.process.returncode is not None:
            self.close(limits)
        return observe(collected, limits)

    def close(self, limits: Limits) -> None:
        if self._session:
            session, self._session, self._has_ended = self._session, None, True
            session.close(limits._replace(seconds=GRACE_SECONDS, on_output=None))


class _Session:
    def __init__(self, command: Command, leftovers: Leftovers) -> None:
        # A case may define a function `echo`, or change the PATH.
        self.echo = "builtin echo" if command.shell == "zsh" else "command echo"
        self.cases = 0
        self.last_job = b"0"
        self.has_new_job = False
        self.environment = command.environment
        self.sourced: set[str] = set()
        launch = launch_of(command, [*STRICT_FLAGS[command.shell], "-s"])
        self.line, theirs = socket.socketpair()
        with theirs:
            self.child = Child(launch, leftovers, theirs.fileno())
        self.line.sendall(_OPENING)

    def is_alive(self) -> bool:
        return self.child.process.poll() is None

    def run(self, command: Command, limits: Limits) -> Collected:
        with PrivateFiles(command.scratch) as files:
            text = encode(self.script(command, files))
            if self.has_new_job:
                text = self.new_pipes(files) + text
            self.environment = command.environment
            self.sourced.update(command.sources)
            self.line.settimeout(limits.seconds)
            with suppress(OSError):
                self.line.sendall(text)
            return self.collect(limits)

    def script(self, command: Command, files: PrivateFiles) -> str:
        # A function that one case defines must keep its values when a later case has others.
        self.cases += 1
        assignments, script = split_values(command, f"__cctr_{self.cases}_")
        values = self.exports(command.environment) + assignments
        # A shell reads its standard input a byte at a time.
        if len(values) + len(script) > LONG_SCRIPT:
            values, script = files.sourcing(values), files.sourcing(script)
        tell, script = tell_watched(command), tell_sourced(command) + script
        if sources := [path for path in command.sources if path not in self.sourced]:
            script = "".join(map(source, sources)) + tell + script
        # With a space in front, `eval` takes no script for an option.
        return _CASE.format(values=values, script=quote(f" {script}"), tell=tell, echo=self.echo)

    def new_pipes(self, files: PrivateFiles) -> bytes:
        """What an earlier case left running keeps the old ones, and is no part of later output."""
        stdout, stderr = files.new_path(), files.new_path()
        self.child.listen_to(stdout, stderr)
        return encode(f"exec 8>{quote(stdout)} 9>{quote(stderr)}; ")

    def collect(self, limits: Limits) -> Collected:
        collected = self.child.collect(limits, until=self.line.fileno())
        if collected.status is not None or collected.cut_short:
            return collected
        with suppress(OSError, ValueError):
            status, job = self.line.recv(64).split()
            self.has_new_job, self.last_job = job != self.last_job, job
            return collected._replace(status=int(status))
        # The shell has closed its end, so it is about to exit, or has become another program.
        rest = self.child.collect(limits)
        return rest._replace(
            stdout=collected.stdout + rest.stdout, stderr=collected.stderr + rest.stderr
        )

    def exports(self, wanted: Mapping[str, str]) -> str:
        """Only what differs from the last case's, so that what a command exported stays."""
        before = self.environment
        if wanted is before:
            return ""
        return "".join(
            f"export {name}={quote(wanted[name])}\n" if name in wanted else f"unset {name}\n"
            for name in {*before, *wanted}
            if before.get(name) != wanted.get(name) and name.isascii() and name.isidentifier()
        )

    def close(self, limits: Limits) -> None:
        self.line.close()
        if self.is_alive():
            self.child.collect(limits)
        self.child.close()
