"""Make the values that a faulty program might print, and say how each is wrong."""

import math
import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Context
from fractions import Fraction
from functools import lru_cache
from itertools import chain, islice
from random import Random
from typing import Any

from cctr.check.expressions.operators import Number, calculate, matches
from cctr.check.expressions.values import Wrong, bare, number, show, type_name
from cctr.model.source import Invalid
from cctr.syntax.literals import compile_regex

HUGE = 10**15
_SLIVER = Fraction(1, 10**9)
_FIELDS = 20
_STRINGS = ("wrong", "", "~", "X", "0", " x ", "é", "x\ny", "\uffff", "x" * 300)
_OF_EACH_TYPE: tuple[Any, ...] = (None, 0, "wrong", True, False, [], {})


def slips(value: Any) -> Iterator[Any]:
    """The value with one thing wrong, the most glaring first. Its type stays the same."""
    match type_name(value):
        case "number":
            for whole in map(math.floor, exact([value])):
                others = dict.fromkeys((-abs(whole) - 1, HUGE, 0, whole + 1, whole - 1))
                yield from (other for other in others if other != value)
        case "string":
            yield from (other for other in ("wrong", _misspelt(value)) if other != value)
        case "bool":
            yield not value
        case "null":
            yield "wrong"
        case "array":
            yield value[:-1] if value else ["wrong"]
            for item in value[:1]:
                yield from ([other, *value[1:]] for other in islice(slips(item), _FIELDS))
        case "object":
            for key in islice(value, _FIELDS):
                yield {name: item for name, item in value.items() if name != key}
                yield from (value | {key: other} for other in islice(slips(value[key]), 2))


def _misspelt(text: str) -> str:
    """The text with another last character of the same class, so that a pattern may still fit."""
    for alphabet in (
        "0123456789",
        "abcdef",
        "ghijklmnopqrstuvwxyz",
        "ABCDEF",
        "GHIJKLMNOPQRSTUVWXYZ",
    ):
        if text and text[-1] in alphabet:
            return text[:-1] + alphabet[alphabet.index(text[-1]) - 1]
    return text + "x"


def scrambled(value: Any, chance: Random) -> Any:
    """A small value of the same build."""
    value = bare(value)
    match type_name(value):
        case "number":
            return chance.randint(-2, 4)
        case "string":
            return chance.choice(("", "a", "b", "A", "ab"))
        case "array":
            return [
                scrambled(item, chance) for item in ((value or [0]) * 3)[: chance.randint(1, 3)]
            ]
        case "object":
            return {key: scrambled(item, chance) for key, item in value.items()}
    return value


def exact(values: Iterable[Any]) -> list[Number]:
    """The numbers among the values, but for those too large to compute with."""
    numbers = []
    for value in values:
        with suppress(Wrong):
            numbers.append(calculate("+", 0, value))
    return list(dict.fromkeys(numbers))


def around(value: Any, marks: Sequence[Any]) -> Iterator[Any]:
    """Values on both sides of each mark, first those of the type that the value has."""
    value = bare(value)
    words = list(dict.fromkeys(mark for mark in marks if isinstance(mark, str)))
    makers: dict[str, Callable[[Any], Iterable[Any]]] = {
        "number": lambda own: _numbers(exact([own]) or [0], exact(marks)),
        "string": lambda own: _strings(own or "", words),
        "array": lambda own: _arrays(own or [], marks),
        "object": lambda own: _objects(own or {}, words),
    }
    kind = type_name(value)
    yield from slips(value)
    if kind in makers:
        yield from makers[kind](value)
    yield from chain(marks, _OF_EACH_TYPE)
    if value is None:
        for make in makers.values():
            yield from make(None)


def _numbers(own: list[Number], marks: list[Number]) -> Iterator[Any]:
    (value,) = own
    steps = (0, 1, -1, Fraction(1, 2), _SLIVER, -_SLIVER)
    near = (mark + step for mark in (*marks, 0) for step in steps)
    far = (
        other
        for mark in marks
        for other in (-mark, value + mark, value - mark, math.isqrt(abs(int(mark))))
    )
    remainders = (value - value % step + rest for step in marks[:5] if step for rest in marks[:5])
    return map(_decimal, dict.fromkeys(chain(near, far, remainders, (-HUGE, HUGE**3))))


