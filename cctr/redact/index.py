"""Search a text for many forms at once."""

from bisect import bisect_left, insort
from collections.abc import Iterator

from cctr.redact.places import FRAGMENT_LENGTH, Place

# Up to this many, searching for each form in turn is quicker than a look-up at every place.
_FEW = 300


class Index:
    """The forms of secrets, each with its secret's name.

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
        """Where the text ends with the beginning of a form."""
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
