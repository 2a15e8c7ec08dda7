"""What reports say of a failed case: its sections in full, a line that sums it up, and hints."""

from collections.abc import Iterable, Iterator
from enum import StrEnum, auto
from itertools import groupby
from typing import NamedTuple

from cctr.check.context import shorten, window
from cctr.model.observation import Cause
from cctr.model.result import Attempt, CaseResult, Failure
from cctr.model.source import Span
from cctr.report.breaches import EXCUSING, excusing_lines
from cctr.report.wording import BLANK, Style, StyledLine, printable_lines
from cctr.sources.strays import stray_in_block
from cctr.syntax.shell import read

_VALUE_LENGTH = 300
_SHOWN_LINES = 30
_DIFF_STYLES = {"-": Style.OLD, "+": Style.NEW, " ": Style.SAME}
_DIFFERENCE_WIDTH = 80
_LEAD_IN = 12
_NOT_FOUND = 127


class FailurePart(StrEnum):
    """The kind of a section. `ABOUT` says which case failed, and is alike for each attempt."""

    ERROR = auto()
    ABOUT = auto()
    FACT = auto()
    DIFF = auto()
    GIST = auto()
    OUTPUT = auto()
    EXHIBIT = auto()


class Section(NamedTuple):
    """One part of a failure. Text reports print `heading` and `lines`, and the page `title`."""

    part: FailurePart
    title: str
    lines: list[StyledLine]
    heading: tuple[StyledLine, ...] = ()


def sections(
    result: CaseResult, attempt: Attempt | None = None, verbose: bool = False, least_status: int = 1
) -> list[Section]:
    """The sections that describe a failed attempt, by default the last.

    An exit status below `least_status` is left out.
    """
    attempt = attempt or result.attempt
    found = _sections(result, attempt, verbose, least_status) if attempt else ()
    return [section for section in found if section.lines or section.heading]


def lines_of(found: Iterable[Section]) -> list[StyledLine]:
    return [line for section in found for line in (*section.heading, *section.lines)]


def failure_lines(
    result: CaseResult, attempt: Attempt | None = None, verbose: bool = False
) -> list[str]:
    return list(map(str, lines_of(sections(result, attempt, verbose))))


def _sections(
    result: CaseResult, attempt: Attempt, verbose: bool, least_status: int
) -> Iterator[Section]:
    def cut(text: str, length: int = _VALUE_LENGTH) -> str:
        return text if verbose else shorten(text, length)

    told = [failure for failure in attempt.failures if failure.message]
    for failure in told:
        yield Section(
            FailurePart.ERROR, "Error", [StyledLine("  Error: ", cut(failure.message), Style.ERROR)]
        )
        values = (f"{name} = {cut(value)}" for name, value in failure.variables)
        lines = [
            StyledLine(" " * 8 if n else "  where ", v, Style.FACT) for n, v in enumerate(values)
        ]
        yield Section(FailurePart.FACT, "Where", lines)
    places = [failure.span for failure in told if failure.span] or [result.case.span]
    yield _facts(
        FailurePart.ABOUT, "Place", dict.fromkeys(f"{p.path}:{p.line}" for p in places), ""
    )
    yield _facts(FailurePart.ABOUT, "Row", filter(None, [result.case.origin]))
    yield _facts(FailurePart.ABOUT, "Command", [cut(result.command, 4000)])
    yield _facts(
        FailurePart.FACT, "With", (f"{n} = {cut(v)}" for n, v in attempt.references), "With "
    )
    if attempt.exit_status is not None and attempt.exit_status >= least_status:
        yield _facts(FailurePart.FACT, "Exit status", [str(attempt.exit_status)])
    if attempt.number > 1:
        yield _facts(FailurePart.ABOUT, "Attempts", [str(attempt.number)])
    yield _facts(FailurePart.ABOUT, "⚠ Warning", command_warnings(result))
    yield _facts(
        FailurePart.FACT, "Details", (cut(d) for failure in told for d in failure.details), ""
    )
    yield _facts(FailurePart.FACT, "Hint", hints(result, attempt))
    yield from _evidence(attempt, verbose)
    if lines := [
        StyledLine("    ", line, Style.CODE) for line in excusing_lines([attempt.failures])
    ]:
        heading = BLANK, StyledLine(f"  {EXCUSING}:", "", Style.FACT)
        yield Section(FailurePart.EXHIBIT, EXCUSING, lines, heading)
    for title, text in attempt.exhibits:
        # A text of one line may be a command, which is of no use once it is cut.
        is_whole = verbose or "\n" not in text
        yield _text_section(FailurePart.EXHIBIT, title[:1].upper() + title[1:], text, is_whole)
    for log in attempt.logs:
        yield _text_section(FailurePart.EXHIBIT, f"Log of {log.service}", log.text, verbose)


