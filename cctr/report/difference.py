"""The first difference of a failure in one line, for readers who see no marks in a diff."""

from cctr.check.context import window
from cctr.model.result import Failure

_WIDTH = 80
_LEAD_IN = 12


def first_difference(failure: Failure) -> str:
    """Such as `expected 'total 132', got 'total 147'`, or nothing if there is no diff."""
    starts = {mark.line: mark.start for mark in reversed(failure.marks)}
    sides = []
    for number in _first_lines(failure):
        sign, text = failure.diff[number][0], failure.diff[number][1:]
        if number in starts and is_hard_to_spot(failure):
            text = window(text, starts[number] - _LEAD_IN, 2 * _LEAD_IN + 1)
        sides.append((sign, f"'{window(text, 0, _WIDTH)}'"))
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
        if len(text) > _WIDTH or any(len(side) == _LEAD_IN and side.isalnum() for side in beside):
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
