"""Turn a command into the arguments of a shell."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple

from cctr.model.observation import Data, Filled, Refused, plain
from cctr.process.child import Launch
from cctr.process.workspace import work_directory

STRICT_FLAGS = {"bash": ["-e", "-o", "pipefail"], "zsh": ["-e", "-o", "pipefail"], "sh": ["-e"]}
# Linux takes 128 KiB in one argument, and a character may need four bytes.
_ARGUMENT_LENGTH = 30_000


class Command(NamedTuple):
    """`scratch` is the suite's private directory, and `sources` are the files to source first."""

    text: Filled
    shell: str
    environment: Mapping[str, str]
    scratch: str
    sources: tuple[str, ...] = ()


def quote(text: str) -> str:
    if "\0" in text:
        raise Refused("a value with a NUL character cannot reach a shell")
    return "'" + text.replace("'", "'\\''") + "'"


def encode(script: str) -> bytes:
    try:
        return script.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise Refused("a value with half of a surrogate pair cannot reach a shell") from None


def source(path: str) -> str:
    return f". {quote(os.path.abspath(path))}; "


def split_values(command: Command) -> tuple[str, str]:
    """Assignments of the references' values to variables, and a script that expands those."""
    texts = dict.fromkeys(part.text for part in command.text if isinstance(part, Data))
    if not texts:
        return "", plain(command.text)
    if command.shell not in STRICT_FLAGS:
        raise Refused(f"references need bash, sh or zsh, not {command.shell}")
    from cctr.drivers.quoting import with_variables

    variables = {text: f"__cctr_{number}" for number, text in enumerate(texts)}
    assignments = "".join(f"{name}={quote(text)}\n" for text, name in variables.items())
    return assignments, with_variables(command.text, variables, command.shell)


@cache
def _find(name: str, path: str | None) -> str | None:
    found = shutil.which(name, path=path)
    return found and os.path.abspath(found)


def launch_of(command: Command, arguments: list[str]) -> Launch:
    """The shell comes from the runner's own PATH, whatever a case sets it to."""
    name = "pwsh" if command.shell == "powershell" else command.shell
    program = _find(name, os.environ.get("PATH"))
    if program is None:
        raise Refused(f"could not start the shell: '{name}' is not on the PATH")
    return Launch(program, [name, *arguments], work_directory(command.scratch), command.environment)


@contextmanager
def prepared(command: Command) -> Iterator[Launch]:
    """Values travel in a private file: there they have no size limit, and `ps` shows none."""
    assignments, script = split_values(command)
    if command.shell == "cmd":
        yield launch_of(command, ["/C", script.partition("\n")[0]])
        return
    if command.shell == "powershell":
        script = f"$ErrorActionPreference = 'Stop'; {script}"
        yield launch_of(command, ["-NoProfile", "-NonInteractive", "-Command", script])
        return
    files: list[str] = []

    def stored(content: str) -> str:
        files.append(os.path.join(command.scratch, f"script-{os.urandom(6).hex()}"))
        with open(files[-1], "wb") as file:
            file.write(encode(content))
        return source(files[-1])

    try:
        # All on the command's first line, so that the shell's line numbers are the author's.
        prelude = (stored(assignments) if assignments else "") + "".join(
            map(source, command.sources)
        )
        script = prelude + (stored(script) if len(script) > _ARGUMENT_LENGTH else script)
        flags = [
            *STRICT_FLAGS[command.shell],
            "-c",
            *(["--"] if script.startswith(("-", "+")) else []),
        ]
        yield launch_of(command, [*flags, script])
    finally:
        for path in files:
            with suppress(OSError):
                os.unlink(path)
