"""Find the path templates that a request's path fits."""

import re
from collections.abc import Iterator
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

    def add(self, template: str, target: Target) -> None:
        node = self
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
