"""A diagnostic in words, and a failure in one line, the same for every report."""

import os
import re
import shlex
from collections.abc import Iterator
from unicodedata import combining, east_asian_width

from cctr.check.context import shorten
from cctr.model.observation import Cause
from cctr.model.result import Attempt, CaseResult
from cctr.model.source import Diagnostic, Span
from cctr.report.difference import first_difference

_VALUE_LENGTH = 300
_SOURCE_WIDTH = 160


def excerpt(diagnostic: Diagnostic) -> list[str]:
    """What stands below a diagnostic's message: its quotation and its hint."""
    return [*quotation(diagnostic), *diagnostic.hint.splitlines()]


def quotation(diagnostic: Diagnostic) -> Iterator[str]:
    """The line that a diagnostic points into, and a caret under the place."""
    source, line, column = diagnostic.source, diagnostic.span.line, diagnostic.span.column
    if source:
        start = max(0, column - 1 - _SOURCE_WIDTH // 2) if len(source) > _SOURCE_WIDTH else 0
        shown = "".join(
            c if c.isprintable() or c == "\t" else "�" for c in source[start:][:_SOURCE_WIDTH]
        )
        margin = "".join(map(_blank, shown[: column - 1 - start]))
        yield f"{line} | {shown}"
        yield f"{' ' * len(str(line))} | {margin}^"


def _blank(character: str) -> str:
    """White space that is as wide on a terminal."""
    if character == "\t":
        return character
    return "" if combining(character) else "  " if east_asian_width(character) in "WF" else " "


def located(diagnostic: Diagnostic) -> str:
    """`file:line:column: message`, as editors read it."""
    return (f"{diagnostic.span}: " if diagnostic.span.path else "") + diagnostic.message


def headline(result: CaseResult, attempt: Attempt | None = None) -> str:
    """Why a case did not pass, or one of its attempts, in one line."""
    attempt = attempt or result.attempt
    if attempt is None or not attempt.failures:
        return result.reason
    failure = attempt.failures[0]
    if failure.message:
        return shorten(failure.message, _VALUE_LENGTH).partition("\n")[0]
    if failure.cause is Cause.EXIT:
        return f"exit status {attempt.exit_status}"
    return "the output differs"


def failing_place(result: CaseResult) -> Span:
    """The constraint that failed, or else the case's row in its table, or else the case."""
    for failure in result.attempt.failures if result.attempt else ():
        if failure.span and failure.span != result.case.span:
            return failure.span
    if result.case.origin:
        path, _, line = result.case.origin.rpartition(":")
        return Span(path, int(line))
    return result.case.span


def gist(result: CaseResult, attempt: Attempt | None = None) -> str:
    """The headline, and with it the first difference."""
    attempt = attempt or result.attempt
    for failure in attempt.failures if attempt else ():
        details = failure.details if failure.cause is Cause.TEXT else ()
        if found := first_difference(failure) or next(iter(details), ""):
            return f"{headline(result, attempt)}: {shorten(found, _VALUE_LENGTH)}"
    return headline(result, attempt)


def quoted(word: str) -> str:
    """One word for bash and zsh, in characters that can be shown and copied."""
    if word.isprintable():
        # To zsh, a bare `=name` is the path of a program.
        return f"'{word}'" if re.fullmatch(r"=[^']*", word) else shlex.quote(word)
    pieces = (
        c if c.isprintable() and c not in "'\\!" else "".join(f"\\x{b:02x}" for b in os.fsencode(c))
        for c in word
    )
    return f"$'{''.join(pieces)}'"