def command_warnings(result: CaseResult) -> list[str]:
    """The warnings that the classic runner prints with their case."""
    return [found.message for found in result.diagnostics if found.kind == "cmd"]


def _facts(
    part: FailurePart, title: str, texts: Iterable[str], label: str | None = None
) -> Section:
    lead = f"  {title}: " if label is None else f"  {label}"
    return Section(part, title, [StyledLine(lead, text, Style.FACT) for text in texts])


def _evidence(attempt: Attempt, verbose: bool) -> Iterator[Section]:
    """The sections that show the wrong output: its diff, or else the output itself."""
    if differing := next((failure for failure in attempt.failures if failure.diff), None):
        yield Section(FailurePart.DIFF, "Difference", list(_diff(differing, verbose)), (BLANK,))
        if is_hard_to_spot(differing):
            yield _facts(FailurePart.GIST, "First difference", [first_difference(differing)])
    elif any(failure.cause is Cause.EXIT and not failure.message for failure in attempt.failures):
        # The classic runner shows the output of a failed exit check as a diff against nothing.
        lines = [StyledLine("+", line, Style.NEW) for line in _both_ends(attempt.output, verbose)]
        yield Section(FailurePart.OUTPUT, "Output", lines, (BLANK,))
    elif has_more_output(attempt) and any(
        f.cause is not Cause.CONSTRAINT for f in attempt.failures
    ):
        yield _text_section(FailurePart.OUTPUT, "Output", attempt.output, verbose)


def has_more_output(attempt: Attempt) -> bool:
    """Whether there is output that neither a diff nor an exhibit shows whole."""
    first, _, rest = attempt.output.partition("\n")
    if any(text.startswith(first) and text.endswith(rest) and rest for _, text in attempt.exhibits):
        return False
    lines = (line for failure in attempt.failures for line in failure.diff)
    return attempt.output != "\n".join(line[1:] for line in lines if line.startswith((" ", "+")))


def _diff(failure: Failure, verbose: bool) -> Iterator[StyledLine]:
    marked: dict[int, list[tuple[int, int]]] = {}
    for number, start, end in failure.marks:
        marked.setdefault(number, []).append((start, end))
    every = (
        StyledLine(line[0], line[1:], _DIFF_STYLES[line[0]], marked.get(number, ()))
        if line[:1] in _DIFF_STYLES
        else StyledLine("", line[1:], Style.GAP)
        for number, line in enumerate(failure.diff)
    )
    for style, group in groupby(every, lambda line: line.style):
        lines = list(group)
        if not verbose and style is not Style.SAME and len(lines) > _SHOWN_LINES + 1:
            rest = f"… {len(lines) - _SHOWN_LINES} more lines; -v shows them"
            lines[_SHOWN_LINES:] = [StyledLine("", rest, Style.GAP)]
        yield from lines


