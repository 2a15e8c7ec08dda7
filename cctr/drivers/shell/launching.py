"""A command for a shell, and how its text and values are handed to that shell.

A value is never part of the script: each reference expands a variable. So a mistake in quoting
could split a word, but could not make the shell run it.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple, Self

from cctr.directives.families.shells import SHELL, SOURCE
from cctr.directives.families.verdicts import EXIT
from cctr.drivers.protocol import Task
from cctr.drivers.shell.computed_secrets import Watch, watch_of
from cctr.drivers.shell.dialects import SH, Dialect, dialect_of
from cctr.model.document import Template
from cctr.model.observation import Data, Filled, Refused, plain
from cctr.process.child import Launch
from cctr.process.workspace import work_directory
from cctr.syntax.shell import HereDocument, Quoting, Script, read

# Linux takes 128 KiB in one argument or variable, and a character may need four bytes.
LONG_SCRIPT = 30_000
UNIX_SHELLS = ("bash", "sh", "zsh")
_SYSTEM_SPEAKS_UTF8 = sys.getfilesystemencoding() == "utf-8"

# A corpus cannot hold a NUL, so one stands for each reference.
_HOLE = "\0"
_FORMS = {Quoting.NONE: '"{}"', Quoting.SINGLE: "'\"{}\"'", Quoting.ANSI: "'\"{}\"$'"}
_NUMBER = r"[-+]?[0-9]+(?:\.[0-9]+)?"
_DELIMITER = "__CCTR_END"

# The text between two offsets, and what takes its place.
_Edit = tuple[int, int, str]


class Command(NamedTuple):
    """A script for a shell, with its private directory and the files to source first."""

    text: Filled
    shell: str
    environment: Mapping[str, str]
    scratch: str
    sources: tuple[str, ...] = ()
    watch: Watch | None = None
    # Set if it matters which of its statements fails.
    is_to_fail: bool = False

    def program(self) -> str:
        """The path of the shell, from the runner's own PATH, whatever a case sets that to."""
        if program := _find(self.name(), os.environ.get("PATH")):
            return program
        raise Refused(f"could not start the shell: '{self.name()}' is not on the PATH")

    def name(self) -> str:
        return "pwsh" if self.shell == "powershell" else self.shell

    def dialect(self) -> Dialect:
        return dialect_of(self.shell, self.program())


def command_of(task: Task, script: Template) -> Command:
    settings = task.case.settings
    return Command(
        task.fill(script),
        settings[SHELL],
        task.environment,
        task.scratch,
        settings[SOURCE],
        watch_of(task),
        settings[EXIT] not in (None, 0, "any"),
    )


def quote(text: str) -> str:
    if "\0" in text:
        raise Refused("a value with a NUL character cannot reach a shell")
    # `shlex.quote` would leave `=ls` bare, for which zsh puts the path of a program.
    return "'" + text.replace("'", "'\"'\"'") + "'"


def encode(script: str) -> bytes:
    """The bytes that a shell gets. A byte that was not UTF-8 goes back as it came."""
    try:
        return script.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise Refused("a value with half of a surrogate pair cannot reach a shell") from None


def source(path: str) -> str:
    """Code that sources the file."""
    return f". {quote(os.path.abspath(path))}; "


def split_values(command: Command, prefix: str = "__cctr_") -> tuple[str, str]:
    """Assignments of the references' values to variables, and a script that expands those."""
    if len(command.text) == 1 and isinstance(command.text[0], str):
        return "", command.text[0]
    texts = dict.fromkeys(part.text for part in command.text if isinstance(part, Data))
    if not texts:
        return "", plain(command.text)
    if command.shell not in UNIX_SHELLS:
        way = "pass the value in a variable, as in: %env NAME=<<name>>"
        raise Refused(f"references need bash, sh or zsh, not {command.shell}; {way}")
    variables = {text: f"{prefix}{number}" for number, text in enumerate(texts)}
    assignments = "".join(f"{name}={quote(text)}; " for text, name in variables.items())
    return assignments, _with_variables(command.text, variables, command.dialect() is not SH)


