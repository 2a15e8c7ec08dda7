"""Run a file's commands in one shell, for `%one-shell`."""

import socket
from collections.abc import Mapping
from contextlib import suppress

from cctr.drivers.output import observe
from cctr.drivers.script import (
    STRICT_FLAGS,
    Command,
    encode,
    launch_of,
    quote,
    source,
    split_values,
)
from cctr.model.observation import Observation
from cctr.process.child import Child, Collected, Limits
from cctr.process.groups import GRACE_SECONDS, Leftovers

# The shell reads from a socket and answers on it, which leaves every other descriptor free.
_CASE = 'set -e; eval {} </dev/null >&8 2>&9 8>&- 9>&-; {{ command echo "$?" >&0; }} 2>/dev/null\n'


class SharedShell:
    def __init__(self, leftovers: Leftovers) -> None:
        self._leftovers = leftovers
        self._session: _Session | None = None
        self._has_ended = False

    def run(self, command: Command, limits: Limits) -> Observation:
        note = ""
        if self._session and not self._session.can_run(command):
            self.close(limits)
        if self._session is None:
            self._session = _Session(command, self._leftovers)
            if self._has_ended:
                note = "an earlier case ended the shared shell, so this one got a new shell"
        collected = self._session.run(command, limits)
        if not self._session.is_alive():
            self.close(limits)
        observation = observe(collected, limits)
        return observation._replace(note=note) if note else observation

    def close(self, limits: Limits) -> None:
        if self._session:
            session, self._session, self._has_ended = self._session, None, True
            session.close(limits._replace(seconds=GRACE_SECONDS, on_output=None))


class _Session:
    def __init__(self, command: Command, leftovers: Leftovers) -> None:
        self.shell = command.shell
        self.environment = command.environment
        self.sourced: set[str] = set()
        launch = launch_of(command, [*STRICT_FLAGS[command.shell], "-s"])
        self.line, theirs = socket.socketpair()
        with theirs:
            self.child = Child(launch, leftovers, theirs.fileno())
        self.line.sendall(b"exec 8>&1 9>&2\n")

    def is_alive(self) -> bool:
        return self.child.process.returncode is None

    def can_run(self, command: Command) -> bool:
        return command.shell == self.shell and self.child.process.poll() is None

    def run(self, command: Command, limits: Limits) -> Collected:
        assignments, script = split_values(command)
        sources = "".join(source(path) for path in command.sources if path not in self.sourced)
        self.sourced.update(command.sources)
        prelude = self.exports(command.environment) + assignments
        if prelude:
            prelude = f"{{ {prelude}}} 2>/dev/null\n"
        self.line.settimeout(limits.seconds)
        with suppress(OSError):
            self.line.sendall(encode(prelude + _CASE.format(quote(sources + script))))
        collected = self.child.collect(limits, until=self.line.fileno())
        if collected.status is not None or collected.cut_short:
            return collected
        with suppress(OSError, ValueError):
            return collected._replace(status=int(self.line.recv(16)))
        # The shell has closed its end, so it is about to exit, or has become another program.
        rest = self.child.collect(limits)
        return rest._replace(
            stdout=collected.stdout + rest.stdout, stderr=collected.stderr + rest.stderr
        )

    def exports(self, wanted: Mapping[str, str]) -> str:
        """Only what differs from the last case's, so that what a command exported stays."""
        before, self.environment = self.environment, wanted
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