def _decimal(value: Number) -> Any:
    if value.denominator == 1:
        return value.numerator
    return number(f"{Context(prec=60).divide(value.numerator, value.denominator):f}")


def _strings(value: str, words: list[str]) -> Iterable[str]:
    found = [*words, *_STRINGS, value.upper(), value.lower(), value[1:], value[:-1], value * 2]
    for word in words:
        found += (value + word, word + value, f"{value} {word} {value}", f"{value}\n{word}")
        found += (value.replace(word, ""), word[:-1], word + "x")
        found += (whole.replace(word, "") for whole in words[:5])
    return dict.fromkeys(found)


def _arrays(value: list[Any], marks: Sequence[Any]) -> Iterator[list[Any]]:
    yield from ([], value[1:], value[::-1], value * 2)
    for mark in (*marks, *_OF_EACH_TYPE, HUGE, -HUGE):
        yield from ([*value, mark], [mark], [mark, mark])


def _objects(value: dict[str, Any], words: list[str]) -> Iterator[dict[str, Any]]:
    for key in dict.fromkeys((*words, "wrong", *islice(value, _FIELDS))):
        yield from (value | {key: item} for item in (None, "wrong", *words[:3]))


def alteration(place: str, right: Any, wrong: Any, is_secret: bool) -> str:
    """A few words on how a value was altered.

    No text of the output is quoted, since a secret that was altered would not be recognised.
    """
    if isinstance(right, dict):
        key = next((key for key in right if key not in wrong or wrong[key] != right[key]), "")
        below = f"{place}.{key}" if place else key
        if key not in wrong:
            return f"{below} is missing"
        return alteration(below, right[key], wrong[key], is_secret)
    if isinstance(right, list) and len(right) == len(wrong):
        return alteration(f"{place}[0]", right[0], wrong[0], is_secret)
    place = place or "the document"
    if isinstance(right, list):
        return f"{place} has one item {'more' if len(wrong) > len(right) else 'less'}"
    if isinstance(right, str):
        return f"{place} {'is another text' if wrong == 'wrong' else 'ends differently'}"
    value = "another value" if is_secret else f"{show(wrong)}, not {show(right)}"
    return f"{place} is {value}"


_PIECE = re.compile(
    r"(?P<ignored>\(\?[a-zA-Z-]+\)|\\[bBAzZ]|[$^])"
    r"|(?P<opening>\((?:\?(?:<?[=!]|P?<\w+>|[a-zA-Z-]*:|>))?)"
    r"|(?P<repeat>(?:[*+?]|\{(?P<least>[0-9]*)(?:,[0-9]*)?\})[?+]?)"
    r"|\\[pPxN]\{[^}]*\}|\\x..|\\u....|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|.",
    re.DOTALL,
)
_CHARACTERS = "x0X" + string.printable + "éÉжЖ中\x1b\0"


@lru_cache(maxsize=256)
def example_of(pattern: str) -> str | None:
    """A text that the pattern matches, or None if reading it from left to right finds none."""
    try:
        texts = _alternatives(_PIECE.finditer(pattern))
        return next((text for text in texts if matches(text, pattern)), None)
    except (Wrong, Invalid, RecursionError):
        return None


def _alternatives(pieces: Iterator[re.Match[str]]) -> list[str]:
    """The shortest text of each alternative, up to the bracket that closes the group."""
    branches: list[list[str]] = [[]]
    for piece in pieces:
        text, branch = piece[0], branches[-1]
        if text == ")":
            break
        if text == "|":
            branches.append([])
        elif piece["opening"]:
            inner = _alternatives(pieces)[0]
            branch.append("" if text.endswith("!") else inner)
        elif piece["repeat"] and branch:
            branch[-1] *= int(piece["least"] or text[0] == "+")
        elif not piece["ignored"]:
            branch.append(_character(text))
    return ["".join(branch) for branch in branches]


def _character(piece: str) -> str:
    if len(piece) == 1:
        return "x" if piece == "." else piece
    fits = compile_regex(piece).fullmatch
    return next(filter(fits, chain(_CHARACTERS, piece)), "")