@cache
def _find(name: str, search: str | None) -> str | None:
    found = shutil.which(name, path=search)
    return found and os.path.abspath(found)


def launch_of(command: Command, arguments: list[str], inherited: tuple[int, ...] = ()) -> Launch:
    environment = command.environment
    if not _SYSTEM_SPEAKS_UTF8:
        # A corpus is UTF-8 whatever the locale. The caller's variables go on as they came.
        arguments = [os.fsdecode(encode(argument)) for argument in arguments]
        environment = {
            key: value if value == os.environ.get(key) else os.fsdecode(encode(value))
            for key, value in environment.items()
        }
    arguments = [command.name(), *arguments]
    return Launch(
        command.program(), arguments, work_directory(command.scratch), environment, inherited
    )


class PrivateFiles:
    """Files in a suite's private directory that last until the end of a `with`."""

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._paths: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    def remove(self) -> None:
        while self._paths:
            with suppress(OSError):
                os.unlink(self._paths.pop())

    def new_path(self) -> str:
        self._paths.append(os.path.join(self._scratch, f"private-{os.urandom(6).hex()}"))
        return self._paths[-1]

    def sourcing(self, code: str) -> str | None:
        """Code that runs this code from a file, if it is long and the disk has room for it."""
        if len(code) > LONG_SCRIPT:
            with suppress(OSError):
                with open(path := self.new_path(), "wb") as file:
                    file.write(encode(code))
                return source(path)
        return None


def _with_variables(command: Filled, variables: dict[str, str], has_ansi_quotes: bool) -> str:
    """The text of the command, with a variable in the place of each reference."""
    text = "".join(part if isinstance(part, str) else _HOLE for part in command)
    script = read(text, has_ansi_quotes)
    if script.is_too_deep:
        raise Refused("the command nests too deeply to put references into it")
    edits = [edit for document in script.documents for edit in _unquote(script, document)]
    offset, before = 0, ""
    for part in command:
        if isinstance(part, Data):
            edits += _expand(script, offset, before, part, variables[part.text])
        before = before + part if isinstance(part, str) else ""
        offset += len(part) if isinstance(part, str) else 1
    pieces, done = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


def _expand(script: Script, at: int, before: str, value: Data, variable: str) -> Iterator[_Edit]:
    if script.is_arithmetic(at) and not re.fullmatch(_NUMBER, value.text.strip()):
        raise Refused(f"{value.source} stands in shell arithmetic but is not a number")
    quoting = script.quoting_at(at)
    if quoting not in (Quoting.SINGLE, Quoting.LITERAL_DOCUMENT, Quoting.COMMENT):
        # A lone backslash or dollar sign is text, and must not act on the expansion after it.
        lone = re.sub(r"\\.|\$\$", "", before[len(before.rstrip("\\$")) :])
        if lone.endswith("\\" if quoting is Quoting.ANSI else ("\\", "$")):
            yield at - 1, at - 1, "\\"
    yield at, at + 1, _FORMS.get(quoting, "{}").format(f"${{{variable}?}}")


def _unquote(script: Script, document: HereDocument) -> Iterator[_Edit]:
    """The edits that turn a quoted here-document into an escaped one, so that references expand."""
    _, delimiter, start, end = document
    if _HOLE in delimiter.text:
        raise Refused("a reference cannot be the delimiter of a here-document")
    body = script.text[start:end]
    if _HOLE not in body or script.quoting_at(start) is not Quoting.LITERAL_DOCUMENT:
        return
    yield delimiter.start, delimiter.end, _DELIMITER
    for special in re.finditer(r"[\\$`]", body):
        yield start + special.start(), start + special.start(), "\\"
    if end is not None:
        yield end, script.text.index(document.word, end) + len(document.word), _DELIMITER
