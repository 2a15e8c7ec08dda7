"""Finding the places of known secrets in a text, whether whole, broken up or cut off."""

import json
import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

# An undeclared secret, or a piece of any, that is shorter than this would hide ordinary words.
TELLING_LENGTH = 8
# The same for a base64 form, and for the beginning of a secret that was cut off.
FRAGMENT_LENGTH = 4
_ESCAPE = r"(?:\x1b|\\{1,2}(?:x1b|u001b))(?:\[[0-?]*[ -/]*[@-~]|\([0B])"
# Colour codes and control characters, as they are or spelt out, line breaks that JSON escaped,
# and backslashes, since each shell and language puts them before other characters.
_MARKUP = rf"{_ESCAPE}|\\x(?:[01][0-9a-f]|7f)|\\\\?[rn]|[\\\x00-\x08\x0e-\x1b\x7f]"
_FILLER = rf"{_MARKUP}|\s+"
# Up to this many, searching for each form in turn is quicker than a look-up at every place.
_FEW = 300
# Any run of 8 characters holds a seed that starts at a multiple of the stride.
_SEED, _STRIDE = 6, 3
# A seed that many secrets share tells nothing, and each of them has seeds of its own.
_MOST_SHARING = 4
_LONGEST_GAP = 48
# What secrets share with ordinary text: a URL's scheme and host, a JWT's header and claims.
_PUBLIC = r"://(?:[^/@\s]*@)?([^/?#\s]*)|(?<![\w-])(eyJ[\w-]*\.(?:eyJ[\w-]*)?)"
_WORD = rf"[A-Za-z0-9]{{{TELLING_LENGTH},}}"
_LOOKS_RANDOM = re.compile(r"[0-9][A-Za-z]|[a-z][A-Z][a-z]?[A-Z0-9]")
# A value that stands in a text more often than this is judged by its first places.
_MOST_PLACES = 100
_BLOCK = 2000


class Place(NamedTuple):
    """A stretch of a text that holds the secret of this name."""

    start: int
    end: int
    name: str


def squeezed(text: str) -> str:
    return "".join(re.sub(_MARKUP, "", text).split())


class SqueezedText:
    """A text without spaces, line breaks, colours and backslashes, which get inside a secret."""

    def __init__(self, text: str) -> None:
        self.text = squeezed(text)
        self._whole = text
        self._breaks: list[int] = []
        self._removed: list[int] = []

    def original(self, place: Place) -> Place:
        """The place in the whole text for a place in the squeezed one."""
        if not self._removed:
            self._removed.append(0)
            for found in re.finditer(_FILLER, self._whole):
                self._breaks.append(found.start() - self._removed[-1])
                self._removed.append(self._removed[-1] + len(found[0]))
        start, last = (
            at + self._removed[bisect_right(self._breaks, at)]
            for at in (place.start, place.end - 1)
        )
        return Place(start, last + 1, place.name)


def mask(name: str) -> str:
    return f"[secret {name}]"


def masked(text: str, places: list[Place], position: int, stop: int) -> str:
    """`text[position:stop]` with a mask over each of the places."""
    pieces, name, covered = [], "", position
    for start, end, other in sorted(places, key=lambda place: (place.start, -place.end)):
        if end <= covered or start >= stop:
            continue
        if start >= covered or not name:
            pieces += [_mask_lines(text[position:covered], name), text[covered:start]]
            position, name = max(start, covered), other
        covered = min(end, stop)
    return "".join([*pieces, _mask_lines(text[position:covered], name), text[covered:stop]])


def _mask_lines(text: str, name: str) -> str:
    return "\n".join(line and mask(name) for line in text.split("\n"))


class FormFinder:
    """Searches a text for the written forms of many secrets at once.

    Neither adding nor searching gets slower as it grows. It may be searched while one thread adds.
    """

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        # Forms and their lengths go by their heads, which are their first few characters.
        self._forms: dict[str, list[str]] = {}
        self._lengths: dict[str, frozenset[int]] = {}
        self._head_sizes: frozenset[int] = frozenset()
        self._partial_heads: dict[str, str] = {}

    def add(self, form: str, name: str) -> None:
        if form not in self._names:
            head = form[:FRAGMENT_LENGTH]
            self._names[form] = name
            insort(self._forms.setdefault(head, []), form)
            self._lengths[head] = self._lengths.get(head, frozenset()) | {len(form)}
            self._head_sizes |= {len(head)}
            self._partial_heads |= {head[:size]: name for size in range(1, len(head))}

    def find(self, text: str) -> Iterator[Place]:
        if len(self._names) <= min(_FEW, 2 * len(text)):
            for form in filter(text.__contains__, list(self._names)):
                start = -1
                while (start := text.find(form, start + 1)) >= 0:
                    yield Place(start, start + len(form), self._names[form])
            return
        for size in self._head_sizes:
            for start in range(len(text) - size + 1):
                for length in self._lengths.get(text[start : start + size], ()):
                    if (form := text[start : start + length]) in self._names:
                        yield Place(start, start + len(form), self._names[form])

    def find_beginnings(self, text: str) -> Iterator[Place]:
        """The places where the text ends with the beginning of a form."""
        for start in range(len(text)):
            head = text[start : start + FRAGMENT_LENGTH]
            if head in self._partial_heads:
                yield Place(start, len(text), self._partial_heads[head])
            elif forms := self._forms.get(head):
                at = bisect_left(forms, rest := text[start:])
                # Another thread may have pushed the form along.
                for form in forms[at : at + 8]:
                    if form.startswith(rest):
                        yield Place(start, len(text), self._names[form])


