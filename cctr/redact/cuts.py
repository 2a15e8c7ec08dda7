"""Find the part of a secret that a value holds because it was cut out of a text."""

import json
from collections.abc import Callable, Iterator
from itertools import islice

from cctr.redact.places import Place

# A value that stands in a text more often than this is judged by its first places.
_MOST_PLACES = 100
_BLOCK = 2000


def stands_alone(text: str, start: int, end: int) -> bool:
    return not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())


class Cuts:
    """The text is searched only near the edges of values, so a long one costs little."""

    def __init__(self, text: str, find: Callable[[str], list[Place]], reach: int) -> None:
        self._text = text
        self._find = find
        self._reach = reach
        self._blocks: dict[int, list[Place]] = {}

    def parts_in(self, value: str) -> Iterator[tuple[str, str]]:
        """Each part with its secret's name. There is none if the text also has the value openly."""
        if places := self._places_of(value):
            yield from self._parts(places)
            return
        # A JSON string is captured without its escapes.
        for only_ascii in (True, False):
            form = json.dumps(value, ensure_ascii=only_ascii)[1:-1]
            yield from ((name, value) for name, _ in self._parts(self._places_of(form)))

    def _places_of(self, value: str) -> list[tuple[int, int]]:
        def every() -> Iterator[tuple[int, int]]:
            start = -1
            while (start := self._text.find(value, start + 1)) >= 0:
                yield start, start + len(value)

        places = list(islice(every(), _MOST_PLACES))
        return [place for place in places if stands_alone(self._text, *place)] or places

    def _parts(self, places: list[tuple[int, int]]) -> set[tuple[str, str]]:
        parts: set[tuple[str, str]] = set()
        for start, end in places:
            cut = {
                (secret.name, self._text[max(start, secret.start) : min(end, secret.end)].strip())
                for edge in (start, end)
                if 0 < edge < len(self._text)
                for secret in self._secrets_near(edge)
                if secret.start < edge < secret.end
            }
            if not cut:
                return set()
            parts |= cut
        return parts

    def _secrets_near(self, edge: int) -> list[Place]:
        first = edge - edge % _BLOCK
        if first not in self._blocks:
            offset = max(0, first - self._reach)
            found = self._find(self._text[offset : first + _BLOCK + self._reach])
            self._blocks[first] = [Place(offset + p.start, offset + p.end, p.name) for p in found]
        return self._blocks[first]
