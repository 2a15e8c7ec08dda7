"""How an expected block differs from what it was, apart from its layout."""

import json
import re
from collections.abc import Hashable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from cctr.authoring.changes.written_cases import replaced
from cctr.directives.families.comparing import JSON, UNORDERED
from cctr.model.change import Change, Impact
from cctr.model.document import Block, Capture, Kind, Quoted, Reference, source_of
from cctr.model.plan import Case
from cctr.model.sequences import hunks
from cctr.model.source import Invalid, Span
from cctr.syntax.block import Hole, Pattern, is_todo, parse_json_block

# A word, any other character, or a placeholder without the way in which it is spelt.
Token = str | Capture | Reference | Quoted
Path = tuple[str | int, ...]

# A type takes all that one of a lower rank takes. A pattern or a type of JSON is `_SPECIAL`.
_SPECIAL, _ANY_LINE, _ANY_LINES = 2, 4, 5
_RANKS = {Kind.INT: 0, Kind.NUMBER: 1, Kind.WORD: 3, Kind.LINE: _ANY_LINE}
_RANKS |= dict.fromkeys((Kind.STRING, Kind.UNTYPED, Kind.LINES), _ANY_LINES)
_OPEN_PATTERN = r"(?<!\\)\.[*+]"


class _BlockLine(NamedTuple):
    """A line of a block, or the value at `path` in its JSON. Only `tokens` are compared."""

    tokens: tuple[Token, ...]
    text: str
    offset: int
    path: Path = ()


def block_form(case: Case) -> Hashable:
    """A value that is equal for two blocks that differ only in their layout."""
    return tuple(line.tokens for line in _lines_of(case))


def renamed_captures(old: Case, new: Case) -> dict[str, str]:
    """The new name of each capture that stands where it stood, under a name that was not there."""
    was, now = ([part.name for part in _captures(case)] for case in (old, new))
    pairs = (
        pair
        for first, second in hunks(was, now)
        if len(was[first]) == len(now[second])
        for pair in zip(was[first], now[second], strict=True)
    )
    return {before: after for before, after in pairs if before not in now and after not in was}


def _captures(case: Case) -> Iterator[Capture]:
    return (part for part in case.block if isinstance(part, Capture))


def block_changes(old: Case, new: Case) -> Iterator[Change]:
    span = Span(new.info.file, new.text.expected_line)
    if not new.block:
        at = span._replace(line=new.text.line)
        yield Change(Impact.WEAKENED, at, "the block is now blank", old.text.expected)
        return
    first, second = _lines_of(old), _lines_of(new)
    if new.action.split(new.block)[1] is None and len(first) > 1:
        body = old.text.expected.partition("\n")[2]
        yield Change(Impact.WEAKENED, span, "the body is no longer checked", body)
        first = first[:1]
    paths = {line.path[:end] for line in second for end in range(len(line.path) + 1)}
    for was, now in hunks(*([line.tokens for line in lines] for lines in (first, second))):
        loosening = _loosening(_in_context(first, was), _in_context(second, now)) if first else ""
        if new.settings[JSON] == "subset" and any(_is_dropped(x.path, paths) for x in first[was]):
            loosening = "a key is no longer checked"
        at = span._replace(line=span.line + second[min(now.start, len(second) - 1)].offset)
        texts = ([line.text for line in lines] for lines in (first[was], second[now]))
        change = replaced(at, "the block", *texts)
        if loosening and change.old == change.new:
            loosening = "a name has lost its column or its %let, and matches anything"
            change = change._replace(old="")
        yield change._replace(impact=Impact.WEAKENED, what=loosening) if loosening else change


def _is_dropped(path: Path, paths: set[Path]) -> bool:
    """Whether the value at this path is gone because an object has lost a key."""
    gone = (step for end, step in enumerate(path, 1) if path[:end] not in paths)
    return isinstance(next(gone, None), str)


def _in_context(lines: list[_BlockLine], stretch: slice) -> list[Token]:
    """The tokens of these lines, with any placeholder beside them that can take whole lines."""
    above, below = lines[max(stretch.start - 1, 0) : stretch.start], lines[stretch.stop :][:1]
    edges = [line.tokens[-1:] for line in above], [line.tokens[:1] for line in below]
    before, after = ([t for edge in side for t in edge if _rank(t) == _ANY_LINES] for side in edges)
    return [*before, *(token for line in lines[stretch] for token in line.tokens), *after]


