"""Failures and diagnostics in words, the same for the console and for every report."""

from collections.abc import Iterator
from itertools import groupby

from cctr.check.context import shorten
from cctr.model.observation import Cause
from cctr.model.result import Attempt, CaseResult, Failure
from cctr.model.source import Diagnostic

_VALUE_LENGTH = 300
_SHOWN_LINES = 30
_SOURCE_WIDTH = 160


def excerpt(diagnostic: Diagnostic) -> Iterator[str]:
    """The line that a diagnostic points into, a caret under the place, and the hint."""
    source, (_, line, column) = diagnostic.source, diagnostic.span
    if source:
        start = max(0, column - 1 - _SOURCE_WIDTH // 2) if len(source) > _SOURCE_WIDTH else 0
        shown = "".join(
            c if c.isprintable() or c == "\t" else "�" for c in source[start:][:_SOURCE_WIDTH]
        )
        margin = "".join(map(_blank, shown[: column - 1 - start]))
        yield f"{line} | {shown}"
        yield f"{' ' * len(str(line))} | {margin}^"
    yield from diagnostic.hint.splitlines()


def _blank(character: str) -> str:
    """White space that is as wide on a terminal."""
    from unicodedata import combining, east_asian_width

    if character == "\t":
        return character
    return "" if combining(character) else "  " if east_asian_width(character) in "WF" else " "


def located(diagnostic: Diagnostic) -> str:
    """`file:line:column: message`, as editors read it."""
    return (
        f"{diagnostic.span}: {diagnostic.message}" if diagnostic.span.path else diagnostic.message
    )


def headline(result: CaseResult) -> str:
    """Why a case did not pass, in one line."""
    if result.attempt is None or not result.attempt.failures:
        return result.reason
    failure = result.attempt.failures[0]
    if failure.message:
        return shorten(failure.message, _VALUE_LENGTH).partition("\n")[0]
    if failure.cause is Cause.EXIT:
        return f"exit status {result.attempt.exit_status}"
    return "the output differs"


def failure_lines(
    result: CaseResult, attempt: Attempt | None = None, verbose: bool = False, classic: bool = False
) -> list[str]:
    """All that is known of a failed attempt, by default the last.

    The classic text has no room for an exit status of 1. Lines of a diff are the only ones that
    are not indented, the further lines of a command aside.
    """
    attempt = attempt or result.attempt
    if attempt is None:
        return []

    def cut(text: str) -> str:
        return text if verbose else shorten(text, _VALUE_LENGTH)

    lines: list[str] = []
    told = [failure for failure in attempt.failures if failure.message]
    for failure in told:
        lines.append(f"  Error: {cut(failure.message)}")
        for index, (name, value) in enumerate(failure.variables):
            lines.append(f"  {'     ' if index else 'where'} {name} = {cut(value)}")
    places = [failure.span for failure in told if failure.span] or [result.case.span]
    lines += dict.fromkeys(f"  {place.path}:{place.line}" for place in places)
    if result.case.origin:
        lines.append(f"  Row: {result.case.origin}")
    lines.append(f"  Command: {result.command if verbose else shorten(result.command, 4000)}")
    lines += (f"  With {source} = {cut(value)}" for source, value in attempt.references)
    if attempt.exit_status and attempt.exit_status > classic:
        lines.append(f"  Exit status: {attempt.exit_status}")
    if attempt.number > 1:
        lines.append(f"  Attempts: {attempt.number}")
    lines += (
        f"  ⚠ Warning: {found.message}" for found in result.diagnostics if found.kind == "cmd"
    )
    lines += (f"  {cut(detail)}" for failure in told for detail in failure.details)
    lines += _evidence(attempt, verbose)
    for log in attempt.logs:
        lines += ["", f"  Log of {log.service}:", *_indented(log.text, verbose)]
    return lines


def _evidence(attempt: Attempt, verbose: bool) -> list[str]:
    for failure in attempt.failures:
        if failure.diff:
            return ["", *_diff_lines(failure, verbose)]
    if all(failure.cause is Cause.CONSTRAINT for failure in attempt.failures):
        return []
    if any(failure.cause is Cause.EXIT and not failure.message for failure in attempt.failures):
        # The classic runner shows the output of a failed exit check as a diff against nothing.
        return ["", *(f"+{line}" for line in _both_ends(attempt.output, verbose))]
    return ["  Output:", *_indented(attempt.output, verbose)] if attempt.output else []


def _diff_lines(failure: Failure, verbose: bool) -> Iterator[str]:
    for mark, group in groupby(failure.diff, lambda line: line[0]):
        lines = [line.removeprefix("@") for line in group]
        if verbose or mark == " " or len(lines) <= _SHOWN_LINES + 1:
            yield from lines
        else:
            yield from lines[:_SHOWN_LINES]
            yield f"… {len(lines) - _SHOWN_LINES} more lines; -v shows them"


def _both_ends(text: str, verbose: bool) -> list[str]:
    lines = text.split("\n") if text else []
    if verbose:
        return lines
    if len(lines) > 2 * _SHOWN_LINES:
        lines[_SHOWN_LINES // 2 : -_SHOWN_LINES] = ["…"]
    return [shorten(line, 1000) for line in lines]


def _indented(text: str, verbose: bool) -> list[str]:
    return [f"  | {line}" for line in _both_ends(text, verbose)]
