"""How an expected block differs from what it was."""

import re
from collections.abc import Hashable, Iterator

from cctr.authoring.changes.hunks import hunks
from cctr.authoring.changes.lines import Line, Path, Token, lines_of
from cctr.directives.comparing import JSON
from cctr.model.change import Change, Impact
from cctr.model.document import Capture, Kind
from cctr.model.plan import Case
from cctr.model.source import Span

# A type takes all that one of a lower rank takes. A pattern or a type of JSON is `_SPECIAL`.
_SPECIAL, _ANY_LINE, _ANY_LINES = 2, 4, 5
_RANKS = {Kind.INT: 0, Kind.NUMBER: 1, Kind.WORD: 3, Kind.LINE: _ANY_LINE}
_RANKS |= dict.fromkeys((Kind.STRING, Kind.UNTYPED, Kind.LINES), _ANY_LINES)
_OPEN_PATTERN = r"(?<!\\)\.[*+]"


def block_form(case: Case) -> Hashable:
    """The same for two blocks that differ only in how they are laid out."""
    return tuple(line.tokens for line in lines_of(case))


def block_changes(old: Case, new: Case) -> Iterator[Change]:
    span = Span(new.info.file, new.text.expected_line)
    if not new.block:
        at = span._replace(line=new.text.line)
        yield Change(Impact.WEAKENED, at, "the block is now blank", old.text.expected)
        return
    first, second = lines_of(old), lines_of(new)
    if new.action.has_head and len(second) == 1 < len(first):
        body = old.text.expected.partition("\n")[2]
        yield Change(Impact.WEAKENED, span, "the body is no longer checked", body)
        first = first[:1]
    paths = {line.path[:end] for line in second for end in range(len(line.path) + 1)}
    for was, now in hunks(*([line.tokens for line in lines] for lines in (first, second))):
        loosening = _loosening(_in_context(first, was), _in_context(second, now)) if first else ""
        if new.settings[JSON] == "subset" and any(_is_dropped(x.path, paths) for x in first[was]):
            loosening = "a key is no longer checked"
        yield Change(
            Impact.WEAKENED if loosening else Impact.CHANGED,
            span._replace(line=span.line + second[min(now.start, len(second) - 1)].offset),
            loosening or "the block",
            "\n".join(line.text for line in first[was]),
            "\n".join(line.text for line in second[now]),
        )


def _is_dropped(path: Path, paths: set[Path]) -> bool:
    """Whether the first of its steps that is gone is a key."""
    gone = (step for end, step in enumerate(path, 1) if path[:end] not in paths)
    return isinstance(next(gone, None), str)


def _in_context(lines: list[Line], stretch: slice) -> list[Token]:
    """A placeholder at the edge of the next line may have taken over the text that is gone."""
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
    """How these tokens let more through than those did, if they plainly do."""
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
