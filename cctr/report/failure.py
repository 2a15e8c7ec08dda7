"""A failed attempt as typed sections, which every report draws."""

from collections.abc import Iterable, Iterator
from enum import StrEnum, auto
from itertools import groupby
from typing import NamedTuple

from cctr.check.context import shorten
from cctr.model.observation import Cause
from cctr.model.result import Attempt, CaseResult, Failure
from cctr.report.breaches import EXCUSING, excusing_lines
from cctr.report.difference import first_difference, is_hard_to_spot
from cctr.report.hints import hints
from cctr.report.line import BLANK, Line, Style

_VALUE_LENGTH = 300
_SHOWN_LINES = 30
_DIFF_STYLES = {"-": Style.OLD, "+": Style.NEW, " ": Style.SAME}


class Part(StrEnum):
    """What a section holds. `ABOUT` says which case failed, and is the same for each attempt."""

    ERROR = auto()
    ABOUT = auto()
    FACT = auto()
    DIFF = auto()
    GIST = auto()
    OUTPUT = auto()
    EXHIBIT = auto()


class Section(NamedTuple):
    """One part of a failure. Text reports print `heading` and `lines`, and the page `title`."""

    part: Part
    title: str
    lines: list[Line]
    heading: tuple[Line, ...] = ()


def sections(
    result: CaseResult, attempt: Attempt | None = None, verbose: bool = False, least_status: int = 1
) -> list[Section]:
    """All that is known of an attempt, by default the last. Lower exit statuses are left out."""
    attempt = attempt or result.attempt
    found = _sections(result, attempt, verbose, least_status) if attempt else ()
    return [section for section in found if section.lines or section.heading]


def lines_of(found: Iterable[Section]) -> list[Line]:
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
        yield Section(Part.ERROR, "Error", [Line("  Error: ", cut(failure.message), Style.ERROR)])
        values = (f"{name} = {cut(value)}" for name, value in failure.variables)
        lines = [Line(" " * 8 if n else "  where ", v, Style.FACT) for n, v in enumerate(values)]
        yield Section(Part.FACT, "Where", lines)
    places = [failure.span for failure in told if failure.span] or [result.case.span]
    yield _facts(Part.ABOUT, "Place", dict.fromkeys(f"{p.path}:{p.line}" for p in places), "")
    yield _facts(Part.ABOUT, "Row", filter(None, [result.case.origin]))
    yield _facts(Part.ABOUT, "Command", [cut(result.command, 4000)])
    yield _facts(Part.FACT, "With", (f"{n} = {cut(v)}" for n, v in attempt.references), "With ")
    if attempt.exit_status is not None and attempt.exit_status >= least_status:
        yield _facts(Part.FACT, "Exit status", [str(attempt.exit_status)])
    if attempt.number > 1:
        yield _facts(Part.ABOUT, "Attempts", [str(attempt.number)])
    yield _facts(Part.ABOUT, "⚠ Warning", command_warnings(result))
    yield _facts(Part.FACT, "Details", (cut(d) for failure in told for d in failure.details), "")
    yield _facts(Part.FACT, "Hint", hints(result, attempt))
    yield from _evidence(attempt, verbose)
    if lines := [Line("    ", line, Style.CODE) for line in excusing_lines([attempt.failures])]:
        heading = BLANK, Line(f"  {EXCUSING}:", "", Style.FACT)
        yield Section(Part.EXHIBIT, EXCUSING, lines, heading)
    for title, text in attempt.exhibits:
        # A text of one line may be a command, which is of no use once it is cut.
        is_whole = verbose or "\n" not in text
        yield _quoted(Part.EXHIBIT, title[:1].upper() + title[1:], text, is_whole)
    for log in attempt.logs:
        yield _quoted(Part.EXHIBIT, f"Log of {log.service}", log.text, verbose)


def command_warnings(result: CaseResult) -> list[str]:
    """The warnings that the classic runner prints with their case."""
    return [found.message for found in result.diagnostics if found.kind == "cmd"]


def _facts(part: Part, title: str, texts: Iterable[str], label: str | None = None) -> Section:
    lead = f"  {title}: " if label is None else f"  {label}"
    return Section(part, title, [Line(lead, text, Style.FACT) for text in texts])


def _evidence(attempt: Attempt, verbose: bool) -> Iterator[Section]:
    if differing := next((failure for failure in attempt.failures if failure.diff), None):
        yield Section(Part.DIFF, "Difference", list(_diff(differing, verbose)), (BLANK,))
        if is_hard_to_spot(differing):
            yield _facts(Part.GIST, "First difference", [first_difference(differing)])
    elif any(failure.cause is Cause.EXIT and not failure.message for failure in attempt.failures):
        # The classic runner shows the output of a failed exit check as a diff against nothing.
        lines = [Line("+", line, Style.NEW) for line in _both_ends(attempt.output, verbose)]
        yield Section(Part.OUTPUT, "Output", lines, (BLANK,))
    elif has_more_output(attempt) and any(
        f.cause is not Cause.CONSTRAINT for f in attempt.failures
    ):
        yield _quoted(Part.OUTPUT, "Output", attempt.output, verbose)


def has_more_output(attempt: Attempt) -> bool:
    """Whether there is output that neither a diff nor an exhibit shows whole."""
    first, _, rest = attempt.output.partition("\n")
    if any(text.startswith(first) and text.endswith(rest) and rest for _, text in attempt.exhibits):
        return False
    lines = (line for failure in attempt.failures for line in failure.diff)
    return attempt.output != "\n".join(line[1:] for line in lines if line.startswith((" ", "+")))


def _diff(failure: Failure, verbose: bool) -> Iterator[Line]:
    marked: dict[int, list[tuple[int, int]]] = {}
    for number, start, end in failure.marks:
        marked.setdefault(number, []).append((start, end))
    every = (
        Line(line[0], line[1:], _DIFF_STYLES[line[0]], marked.get(number, ()))
        if line[:1] in _DIFF_STYLES
        else Line("", line[1:], Style.GAP)
        for number, line in enumerate(failure.diff)
    )
    for style, group in groupby(every, lambda line: line.style):
        lines = list(group)
        if not verbose and style is not Style.SAME and len(lines) > _SHOWN_LINES + 1:
            rest = f"… {len(lines) - _SHOWN_LINES} more lines; -v shows them"
            lines[_SHOWN_LINES:] = [Line("", rest, Style.GAP)]
        yield from lines


def _both_ends(text: str, verbose: bool) -> list[str]:
    lines = text.split("\n") if text else []
    if verbose:
        return lines
    if len(lines) > 2 * _SHOWN_LINES:
        lines[_SHOWN_LINES // 2 : -_SHOWN_LINES] = ["…"]
    return [shorten(line, 1000) for line in lines]


def _quoted(part: Part, title: str, text: str, verbose: bool) -> Section:
    heading = Line(f"  {title}:", "", Style.FACT)
    lines = [Line("  | ", line, Style.FACT) for line in _both_ends(text, verbose)]
    return Section(part, title, lines, (BLANK, heading) if part is Part.EXHIBIT else (heading,))
