"""Find the fences that look as if they would run, and do not."""

import re
from collections.abc import Iterator

from cctr.model.source import Diagnostic, Span, warning
from cctr.model.spelling import Spellings, closest
from cctr.sources.disguise import as_seen, disguise
from cctr.sources.markdown.fences import CCTR, CONSOLE, Comment, Fence

_MARKER = r"[ \t>*+.)0-9-]*+(```++|~~~++)"
_OPENING = rf"(?i){_MARKER}[ \t]*(?:{CONSOLE}|{CCTR})(?![^\s,:{{])[^`]*$"
_LANGUAGES = Spellings([CONSOLE, CCTR])
_HOW_TO_SHOW = "to show a fence without running it, put a longer fence around it"


def lost_fences(text: str, parts: list[Fence | Comment], path: str) -> Iterator[Diagnostic]:
    around: dict[int, Fence | Comment] = {}
    lines = text.split("\n")
    for part in parts:
        around |= dict.fromkeys(range(part.line, part.line + part.text.count("\n") + 1), part)
        if isinstance(part, Fence):
            yield from _misnamed(part, lines[part.line - 1], Span(path, part.line))
    for number, line in enumerate(lines, 1):
        outer = around.get(number)
        if ("```" in line or "~~~" in line) and not isinstance(outer, Comment):
            yield from _lost(line, outer, Span(path, number))


def _lost(line: str, outer: Fence | None, span: Span) -> Iterator[Diagnostic]:
    """`outer` is the fence that this line opens or stands in."""
    opening = re.match(_OPENING, as_seen(line))
    if outer and outer.line < span.line:
        if disguised := disguise(line, rf"[ \t>]*{outer.marker}+[ \t]*$", "a fence's end", span):
            yield disguised
        elif opening and (opening[1].startswith(outer.marker) or not outer.is_closed):
            message = f"this fence does not run, since the one at line {outer.line} is open"
            yield warning("not-run", message, span, f"close that one; {_HOW_TO_SHOW}")
    elif disguised := disguise(line, _OPENING if opening else _MARKER, "a fence", span):
        yield disguised
    elif opening and not outer:
        hint = f"indent it less, or put a blank line between it and HTML; {_HOW_TO_SHOW}"
        yield warning("not-run", "CommonMark sees no fence here, so it does not run", span, hint)


def _misnamed(fence: Fence, opening: str, span: Span) -> Iterator[Diagnostic]:
    if fence.title is None:
        for word in re.findall(r"([^\s{,]+)\s*=", fence.info):
            if closest(word, ["title"]) and "-" not in word:
                hint = 'a file is written as title="PATH"'
                found = warning("not-run", f"'{word}' does not make this fence a file", span, hint)
                yield _with_info(found, opening, rf"{re.escape(word)}\s*=\s*", "title=")
        near = _LANGUAGES.near(fence.language) if as_seen(fence.language) == fence.language else []
        if near:
            hint = f"did you mean '{near[0]}'? If it is only shown, call it 'text'"
            found = warning("not-run", f"a '{fence.language}' fence does not run", span, hint)
            yield _with_info(found, opening, re.escape(fence.language), near[0], "text")
    elif fence.language == CONSOLE and not re.search("[./]", fence.title):
        hint = f'drop the title, or write title="./{fence.title}" if a file is meant'
        message = "with a title, this fence is a file and does not run"
        found = warning("not-run", message, span, hint)
        title = rf"""\s*title=(["']?){re.escape(fence.title)}\1"""
        yield _with_info(found, opening, title, "", f' title="./{fence.title}"')


def _with_info(found: Diagnostic, opening: str, pattern: str, *fixes: str) -> Diagnostic:
    """Add the edits that replace `pattern` in the line that opens a fence."""
    if place := re.search(pattern, opening, re.IGNORECASE):
        for fix in fixes:
            found = found.with_fix(fix, found.span.part(opening, *place.span()))
    return found
