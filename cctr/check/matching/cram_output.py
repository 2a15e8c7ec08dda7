"""Compare a cram file with what it would be if it held the output of its commands."""

from collections.abc import Iterator
from itertools import chain, islice

from cctr.check.context import Context, Hide, Miss, miss, shorten
from cctr.check.matching.in_order import Compared
from cctr.model.observation import Cause, Observation
from cctr.model.plan import Case
from cctr.model.result import Failure
from cctr.model.sequences import equal_runs
from cctr.model.source import Span
from cctr.syntax.cram_lines import (
    PROMPT,
    CramFile,
    CramRun,
    as_it_ran,
    is_output,
    matches,
    read_cram,
    shown,
)

_CONTEXT = range(-3, 4)
_DIFF_LINES = 2000
_LINE_LENGTH = 2000
# Past this many pairs of lines, a pattern is tried only on the line at its own place.
_PAIRS = 250_000

# A line with its sign: a space if both sides have it, `-` if only the file has, and else `+`.
Signed = tuple[str, bytes]


def compare(case: Case, observation: Observation, context: Context) -> Compared:
    if "run" not in observation.channels:
        return Compared({}, miss(Cause.ERROR, observation.skip_reason or observation.problem))
    file, run = read_cram(case.parsed), run_of(observation)
    actual = [line for _, lines in as_it_ran(file, run) for line in lines]
    if len(actual) == len(file.lines) and all(map(matches, file.lines, actual)):
        return Compared({})
    return Compared({}, Miss(Cause.TEXT, lambda hide: _explain(case, run, hide)))


def run_of(observation: Observation) -> CramRun:
    run: CramRun = observation.channels["run"](observation)
    return run


def without_secrets(run: CramRun, hide: Hide) -> CramRun:
    """Secrets are hidden before the output is escaped, since they would not be found after."""

    def hidden(output: bytes) -> bytes:
        return hide(output.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    return run._replace(printed=tuple(p._replace(output=hidden(p.output)) for p in run.printed))


def sections_compared(file: CramFile, run: CramRun) -> Iterator[tuple[int, list[Signed]]]:
    """For each command that the shell came to, its lines in the file against those of the run."""
    last = len(file.starts)
    actual: dict[int, list[bytes]] = {}
    for number, lines in as_it_ran(file, run):
        actual.setdefault(min(number, last), []).extend(lines)
    for number, lines in sorted(actual.items()):
        yield number, list(_signed([file.lines[n] for n in file.section(number)], lines))


def _signed(expected: list[bytes], actual: list[bytes]) -> Iterator[Signed]:
    """A line that both sides have is given as the file has it, with its pattern."""
    patterns = [line for line in dict.fromkeys(expected) if line.endswith(b")")]
    patterns = patterns if len(patterns) * len(actual) <= _PAIRS else []
    literal = set(expected)

    def as_expected(index: int, line: bytes) -> bytes:
        places = (index, index + len(expected) - len(actual))
        nearest = (expected[place] for place in places if 0 <= place < len(expected))
        others = () if line in literal else patterns
        return next((old for old in chain(nearest, others) if matches(old, line)), line)

    known = [as_expected(index, line) for index, line in enumerate(actual)]
    in_place = [(n, n, 1) for n, line in enumerate(known[: len(expected)]) if line == expected[n]]
    # A wide pattern fits many lines, so it keeps its place unless another is better.
    runs = max(in_place, equal_runs(expected, known), key=lambda way: sum(run[2] for run in way))
    old = new = 0
    for start, first, size in (*runs, (len(expected), len(actual), 0)):
        yield from (("-", line) for line in expected[old:start])
        yield from (("+", line) for line in actual[new:first])
        yield from ((" ", line) for line in expected[start : start + size])
        old, new = start + size, first + size


def _explain(case: Case, run: CramRun, hide: Hide) -> Failure:
    file = read_cram(case.parsed)
    hidden = without_secrets(run, hide)
    hidden_sections = dict(sections_compared(file, hidden)) if hidden != run else {}
    sections = dict(sections_compared(file, run))
    differing = [n for n, lines in sections.items() if any(sign != " " for sign, _ in lines)]
    missing = [n for n in range(len(file.starts) + 1) if n not in sections]
    number = min(differing + missing, default=0)
    line = file.section(number).start + 1
    diff = (
        hide(text)
        for n in differing
        for text in _hunk(hidden_sections.get(n, sections[n]), file.section(n).start + 1)
    )
    if number in missing:
        message = "the shell never came to this command"
    elif number:
        written = file.lines[line - 1].removeprefix(PROMPT).removesuffix(b"\r")
        command = shorten(hide(shown(written)), 200)
        message = f"the output of '{command}' differs"
        message += f", as does that of {len(differing) - 1} more" if differing[1:] else ""
    else:
        message = "above the first command, an indented line is output that no command prints"
    crlf = "the file's lines end in CRLF, and cram passes each CR on to the shell"
    details = (crlf,) if file.has_crlf_commands() else ()
    cut = tuple(shorten(text, _LINE_LENGTH) for text in islice(diff, _DIFF_LINES))
    return Failure(Cause.TEXT, message, Span(case.info.file, line), details=details, diff=cut)


def _hunk(lines: list[Signed], number: int) -> Iterator[str]:
    """A command, and those of its lines that differ or stand near one that does."""
    changed = [index for index, (sign, _) in enumerate(lines) if sign != " "]
    near = {index + step for index in changed for step in _CONTEXT}
    yield f"@line {number}:"
    previous, last = -1, max(changed, default=0)
    for index, (sign, line) in enumerate(lines):
        is_prose = sign == " " and not is_output(line) and index > last
        if (index in near and not is_prose) or not index:
            yield from ["@…"] * (index > previous + 1)
            yield sign + shown(line)
            previous = index
