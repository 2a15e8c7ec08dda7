"""The lines of a cram file: which are commands, how output is written, and what a line matches.

All is bytes, as in cram. Where cram and prysk differ, this is the meaning of prysk 0.20.
"""

import codecs
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from cctr.model.limits import REGEX_SECONDS, show_duration
from cctr.model.observation import Refused

INDENT, PROMPT, CONTINUATION = b"  ", b"  $ ", b"  > "
ESCAPED = b" (esc)"
_REGEX, _GLOB = b" (re)", b" (glob)"
# What `regex` would take for a POSIX class or a fuzzy match, and `re` takes for plain text.
_NOT_IN_RE = re.compile(rb"(?s)\\.|\{\d*,?\d*\}|(\{|(?<=\[):)")


class CramFile(NamedTuple):
    """A cram file's lines, without their LF, and the indexes of those that begin a command."""

    lines: tuple[bytes, ...]
    starts: tuple[int, ...]

    def section(self, number: int) -> range:
        """The lines from command `number`, counted from 1, to the next. 0 is the file's top."""
        start = self.starts[number - 1] if number else 0
        return range(start, self.starts[number] if number < len(self.starts) else len(self.lines))

    def command(self, number: int) -> list[bytes]:
        """The lines of a section that go to the shell, with their prompts."""
        lines = (self.lines[index] for index in self.section(number))
        return [line for line in lines if line.startswith((PROMPT, CONTINUATION))]

    def has_crlf_commands(self) -> bool:
        return any(self.lines[start].endswith(b"\r") for start in self.starts)


class Printed(NamedTuple):
    """What the shell printed up to a mark, with the status there and the command that follows."""

    output: bytes
    status: int = 0
    # None after the last mark.
    next_command: int | None = None


class CramRun(NamedTuple):
    """What a cram file's shell printed. `temporary` is the directory that reads as `$TMPDIR`."""

    printed: tuple[Printed, ...]
    temporary: bytes


def read_cram(content: bytes) -> CramFile:
    lines = tuple(content.removesuffix(b"\n").split(b"\n")) if content else ()
    return CramFile(lines, tuple(n for n, line in enumerate(lines) if line.startswith(PROMPT)))


def as_it_ran(file: CramFile, run: CramRun) -> Iterator[tuple[int, list[bytes]]]:
    """Each section in the order of the run, with the real output in the place of the expected.

    A section that the shell never came to is missing.
    """
    number, seen = 0, set[int]()
    head: list[bytes] = []
    for output, status, following in run.printed:
        is_new = number not in seen and number <= len(file.starts)
        seen.add(number)
        own = [file.lines[index] for index in file.section(number)] if is_new else []
        # Above the first command, a line with '> ' stays among the prose.
        rest = [line for line in own if not is_output(line) and not (number and line[:2] == INDENT)]
        written = [*_written(output, run.temporary), *[b"  [%d]" % status] * bool(status)]
        yield number, [*head, *written, *rest]
        head = file.command(number + 1) if is_new and number < len(file.starts) else []
        number = number + 1 if following is None else following
    if head:
        yield number, head


def is_output(line: bytes) -> bool:
    return line.startswith(INDENT) and not line.startswith((PROMPT, CONTINUATION))


def _written(output: bytes, temporary: bytes) -> Iterable[bytes]:
    for line in output.splitlines(keepends=True):
        text = line[:-1] if line.endswith(b"\n") else line + b" (no-eol)"
        decoded = text.decode(errors="surrogateescape")
        shown = text if decoded.isprintable() else escaped(text) + ESCAPED
        yield INDENT + shown.replace(temporary, b"$TMPDIR")


def escaped(text: bytes) -> bytes:
    """The text with an escape for each backslash and for all that is not printable UTF-8."""
    characters = text.replace(b"\\", b"\\\\").decode(errors="backslashreplace")
    return b"".join(
        character.encode("utf-8" if character.isprintable() else "unicode_escape")
        for character in characters
    )


def matches(expected: bytes, actual: bytes) -> bool:
    """Whether a line of the file stands for this line, by `(esc)`, `(glob)`, `(re)` or as it is."""
    if expected == actual:
        return True
    try:
        if ESCAPED in (expected[-6:], actual[-6:]):
            meant = _unescaped(expected)
            if meant == actual or meant == _unescaped(actual):
                return True
        pattern = _pattern(expected) if expected.endswith((_REGEX, _GLOB)) else None
        return bool(pattern and pattern.match(actual, timeout=REGEX_SECONDS))
    except ValueError:
        return False
    except TimeoutError:
        raise Refused(f"a pattern ran past the limit of {show_duration(REGEX_SECONDS)}") from None


def _unescaped(line: bytes) -> bytes:
    if not line.endswith(ESCAPED):
        return line
    # Python would warn of an escape that it does not know, and then leave it as it is.
    known = re.sub(rb"(?s)(\\[\\'\"abfnrtvx0-7])|\\(?=.)", lambda m: m[1] or b"\\\\", line[:-6])
    return codecs.escape_decode(known)[0]


@lru_cache(maxsize=1024)
def _pattern(line: bytes) -> regex.Pattern[bytes] | None:
    """A pattern in the dialect of `re`, run by `regex`, which alone can be given a time limit."""
    if line.endswith(_REGEX):
        source = line.removesuffix(_REGEX)
    else:
        wildcards = {b"*": b".*", b"?": b"."}
        pieces = re.findall(rb"(?s)\\[*?\\]|.", line.removesuffix(_GLOB))
        if pieces[-1] == b"\\":
            return None
        source = b"".join(wildcards.get(piece) or re.escape(piece[-1:]) for piece in pieces)
    source += rb"\Z"
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(source)
        return regex.compile(_NOT_IN_RE.sub(lambda m: b"\\" + m[1] if m[1] else m[0], source))
    except (re.error, regex.error, OverflowError, RecursionError):
        return None


def shown(line: bytes) -> str:
    return line.decode(errors="backslashreplace")
