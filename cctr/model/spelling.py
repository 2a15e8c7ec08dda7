"""Which known word a misspelt one stands for."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_LONGEST = 100
_LIKENESS = 0.75


def folded(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def _shortened(word: str) -> set[str]:
    """The word, and the word less each one letter. Two words one slip apart share one of these."""
    letters = folded(word[:_LONGEST])
    return {letters, *(letters[:n] + letters[n + 1 :] for n in range(len(letters)))}


class Spellings:
    """Words, among which those one slip of the hand from another are found without a search."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._index: dict[str, set[str]] = {}
        for word in words:
            for key in _shortened(word):
                self._index.setdefault(key, set()).add(word)

    def near(self, word: str) -> list[str]:
        """The other words that differ by one letter added, dropped, changed or moved."""
        found = {other for key in _shortened(word) for other in self._index.get(key, ())}
        return sorted(found - {word}, key=lambda other: (folded(other) != folded(word), other))


def closest(word: str, known: Iterable[str]) -> str:
    """The known word that is close to this one, or nothing if none is."""
    spellings = {candidate.lower(): candidate for candidate in sorted(known)}
    if alike := get_close_matches(word[:_LONGEST].lower(), spellings, n=1, cutoff=_LIKENESS):
        return spellings[alike[0]]
    # In a short word, one slip is a large share.
    own = _shortened(word) - {""}
    return next((other for other in spellings.values() if own & _shortened(other)), "")


def likely_spelling(word: str, known: Iterable[str]) -> str:
    """A hint that names the closest known word, or nothing if none is close."""
    near = closest(word, known)
    return near and f"did you mean '{near}'?"
