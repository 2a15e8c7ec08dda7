"""The findings of `--diff` as lines of text, as a job summary and as annotations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from os.path import commonprefix

from cctr.check.context import shorten
from cctr.model.change import Finding, Impact
from cctr.model.limits import counted
from cctr.model.source import Span
from cctr.report.formats.github import command
from cctr.report.formats.markdown import code, row, section
from cctr.report.wording import printable

_TEXT_LENGTH = 160
# So much of what both texts begin with is kept before the place where they part.
_LEAD_LENGTH = 40
_LEVELS = {Impact.WEAKENED: "warning", Impact.CHANGED: "notice"}


def lines(findings: Sequence[Finding], revision: str) -> Iterator[str]:
    yield from map(line, findings)
    yield _totals(findings, printable(revision))


def line(found: Finding) -> str:
    return f"{_place(found.change.span)}: {found.change.impact}: {_description(found)}"


def summary(findings: Sequence[Finding], revision: str) -> Iterator[str]:
    yield f"## {_totals(findings, code(revision))}\n"
    heading = row("Where", "Cases", "What", "Before", "Now") + row(*[":--"] * 5)
    for impact in Impact:
        chosen = [found for found in findings if found.change.impact is impact]
        yield from section(impact.title(), chosen, _row, heading=heading)


def annotations(findings: Sequence[Finding]) -> Iterator[str]:
    """An annotation for each weakened or changed contract.

    GitHub shows only a few, so none is spent on what is added.
    """
    for found in findings:
        impact, span, *_ = found.change
        if impact in _LEVELS:
            yield (
                "\n"
                + command(_LEVELS[impact], span, f"cctr: {impact}", _description(found)).rstrip()
            )


def _totals(findings: Sequence[Finding], revision: str) -> str:
    counts = Counter(found.change.impact for found in findings)
    listed = ", ".join(f"{counts[impact]:,} {impact}" for impact in Impact if counts[impact])
    return f"Since {revision}: {listed or 'no contract differs'}"


def _place(span: Span) -> str:
    return _inline(f"{span.path}:{span.line}" if span.line else span.path)


def _inline(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _cases(found: Finding) -> str:
    name = shorten(_inline(found.name), _TEXT_LENGTH)
    if found.cases < 2:
        return name
    return f"{counted(found.cases, 'case')}{f' of {name}' if name else ''}"


def _texts(found: Finding) -> tuple[str, str]:
    """The old and the new text of a change, shortened around where they first differ."""
    old, new = _inline(found.change.old), _inline(found.change.new)
    start = len(commonprefix([old, new])) - _LEAD_LENGTH  # noqa: RUF071 (these are no paths)
    if start > 0 and max(len(old), len(new)) > _TEXT_LENGTH:
        old, new = f"…{old[start:]}", f"…{new[start:]}"
    return _cut(old), _cut(new)


def _cut(text: str) -> str:
    return text if len(text) <= _TEXT_LENGTH else f"{text[:_TEXT_LENGTH]}…"


def _description(found: Finding) -> str:
    texts = " → ".join(filter(None, _texts(found)))
    story = ": ".join(filter(None, (_inline(found.change.what), texts)))
    return f"{story}  ({cases})" if (cases := _cases(found)) else story


def _row(found: Finding) -> str:
    change = found.change
    return row(*map(code, (_place(change.span), _cases(found), change.what, *_texts(found))))
