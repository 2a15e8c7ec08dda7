"""Which known word a misspelt one stands for."""

import re
from collections.abc import Iterable

from cctr.model.source import Invalid

_LONGEST = 100
_LIKENESS = 0.75


def folded(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def _shortened(word: str) -> set[str]:
    """The word, and the word less each one letter. Two words one slip apart share one of these."""
    letters = folded(word[:_LONGEST])
    # Numbers stay whole, or each of many numbered names would be near dozens of others.
    places = (found.start() for found in re.finditer(r"\D|(?<!\d)\d(?!\d)", letters))
    return {letters, *(letters[:n] + letters[n + 1 :] for n in places)}


def _are_one_slip_apart(one: str, other: str) -> bool:
    """Whether at most one letter is added, dropped, changed or swapped with the next."""
    one, other = folded(one), folded(other)
    for _ in ("start", "end"):
        pairs = enumerate(zip(one, other, strict=False))
        same = next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))
        one, other = one[same:][::-1], other[same:][::-1]
    return max(len(one), len(other)) < 2 or (len(one) == 2 and one == other[::-1])


class Spellings:
    """An index of words that finds those one typing mistake away from another."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._index: dict[str, set[str]] = {}
        for word in words:
            for key in _shortened(word):
                self._index.setdefault(key, set()).add(word)

    def near(self, word: str) -> list[str]:
        """The other words that are one slip away."""
        found = {other for key in _shortened(word) for other in self._index.get(key, ())}
        found = {other for other in found - {word} if _are_one_slip_apart(word, other)}
        return sorted(found, key=lambda other: (folded(other) != folded(word), other))


def most_alike(text: str, others: Iterable[str], likeness: float = 0.6) -> list[str]:
    """The one of the others that is most like the text, if any is alike enough."""
    from difflib import get_close_matches

    return get_close_matches(text, others, n=1, cutoff=likeness)


def closest(word: str, known: Iterable[str]) -> str:
    """The known word that is close to this one, or nothing if none is."""
    spellings = {candidate.lower(): candidate for candidate in sorted(known)}
    if alike := most_alike(word[:_LONGEST].lower(), spellings, _LIKENESS):
        return spellings[alike[0]]
    # In a short word, one slip is a large share.
    longer = (other for other in spellings.values() if len(word + other) > 2)
    return next((other for other in longer if _are_one_slip_apart(word, other)), "")


def likely_spelling(word: str, known: Iterable[str]) -> str:
    """A hint that names the closest known word, or nothing if none is close."""
    near = closest(word, known)
    return near and f"did you mean '{near}'?"


def unknown_word(
    message: str, word: str, known: Iterable[str], offset: int = 0, hint: str = "", *, code: str
) -> Invalid:
    """The error for a word that is not `known`. It offers the closest one, or else `hint`."""
    near = closest(word, known)
    hint = f"did you mean '{near}'?" if near else hint
    return Invalid(message, offset, hint, code=code, word=word, fix=near or None)


def undefined_name(name: str, known: Iterable[str], offset: int = 0, hint: str = "") -> Invalid:
    message = f"nothing defines '{name}'"
    return unknown_word(message, name, known, offset, hint, code="undefined-name")
