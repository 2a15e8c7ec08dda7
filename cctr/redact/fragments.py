"""Find a secret that a program has broken up, or of which it shows only a part."""

import re
from collections.abc import Iterator

from cctr.redact.places import FRAGMENT_LENGTH, TELLING_LENGTH, Place, squeezed

# Any run of 8 characters holds a seed that starts at a multiple of the stride.
_SEED, _STRIDE = 6, 3
# A seed that many secrets share tells nothing, and each of them has seeds of its own.
_MOST_SHARING = 4
_LONGEST_GAP = 48
# What secrets share with ordinary text: a URL's scheme and host, a JWT's header and claims.
_PUBLIC = r"://(?:[^/@\s]*@)?([^/?#\s]*)|(?<![\w-])(eyJ[\w-]*\.(?:eyJ[\w-]*)?)"
_WORD = rf"[A-Za-z0-9]{{{TELLING_LENGTH},}}"
_LOOKS_RANDOM = re.compile(r"[0-9][A-Za-z]|[a-z][A-Z][a-z]?[A-Z0-9]")


class Fragments:
    """It may be searched while one thread adds."""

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
        """Find a run of this value that looks random even without the rest."""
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
                back, forth = _shared(before, 0, head, 0), _shared(after, 0, tail, 0)
                done[value] = at + forth
                start, end = _spread(before, head, -1), _spread(after, tail, 1)
                if start is not None and end is not None:
                    done[value] = at + end
                    yield Place(at - start, at + end, name)
                elif _is_telling(self._private.get(value, "")[offset - back : offset + forth]):
                    yield Place(at - back, at + forth, name)


def _blanked(found: re.Match[str]) -> str:
    public = len(found[1] or found[2] or "")
    return found[0][: len(found[0]) - public] + " " * public


def _is_telling(run: str) -> bool:
    return any(map(_LOOKS_RANDOM.search, re.findall(_WORD, run)))


def _shared(text: str, at: int, value: str, offset: int) -> int:
    """For how many characters the two go on alike."""
    size, most = 0, min(len(text) - at, len(value) - offset)
    while size < most and text[at + size] == value[offset + size]:
        size += 1
    return size


def _spread(text: str, value: str, direction: int) -> int | None:
    """Where the value ends, if the text begins with all of it, but for gaps."""
    at = offset = _shared(text, 0, value, 0)
    while offset < len(value):
        wanted = value[offset : offset + FRAGMENT_LENGTH]
        found = text.find(wanted, at, at + _LONGEST_GAP)
        if found < 0 or not _is_gap(text[at:found][::direction], len(wanted) < FRAGMENT_LENGTH):
            return None
        size = _shared(text, found, value, offset)
        at, offset = found + size, offset + size
    return at


def _is_gap(gap: str, needs_line_break: bool) -> bool:
    """Line numbers, the sides of a box, or the one character that a line editor draws twice."""
    rest = squeezed(gap)
    if needs_line_break and "\n" not in gap and "\\n" not in gap:
        return False
    return rest != gap and sum(map(str.isalpha, rest)) <= 1
