"""The matcher agrees with an oracle that tries every way to cut the output."""

import json
import re

from hypothesis import given
from hypothesis import strategies as st
from running import examples

from cctr.check.matching.matcher import match
from cctr.model.document import Capture, Kind

PATTERN = r"a+1?|\n"
SHAPES = {
    Kind.UNTYPED: r"(?s).*",
    Kind.STRING: r"(?s).*",
    Kind.LINE: r".*",
    Kind.WORD: r"\S+",
    Kind.INT: r"-?[0-9]+",
    Kind.NUMBER: r"-?[0-9]+(\.[0-9]+)?",
    Kind.REGEX: PATTERN,
    Kind.JSON_ARRAY: r"(?s)\[.*\]",
}
CHARACTERS = "aa11-. \n[]"


def fits(kind, text):
    if not re.fullmatch(SHAPES[kind], text):
        return False
    try:
        return kind is not Kind.JSON_ARRAY or isinstance(json.loads(text), list)
    except ValueError:
        return False


def oracle(parts, text):
    """Every match, in order of preference: the shortest value first, but the longest number."""
    if not parts:
        yield from [{}] * (text == "")
    elif isinstance(parts[0], str):
        if text.startswith(parts[0]):
            yield from oracle(parts[1:], text[len(parts[0]) :])
    else:
        name, kind, optional, *_ = parts[0]
        ends = range(optional, len(text) + 1)
        for end in reversed(ends) if kind in (Kind.INT, Kind.NUMBER) else ends:
            if fits(kind, text[:end]):
                yield from ({name: text[:end], **rest} for rest in oracle(parts[1:], text[end:]))
        if optional:
            yield from ({name: None, **rest} for rest in oracle(parts[1:], text))


def named(parts):
    return [
        part if isinstance(part, str) else part._replace(name=f"v{n}")
        for n, part in enumerate(parts)
    ]


def values(parts, text):
    found = match(parts, text)
    return found if found is None else {name: value.text for name, value in found.items()}


def captures(optional=False):
    kinds = st.sampled_from([*SHAPES])
    return st.builds(Capture, st.just(""), kinds, st.just(optional), st.just(PATTERN))


texts = st.text(CHARACTERS, max_size=2)
fillers = st.sampled_from(["", "a", "aa1", "1", "-11", "1.1", "[1]", "[[]]", "a a", "\n", "1\n1"])


def output_for(parts, data):
    """Mostly one that matches or nearly does, since a random one hardly ever would."""
    return "".join(
        data.draw(st.sampled_from([part] * 9 + [""]) if isinstance(part, str) else fillers)
        for part in parts
    )


@examples(300, 2500)
@given(st.lists(texts | captures(), max_size=6).map(named), st.data())
def test_placeholders_take_what_the_oracle_gives_them(parts, data):
    output = output_for(parts, data)
    assert values(parts, output) == next(oracle(parts, output), None)


@examples(120, 1500)
@given(st.lists(texts | captures() | captures(True), max_size=5).map(named), st.data())
def test_an_optional_placeholder_within_a_line_may_be_empty(parts, data):
    parts = [
        "<",
        *(p for part in parts for p in ([part] if isinstance(part, str) else [".", part])),
    ]
    output = output_for(parts, data)
    assert (values(parts, output) is None) == (next(oracle(parts, output), None) is None)


def line_oracle(rows, lines):
    if not rows:
        return None if lines else {}
    row = rows[0]
    ways = []
    if lines and (row == lines[0] if isinstance(row, str) else fits(row.kind, lines[0])):
        ways.append(({} if isinstance(row, str) else {row.name: lines[0]}, lines[1:]))
    if not isinstance(row, str):
        ways.append(({row.name: None}, lines))
    for taken, rest in ways:
        if (others := line_oracle(rows[1:], rest)) is not None:
            return taken | others
    return None


words = st.sampled_from(["a", "1", "a 1"])


@examples(120, 1500)
@given(
    st.lists(words | captures(True), min_size=1, max_size=5).map(named), st.lists(words, max_size=4)
)
def test_optional_lines_fill_from_the_first(rows, lines):
    parts = [part for row in rows for part in ("\n", row)][1:]
    assert values(parts, "\n".join(lines)) == line_oracle(rows, lines)


def whole_lines_oracle(rows, lines):
    """As few lines as will do, for each placeholder in turn."""
    if not rows:
        return None if lines else {}
    row, *later = rows
    if isinstance(row, str):
        return whole_lines_oracle(later, lines[1:]) if lines[:1] == [row] else None
    is_one = row.kind is not Kind.LINES
    for count in range(is_one, min(len(lines), 1) + 1 if is_one else len(lines) + 1):
        text = "\n".join(lines[:count])
        rest = whole_lines_oracle(later, lines[count:])
        if rest is not None and (not is_one or fits(row.kind, text)):
            return {row.name: text, **rest}
    return None


kinds = st.sampled_from([Kind.LINES, Kind.LINES, Kind.INT, Kind.WORD])


@examples(200, 20_000)
@given(
    st.lists(
        words | st.builds(Capture, st.just(""), kinds, st.just(False)), min_size=1, max_size=5
    ).map(named),
    st.lists(words, max_size=6),
)
def test_the_type_lines_takes_whole_lines(rows, lines):
    parts = [part for row in rows for part in ("\n", row)][1:]
    assert values(parts, "\n".join(lines)) == whole_lines_oracle(rows, lines)
