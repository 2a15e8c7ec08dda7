"""Hiding the secrets of a run in texts, streams and model values."""

import re
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from cctr.model.limits import LEAST_OMITTED
from cctr.model.secret_names import sounds_secret
from cctr.redact.finders import (
    FRAGMENT_LENGTH,
    TELLING_LENGTH,
    CutFinder,
    FormFinder,
    FragmentFinder,
    Place,
    SqueezedText,
    mask,
    masked,
    squeezed,
    stands_alone,
)

# Names, paths and marks that reports are matched up by, and that no command prints.
_PATHS = {"artifacts", "directory", "file", "kept", "logs", "origin", "path", "paths", "scratch"}
_IDENTIFIERS = _PATHS | {"birth", "journal", "kind", "log", "service", "suite", "version"}
_ROOM_FOR_COLOURS = 64

Value = TypeVar("Value")


class Redactor:
    """The secrets of a run. One may be added at any time, and stays hidden from then on.

    No secret is spread over more than `reach` characters of a text.
    """

    def __init__(self) -> None:
        self.reach = 0
        self._shortest = float("inf")
        # Each value, and whether its parts are hidden too.
        self._known: dict[str, bool] = {}
        self._forms = FormFinder()
        self._squeezed = FormFinder()
        self._fragments = FragmentFinder()
        # Parts so short that they are hidden only where they stand alone.
        self._words: FormFinder | None = None
        self._lock = threading.Lock()

    def add_environment(self, environment: Mapping[str, str], declared: Collection[str]) -> None:
        for name, value in environment.items():
            if name in declared or (len(value) >= TELLING_LENGTH and sounds_secret(name)):
                self.add(name, value, in_part=True)

    def add(self, name: str, value: str, in_part: bool = False) -> None:
        """Hide this value from now on, and with `in_part` also random-looking parts of it.

        With `in_part`, a value in base64 is also hidden once it is decoded. Neither is done for
        every secret, since a cookie may hold a public id.
        """
        # The encoders take a while to load, and most runs have no secret.
        from cctr.redact.forms import base64_forms, decoded_text, pieces_of, written_forms

        if in_part and not self._known.get(value):
            for text in filter(None, map(decoded_text, sorted({value, *pieces_of(value)}))):
                self.add(name, text, in_part)
        with self._lock:
            if not value.strip() or self._known.get(value) in (True, in_part):
                return
            pieces = {value.strip(), *pieces_of(value)}
            for piece in pieces if in_part else ():
                self._fragments.seek_parts(piece)
            is_known, self._known[value] = value in self._known, in_part
            if is_known:
                return
            encoded = {form for piece in {value, *pieces} for form in base64_forms(piece)}
            written = {form for piece in pieces for form in written_forms(piece)}
            # The mask stands for itself, so that hiding twice is the same as hiding once.
            forms = {*encoded, *written, mask(name)}
            self.reach = max(self.reach, 3 * max(map(len, forms)) + _ROOM_FOR_COLOURS)
            self._shortest = min(self._shortest, TELLING_LENGTH, *map(len, forms))
            for form in forms:
                self._forms.add(form, name)
            telling = (form for form in map(squeezed, written) if len(form) >= TELLING_LENGTH)
            for form in (*encoded, *telling):
                self._squeezed.add(form, name)
            for piece in sorted(pieces):
                self._fragments.add(piece, name)

    def add_cuts(self, text: str, values: Iterable[str]) -> None:
        """Hide the parts of secrets that these values took with them out of the text."""
        if not self._known:
            return
        cuts = CutFinder(text, self._places, self.reach)
        for name, part in sorted({part for value in values for part in cuts.parts_in(value)}):
            if len(part) >= FRAGMENT_LENGTH:
                self.add(name, part)
            elif any(map(str.isalnum, part)):
                with self._lock:
                    self._words = self._words or FormFinder()
                    self._words.add(part, name)
                    self._shortest = min(self._shortest, len(part))

    def hide(self, text: str) -> str:
        """The text with its secrets masked. It keeps its number of lines."""
        if len(text) < self._shortest or not (places := self._places(text)):
            return text
        return masked(text, places, 0, len(text))

    def hide_part(self, text: str, start: int, end: int, is_cut: bool = False) -> str:
        """`text[start:end]`, without any part of a secret that lies across its edges.

        If the text `is_cut` short, it may end in the middle of one.
        """
        offset = max(0, start - self.reach)
        window = text[offset : end + self.reach]
        places = self._places(window)
        if is_cut:
            places += (p for p in self._begun(window) if p.end - p.start >= FRAGMENT_LENGTH)
        return masked(window, places, start - offset, end - offset)

    def excerpt(self, text: str, length: int, is_cut: bool = False) -> str:
        """The text with its secrets masked, and without its middle if it is too long."""
        end, half = len(text), length // 2
        if end <= length + LEAST_OMITTED:
            return self.hide_part(text, 0, end, is_cut)
        head = self.hide_part(text, 0, half)
        tail = self.hide_part(text, end - half, end, is_cut)
        return f"{head}[… {end - 2 * half:,} characters …]{tail}"

    def settled(self, lines: str) -> int:
        """The length of the start of these lines that no later line can make part of a secret."""
        # Many a line ends in the first letter of some form. Few such lines are wrapped base64.
        is_wrapped = re.fullmatch(r"[\w+/=-]{16}\n", lines[-17:])
        return min(
            (
                start
                for start, end, _ in self._begun(lines)
                if is_wrapped or len(lines[start:end].strip()) >= FRAGMENT_LENGTH
            ),
            default=len(lines),
        )

    def _places(self, text: str) -> list[Place]:
        places = [*self._forms.find(text), *self._fragments.find(text)]
        if self._words:
            places += (p for p in self._words.find(text) if stands_alone(text, p.start, p.end))
        if "\\" in text or not text.isprintable():
            tight = SqueezedText(text)
            places += map(tight.original, self._squeezed.find(tight.text))
            if "\x1b" in text or "x1b" in text:
                # Short forms would be found across any two words, so only colours may split them.
                coloured = map(tight.original, self._forms.find(tight.text))
                places += (p for p in coloured if len(text[p.start : p.end].split()) == 1)
        return places

    def _begun(self, text: str) -> Iterator[Place]:
        offset = max(0, len(text) - self.reach)
        tight = SqueezedText(text[offset:])
        wrapped = map(tight.original, self._squeezed.find_beginnings(tight.text))
        for start, _, name in (*self._forms.find_beginnings(text[offset:]), *wrapped):
            yield Place(offset + start, len(text), name)

    def hide_within(self, value: Value) -> Value:
        """A model value with the secrets hidden in all of its free text."""
        return self._walk(value) if self._known else value

    def _walk(self, value: Any) -> Any:
        if type(value) is str:
            return self.hide(value) if value else value
        if not isinstance(value, tuple) or not value:
            return value
        if fields := getattr(value, "_fields", None):
            items = [
                item if name in _IDENTIFIERS and _is_name(item) else self._walk(item)
                for name, item in zip(fields, value, strict=True)
            ]
        else:
            items = list(map(self._walk, value))
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return type(value)(*items) if fields else tuple(items)


class StreamRedactor:
    """Hides the secrets in a text that comes in pieces, by holding back its end."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._text = ""
        self._given = 0

    def feed(self, piece: str) -> str:
        self._text += piece
        return self._give(len(self._text) - self._redactor.reach)

    def feed_lines(self, lines: str) -> str:
        """Take whole lines, and return as many masked whole lines as are safe to show."""
        self._text += lines
        return self._give(self._text.rfind("\n", 0, self._redactor.settled(self._text)) + 1)

    def finish(self, rest: str = "", is_cut: bool = False) -> str:
        self._text += rest
        return self._give(len(self._text), is_cut)

    def _give(self, end: int, is_cut: bool = False) -> str:
        end = max(end, self._given)
        hidden = self._redactor.hide_part(self._text, self._given, end, is_cut)
        done = max(0, end - self._redactor.reach)
        self._text, self._given = self._text[done:], end - done
        return hidden


def _is_name(value: Any) -> bool:
    return all(isinstance(item, str) for item in value) if isinstance(value, tuple) else True