def _both_ends(text: str, verbose: bool) -> list[str]:
    lines = text.split("\n") if text else []
    if verbose:
        return lines
    if len(lines) > 2 * _SHOWN_LINES:
        lines[_SHOWN_LINES // 2 : -_SHOWN_LINES] = ["…"]
    return [shorten(line, 1000) for line in lines]


def _text_section(part: FailurePart, title: str, text: str, verbose: bool) -> Section:
    heading = StyledLine(f"  {title}:", "", Style.FACT)
    lines = [StyledLine("  | ", line, Style.FACT) for line in _both_ends(text, verbose)]
    return Section(
        part, title, lines, (BLANK, heading) if part is FailurePart.EXHIBIT else (heading,)
    )


def failure_text(result: CaseResult, attempt: Attempt | None = None, whole: bool = True) -> str:
    return text_of(result, sections(result, attempt, verbose=whole))


def text_of(result: CaseResult, found: list[Section]) -> str:
    """The sections as printable text, which always names the case's file and line."""
    lines = list(map(str, lines_of(found)))
    case = f"  {result.case.file}:{result.case.line}"
    # Where a constraint failed, this line is all that tells one row of a table from another.
    return printable_lines(lines if not lines or case in lines else [case, *lines])


def headline(result: CaseResult, attempt: Attempt | None = None) -> str:
    """One line that says why a case, or one of its attempts, did not pass."""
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
    """The place of the constraint that failed, or else of the case's row, or else of the case."""
    for failure in result.attempt.failures if result.attempt else ():
        if failure.span and failure.span != result.case.span:
            return failure.span
    if result.case.origin:
        path, _, line = result.case.origin.rpartition(":")
        return Span(path, int(line))
    return result.case.span


def gist(result: CaseResult, attempt: Attempt | None = None) -> str:
    """The headline of a failure, followed by its first difference."""
    attempt = attempt or result.attempt
    for failure in attempt.failures if attempt else ():
        details = failure.details if failure.cause is Cause.TEXT else ()
        if found := first_difference(failure) or next(iter(details), ""):
            return f"{headline(result, attempt)}: {shorten(found, _VALUE_LENGTH)}"
    return headline(result, attempt)


def first_difference(failure: Failure) -> str:
    """The first change of a diff in words, such as `expected '132', got '147'`, or nothing."""
    starts = {mark.line: mark.start for mark in reversed(failure.marks)}
    sides = []
    for number in _first_lines(failure):
        sign, text = failure.diff[number][0], failure.diff[number][1:]
        if number in starts and is_hard_to_spot(failure):
            text = window(text, starts[number] - _LEAD_IN, 2 * _LEAD_IN + 1)
        sides.append((sign, f"'{window(text, 0, _DIFFERENCE_WIDTH)}'"))
    match sides:
        case [(_, expected), (_, actual)]:
            return f"expected {expected}, got {actual}"
        case [(sign, text)]:
            return f"the line {text} is {'missing' if sign == '-' else 'not expected'}"
    return ""


def is_hard_to_spot(failure: Failure) -> bool:
    """Whether the first difference lies in a long line, or within a word such as a hash."""
    lines = _first_lines(failure)
    for number, start, end in (mark for mark in failure.marks if mark.line in lines):
        text = failure.diff[number][1:]
        beside = text[max(0, start - _LEAD_IN) : start], text[end : end + _LEAD_IN]
        if len(text) > _DIFFERENCE_WIDTH or any(
            len(side) == _LEAD_IN and side.isalnum() for side in beside
        ):
            return True
    return False


def _first_lines(failure: Failure) -> list[int]:
    """The first line of each side of the first change, or of the only side that was left over."""
    first: dict[str, int] = {}
    for number, line in enumerate(failure.diff):
        if line[:1] in ("-", "+"):
            first.setdefault(line[0], number)
        if "+" in first or (first and line[:1] == " "):
            break
    marked = {mark.line for mark in failure.marks}
    # A line without marks beside one with marks has no partner: it is the one that came or went.
    return [number for number in first.values() if number not in marked] or list(first.values())


def hints(result: CaseResult, attempt: Attempt) -> Iterator[str]:
    """Guesses, from a failure, at how the case differs from what its author meant."""
    diff = [line for failure in attempt.failures for line in failure.diff]
    lost, added = ([line[1:] for line in diff if line[:1] == sign] for sign in "-+")
    if stray := stray_in_block(lost, added):
        yield stray
    if attempt.exit_status == _NOT_FOUND and _may_have_run_its_output(result):
        yield """a line that begins with '> ' continues the command; for output, write <<">">>"""


def _may_have_run_its_output(result: CaseResult) -> bool:
    first, _, rest = result.command.partition("\n")
    # Only a console fence names a case after its command.
    is_console = result.case.file.lower().endswith(".md") and result.case.name.startswith(
        first.strip()[:60]
    )
    return bool(is_console and rest and read(first).is_understood and not first.endswith("\\"))
