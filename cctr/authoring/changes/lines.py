"""An expected block as lines, without all that is only layout."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from cctr.directives.comparing import JSON, UNORDERED
from cctr.model.document import Capture, Quoted, Reference
from cctr.model.plan import Case

Hole = Capture | Reference
Token = str | Hole
Path = tuple[str | int, ...]

# Around the number of a placeholder. No decoded file holds a lone surrogate.
_MARK = "\udfff"
_HOLE = f"{_MARK}([0-9]+){_MARK}"


class Line(NamedTuple):
    """A line of a block, or the value at `path` in its JSON. Only `tokens` count."""

    tokens: tuple[Token, ...]
    text: str
    offset: int
    path: Path = ()


class _Unquoted(str):
    """A number, as it is written in JSON."""


def lines_of(case: Case) -> list[Line]:
    holes: list[Hole] = []
    pieces = []
    for part in case.block:
        if isinstance(part, str | Quoted):
            pieces.append(part if isinstance(part, str) else part.text)
        else:
            pieces.append(f"{_MARK}{len(holes)}{_MARK}")
            holes.append(part)
    texts = "".join(pieces).split("\n") if pieces else []
    lines = [_line(text, offset, holes) for offset, text in enumerate(texts)]
    start = int(case.action.has_head)
    if case.settings[JSON]:
        with suppress(ValueError, RecursionError):
            values = _values(_as_json("\n".join(texts[start:])), ())
            lines[start:] = [_line(text, start, holes)._replace(path=at) for at, text in values]
    elif case.settings[UNORDERED]:
        lines[start:] = sorted(lines[start:], key=lambda line: line.text)
    return lines


def _line(text: str, offset: int, holes: list[Hole]) -> Line:
    tokens: list[Token] = []
    shown = []
    for index, piece in enumerate(re.split(_HOLE, text)):
        tokens += [_bare(holes[int(piece)])] if index % 2 else re.findall(r"(?s)\w+|.", piece)
        shown.append(holes[int(piece)].source if index % 2 else piece)
    return Line(tuple(tokens), "".join(shown), offset)


def _bare(hole: Hole) -> Hole:
    """`{{ n }}` is `<<n>>`, wherever it stands."""
    return hole._replace(source="", offset=0)


def _as_json(text: str) -> Any:
    """A placeholder that stands for a whole value is put in quotes, behind two more marks."""
    quoted = re.sub(
        rf'"(?:[^"\\]|\\.)*"|{_HOLE}',
        lambda found: f'"{_MARK * 2}{found[0]}"' if found[1] else found[0],
        text,
    )
    return json.loads(quoted, parse_float=_Unquoted, object_pairs_hook=tuple)


def _values(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    """A line for each value, with the keys of an object in order."""
    if value and isinstance(value, tuple | list):
        is_array = isinstance(value, list)
        for step, member in enumerate(value) if is_array else sorted(value, key=lambda p: p[0]):
            yield from _values(member, (*path, step))
        return
    text = "{}" if value == () else json.dumps(value, ensure_ascii=False)
    if isinstance(value, _Unquoted) or text.startswith(f'"{_MARK * 2}'):
        text = value.removeprefix(_MARK * 2)
    yield path, f"{''.join(map(_step, path)).lstrip('.')}: {text}" if path else text


def _step(step: str | int) -> str:
    is_name = isinstance(step, str) and step.isidentifier()
    return f".{step}" if is_name else f"[{json.dumps(step, ensure_ascii=False)}]"