def _rank(token: Token) -> int:
    if not isinstance(token, Capture):
        return -1
    is_open = re.search(_OPEN_PATTERN, token.pattern)
    return _ANY_LINE if is_open else _RANKS.get(token.kind, _SPECIAL)


def _loosening(old: list[Token], new: list[Token]) -> str:
    """Words for how the new tokens match more than the old, or nothing if that is not plain."""
    for was, now in hunks(old, new):
        lost, gained = (
            [t for t in side if isinstance(t, Capture)] for side in (old[was], new[now])
        )
        has_lost_text = any(t != " " and not isinstance(t, Capture) for t in old[was])
        has_new_text = any(t != " " and not isinstance(t, Capture) for t in new[now])
        widest = max(map(_rank, new[max(now.start - 1, 0) : now.stop + 1]), default=0)
        if gained and not lost:
            return "text became a placeholder" if has_lost_text else "a placeholder is new"
        if gained and _is_wider(lost, gained):
            return "a placeholder's type is wider"
        if has_lost_text and not has_new_text and widest >= _ANY_LINE:
            return "text became a placeholder"
    return ""


def _is_wider(lost: list[Capture], gained: list[Capture]) -> bool:
    pairs = zip(lost, gained, strict=False)
    return any(
        _SPECIAL != _rank(new) > _rank(old) or new.optional > old.optional for old, new in pairs
    )


def _lines_of(case: Case) -> list[_BlockLine]:
    head, body = case.action.split(case.block)
    if is_todo(case.block):
        return [_BlockLine((case.text.expected,), case.text.expected, 0)]
    lines = [_line(head, 0, keeps_quotes=True)] if head else []
    if not body:
        return lines
    if case.settings[JSON]:
        with suppress(Invalid):
            return lines + [
                _line(parts, len(lines), keeps_quotes=True)._replace(path=path)
                for path, parts in _values(parse_json_block(body), ())
            ]
    rest = [_line(parts, offset) for offset, parts in enumerate(_split_lines(body), len(lines))]
    return lines + (sorted(rest, key=lambda line: line.text) if case.settings[UNORDERED] else rest)


def _split_lines(block: Block) -> list[Block]:
    lines: list[Block] = [()]
    for part in block:
        first, *others = part.split("\n") if isinstance(part, str) else [part]
        lines[-1] += (first,)
        lines += ((other,) for other in others)
    return lines


def _line(parts: Block, offset: int, keeps_quotes: bool = False) -> _BlockLine:
    """In JSON and in a status, `<<"1">>` does not mean what `1` does, so it keeps its quotes."""
    tokens: list[Token] = []
    text = ""
    for part in (*parts, None):
        if isinstance(part, str) or (isinstance(part, Quoted) and not keeps_quotes):
            text += part if isinstance(part, str) else part.text
            continue
        tokens += re.findall(r"(?s)\w+|.", text)
        tokens += [part._replace(source="", offset=0)] if part else []
        text = ""
    return _BlockLine(tuple(tokens), source_of(parts), offset)


def _values(value: Any, path: Path) -> Iterator[tuple[Path, Block]]:
    """A line for each value of a JSON block, with the keys of an object in order."""
    if value and isinstance(value, dict):
        for key in sorted(value, key=_key_text):
            yield from _values(value[key], (*path, _key_text(key)))
    elif value and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _values(item, (*path, index))
    else:
        label = "".join(step if isinstance(step, str) else f"[{step}]" for step in path)
        yield path, (f"{label.lstrip('.')}: " if path else "", *_written(value))


def _written(value: Any) -> Block:
    if isinstance(value, Hole):
        return (value.part,)
    if isinstance(value, Pattern):
        inner = (_json_text(part)[1:-1] if isinstance(part, str) else part for part in value.block)
        return ('"', *inner, '"')
    return (str(value) if isinstance(value, Decimal) else _json_text(value),)


def _json_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _key_text(key: str | Pattern) -> str:
    if isinstance(key, Pattern):
        return f"[{source_of(key.block)}]"
    return f".{key}" if key.isidentifier() else f"[{_json_text(key)}]"