class FragmentFinder:
    """Finds a secret that a program has broken up, or of which it shows only a part.

    It may be searched while one thread adds.
    """

    def __init__(self) -> None:
        self._seeds: dict[str, list[tuple[str, str, int]]] = {}
        # Each value, with spaces for all that may be shown when it stands alone.
        self._private: dict[str, str] = {}

    def add(self, value: str, name: str) -> None:
        if len(value) < TELLING_LENGTH:
            return
        for offset in range(len(value) - _SEED + 1):
            sharing = self._seeds.setdefault(value[offset : offset + _SEED], [])
            if len(sharing) < _MOST_SHARING:
                sharing.append((name, value, offset))

    def seek_parts(self, value: str) -> None:
        """From now on, also find any random-looking part of this value without the rest."""
        self._private[value] = re.sub(_PUBLIC, _blanked, value)

    def find(self, text: str) -> Iterator[Place]:
        seeds, done = self._seeds, dict[str, int]()
        starts = range(0, len(text) if seeds else 0, _STRIDE)
        for at in [at for at in starts if text[at : at + _SEED] in seeds]:
            for name, value, offset in seeds[text[at : at + _SEED]]:
                if at + _SEED <= done.get(value, 0):
                    continue
                # Backwards is forwards in the texts reversed.
                before = text[max(0, at - 3 * offset - _LONGEST_GAP) : at][::-1]
                after = text[at : at + 3 * (len(value) - offset) + _LONGEST_GAP]
                head, tail = value[:offset][::-1], value[offset:]
                back, forth = _common_length(before, 0, head, 0), _common_length(after, 0, tail, 0)
                done[value] = at + forth
                start, end = _end_despite_gaps(before, head, -1), _end_despite_gaps(after, tail, 1)
                if start is not None and end is not None:
                    done[value] = at + end
                    yield Place(at - start, at + end, name)
                elif _looks_random(self._private.get(value, "")[offset - back : offset + forth]):
                    yield Place(at - back, at + forth, name)


def _blanked(found: re.Match[str]) -> str:
    public = len(found[1] or found[2] or "")
    return found[0][: len(found[0]) - public] + " " * public


def _looks_random(run: str) -> bool:
    return any(map(_LOOKS_RANDOM.search, re.findall(_WORD, run)))


def _common_length(text: str, at: int, value: str, offset: int) -> int:
    """The number of characters that the text and the value share from these offsets on."""
    size, most = 0, min(len(text) - at, len(value) - offset)
    while size < most and text[at + size] == value[offset + size]:
        size += 1
    return size


def _end_despite_gaps(text: str, value: str, direction: int) -> int | None:
    """Where the value ends, if the text begins with all of it, but for gaps."""
    at = offset = _common_length(text, 0, value, 0)
    while offset < len(value):
        wanted = value[offset : offset + FRAGMENT_LENGTH]
        found = text.find(wanted, at, at + _LONGEST_GAP)
        if found < 0 or not _is_gap(text[at:found][::direction], len(wanted) < FRAGMENT_LENGTH):
            return None
        size = _common_length(text, found, value, offset)
        at, offset = found + size, offset + size
    return at


def _is_gap(gap: str, needs_line_break: bool) -> bool:
    """Whether this may interrupt a secret: line numbers, a box's side, or a letter drawn twice."""
    rest = squeezed(gap)
    if needs_line_break and "\n" not in gap and "\\n" not in gap:
        return False
    return rest != gap and sum(map(str.isalpha, rest)) <= 1


def stands_alone(text: str, start: int, end: int) -> bool:
    return not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())


class CutFinder:
    """Finds the part of a secret that a value holds because it was cut out of a text.

    The text is searched only near the edges of values, so a long one costs little.
    """

    def __init__(self, text: str, find: Callable[[str], list[Place]], reach: int) -> None:
        self._text = text
        self._find = find
        self._reach = reach
        self._blocks: dict[int, list[Place]] = {}

    def parts_in(self, value: str) -> Iterator[tuple[str, str]]:
        """The name and part of each secret that the value cuts into.

        There are none if the value also stands in the text outside any secret.
        """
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
