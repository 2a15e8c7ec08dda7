"""Turn a command into the arguments of a shell."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple, Self

from cctr.directives.shells import SHELL, SOURCE
from cctr.drivers.protocol import Task
from cctr.drivers.quoting import with_variables
from cctr.model.document import Template
from cctr.model.observation import Cause, Data, Filled, Observation, Refused, plain
from cctr.process.child import Launch
from cctr.process.workspace import work_directory

STRICT_FLAGS = {"bash": ["-e", "-o", "pipefail"], "zsh": ["-e", "-o", "pipefail"], "sh": ["-e"]}
# Linux takes 128 KiB in one argument, and a character may need four bytes.
LONG_SCRIPT = 30_000
_SYSTEM_SPEAKS_UTF8 = sys.getfilesystemencoding() == "utf-8"


class Command(NamedTuple):
    """A script for a shell, with its private directory and the files to source first.

    The shell tells the values of the `watched` variables, for `read_watched`.
    """

    text: Filled
    shell: str
    environment: Mapping[str, str]
    scratch: str
    sources: tuple[str, ...] = ()
    watched: tuple[str, ...] = ()


def command_of(task: Task, script: Template, watched: tuple[str, ...] = ()) -> Command:
    settings = task.case.settings
    text, environment = task.fill(script), task.environment
    return Command(text, settings[SHELL], environment, task.scratch, settings[SOURCE], watched)


def quote(text: str) -> str:
    if "\0" in text:
        raise Refused("a value with a NUL character cannot reach a shell")
    return shlex.quote(text)


def encode(script: str) -> bytes:
    try:
        return script.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise Refused("a value with half of a surrogate pair cannot reach a shell") from None


def source(path: str) -> str:
    return f". {quote(os.path.abspath(path))}; "


def _sourced_mark(command: Command) -> str:
    return os.path.join(command.scratch, "sourced")


def tell_sourced(command: Command) -> str:
    return f"{{ : >>{quote(_sourced_mark(command))}; }} 2>/dev/null; " if command.sources else ""


def past_sources(command: Command, run: Callable[[], Observation]) -> Observation:
    """A sourced file that calls `exit 0` must not pass a command that never ran."""
    if not command.sources:
        return run()
    with suppress(FileNotFoundError):
        os.unlink(_sourced_mark(command))
    seen = run()
    if seen.cut_short or os.path.exists(_sourced_mark(command)):
        return seen
    problem = (
        f"the shell exited {seen.exit_status} before the command began,"
        " in a %source file or on a syntax error"
    )
    return seen._replace(exit_status=None, cut_short=Cause.ERROR, problem=problem)


def tell_watched(command: Command) -> str:
    if not command.watched:
        return ""
    pairs = " ".join(f'{name} "${{{name}-}}"' for name in command.watched)
    path = quote(os.path.join(command.scratch, "watched"))
    return f"{{ printf '%s=%s\\0' {pairs} >>{path}; }} 2>/dev/null; "


def read_watched(scratch: str) -> list[dict[str, str]]:
    """Each value that was told since the last call, under its name."""
    path = os.path.join(scratch, "watched")
    try:
        with open(path, "rb") as file:
            entries = os.fsdecode(file.read()).split("\0")
        os.unlink(path)
    except OSError:
        return []
    return [{name: value} for name, _, value in (entry.partition("=") for entry in entries)]


def split_values(command: Command, prefix: str = "__cctr_") -> tuple[str, str]:
    """Assignments of the references' values to variables, and a script that expands those."""
    texts = dict.fromkeys(part.text for part in command.text if isinstance(part, Data))
    if not texts:
        return "", plain(command.text)
    if command.shell not in STRICT_FLAGS:
        raise Refused(f"references need bash, sh or zsh, not {command.shell}")
    variables = {text: f"{prefix}{number}" for number, text in enumerate(texts)}
    assignments = "".join(f"{name}={quote(text)}\n" for text, name in variables.items())
    return assignments, with_variables(command.text, variables, command.shell)


@cache
def _find(name: str, _scratch: str) -> str | None:
    """Sought once for each suite."""
    found = shutil.which(name)
    return found and os.path.abspath(found)


def launch_of(command: Command, arguments: list[str]) -> Launch:
    """The shell comes from the runner's own PATH, whatever a case sets it to."""
    name = "pwsh" if command.shell == "powershell" else command.shell
    program = _find(name, command.scratch)
    if program is None:
        raise Refused(f"could not start the shell: '{name}' is not on the PATH")
    environment = command.environment
    if not _SYSTEM_SPEAKS_UTF8:
        # A corpus is UTF-8 whatever the locale. The caller's variables go on as they came.
        arguments = [os.fsdecode(encode(argument)) for argument in arguments]
        environment = {
            key: value if value == os.environ.get(key) else os.fsdecode(encode(value))
            for key, value in environment.items()
        }
    return Launch(program, [name, *arguments], work_directory(command.scratch), environment)


class PrivateFiles:
    """Files in a suite's private directory that last until the end of a `with`."""

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._paths: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._paths:
            with suppress(OSError):
                os.unlink(self._paths.pop())

    def new_path(self) -> str:
        self._paths.append(os.path.join(self._scratch, f"private-{os.urandom(6).hex()}"))
        return self._paths[-1]

    def sourcing(self, script: str) -> str:
        """A script in a file has no size limit, and `ps` does not show it."""
        with open(path := self.new_path(), "wb") as file:
            file.write(encode(script))
        return source(path)


def fresh_shell(command: Command, files: PrivateFiles) -> Launch:
    assignments, script = split_values(command)
    if command.shell == "cmd":
        return launch_of(command, ["/C", script.partition("\n")[0]])
    if command.shell == "powershell":
        script = f"$ErrorActionPreference = 'Stop'; {script}"
        return launch_of(command, ["-NoProfile", "-NonInteractive", "-Command", script])
    # All on the command's first line, so that the shell's line numbers are the author's.
    prelude = files.sourcing(assignments) if assignments else ""
    if command.sources:
        prelude += (
            "".join(map(source, command.sources)) + tell_watched(command) + tell_sourced(command)
        )
    script = prelude + (files.sourcing(script) if len(script) > LONG_SCRIPT else script)
    end_of_flags = ["--"] if script.startswith(("-", "+")) else []
    return launch_of(command, [*STRICT_FLAGS[command.shell], "-c", *end_of_flags, script])
