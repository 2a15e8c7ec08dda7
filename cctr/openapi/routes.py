"""Find the path templates that a request's path fits."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Generic, TypeVar
from urllib.parse import unquote

Target = TypeVar("Target")

VARIABLE = re.compile(r"\{([^{}/]*)\}")


class Routes(Generic[Target]):
    """A tree of segments. A segment is kept as the pieces of text around its variables."""

    def __init__(self) -> None:
        self._fixed: dict[str, Routes[Target]] = {}
        self._varying: dict[tuple[str, ...], Routes[Target]] = {}
        self._ends: list[tuple[list[str], Target]] = []
        self._depth = 0

    def add(self, template: str, target: Target) -> None:
        node, self._depth = self, max(self._depth, template.count("/") + 1)
        for segment in template.split("/"):
            pieces = tuple(map(unquote, VARIABLE.split(segment)[::2]))
            if len(pieces) == 1:
                node = node._fixed.setdefault(pieces[0], Routes())
            else:
                node = node._varying.setdefault(pieces, Routes())
        node._ends.append((VARIABLE.findall(template), target))

    def find(self, path: str) -> Iterator[tuple[Target, dict[str, str]]]:
        """Each target with the values of its variables, the most concrete first."""
        return self._below([unquote(segment) for segment in path.split("/")], [])

    def find_above(self, path: str) -> Iterator[tuple[Target, dict[str, str], list[str]]]:
        """As `find`, for each start of the path from the longest, with the segments after it."""
        segments = [unquote(segment) for segment in path.split("/")]
        for end in range(min(len(segments), self._depth), 0, -1):
            for target, values in self._below(segments[:end], []):
                yield target, values, segments[end:]

    def _below(
        self, segments: list[str], values: list[str]
    ) -> Iterator[tuple[Target, dict[str, str]]]:
        if not segments:
            for names, target in self._ends:
                yield target, dict(zip(names, values, strict=True))
            return
        first, *rest = segments
        if first in self._fixed:
            yield from self._fixed[first]._below(rest, values)
        for pieces in sorted(self._varying, key=lambda pieces: -len("".join(pieces))):
            if found := _between(pieces, first):
                yield from self._varying[pieces]._below(rest, values + found)


def nearest(path: str, templates: Iterable[str]) -> list[str]:
    """The templates that come closest to the path, once their variables have its segments."""
    segments = path[:200].split("/")
    filled: dict[str, list[str]] = {}
    for template in templates:
        own = template.split("/")
        # Counting from the end as well finds the operation where the base is wrong.
        for shift in {0, len(segments) - len(own)}:
            text = "/".join(
                segments[at] if VARIABLE.fullmatch(one) and 0 <= at < len(segments) else one
                for at, one in enumerate(own, shift)
            )
            filled.setdefault(text, []).append(template)
    return [one for text in get_close_matches(path[:200], filled, 1) for one in filled[text]]


def _between(pieces: tuple[str, ...], segment: str) -> list[str]:
    """The text between the pieces, none of it empty, or nothing if the segment does not fit."""
    first, *inner, last = pieces
    if not (segment.startswith(first) and segment.endswith(last)):
        return []
    rest, values = segment[len(first) : len(segment) - len(last)], []
    for piece in inner:
        if (end := rest.find(piece, 1)) < 0:
            return []
        values.append(rest[:end])
        rest = rest[end + len(piece) :]
    return [*values, rest] if rest else []
