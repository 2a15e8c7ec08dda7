"""Hide the values of secrets, in each form that they commonly take."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar

_SECRET_ENDINGS = ("TOKEN", "SECRET", "PASSWORD", "_KEY")
# An undeclared secret, or a piece of any, that is shorter than this would hide ordinary words.
_TELLING_LENGTH = 8
# Names, paths and marks that reports are matched up by, and that no command prints.
_PATHS = {"artifacts", "directory", "file", "kept", "logs", "origin", "path", "paths", "scratch"}
_IDENTIFIERS = _PATHS | {"birth", "kind", "service", "suite", "version"}

Value = TypeVar("Value")


class Redactor:
    """Secrets are added while suites run, and stay hidden for the rest of the run."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        self._forms: dict[str, str] = {}
        self._wrapped: dict[str, str] = {}
        self._lock = threading.Lock()

    def add_environment(self, environment: Mapping[str, str], declared: tuple[str, ...]) -> None:
        for name, value in environment.items():
            looks_secret = name.upper().endswith(_SECRET_ENDINGS) and len(value) >= _TELLING_LENGTH
            if looks_secret or name in declared:
                self.add(name, value)

    def add(self, name: str, value: str) -> None:
        with self._lock:
            if not value.strip() or value in self._known:
                return
            self._known.add(value)
            pieces = {value, value.strip(), *_pieces(value)}
            encoded = {form: name for piece in pieces for form in _base64_forms(piece)}
            written = {form: name for piece in pieces for form in _written_forms(piece)}
            # Readers use these without the lock, so they are replaced and never changed.
            self._forms = encoded | written | self._forms
            self._wrapped = encoded | self._wrapped

    def hide(self, text: str) -> str:
        """The text has as many lines afterwards as before."""
        found = [
            (start, start + len(form), name)
            for form, name in self._forms.items()
            if form in text
            for start in _occurrences(text, form)
        ]
        if self._wrapped and "\n" in text:
            found += self._across_lines(text)
        pieces, position = [], 0
        for start, end, name in sorted(found, key=lambda place: (place[0], -place[1])):
            if start >= position:
                pieces += [text[position:start], f"[secret {name}]"]
            if end > position:
                pieces.append(f"\n[secret {name}]" * text.count("\n", max(start, position), end))
                position = end
        return "".join([*pieces, text[position:]]) if found else text

    def _across_lines(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The `base64` command, PEM and mail all wrap their lines."""
        joined = text.replace("\n", "").replace("\r", "")
        for form, name in self._wrapped.items():
            if form in joined:
                pattern = r"[\r\n]*".join(map(re.escape, form))
                yield from ((*found.span(), name) for found in re.finditer(pattern, text))

    def continues(self, lines: str) -> bool:
        """Whether these whole lines may end in the middle of a secret."""
        last_line = lines[lines.rfind("\n", 0, -1) + 1 :]
        if self._wrapped and re.fullmatch(r"[\w+/=-]{16}\n", last_line[-17:]):
            tail = lines[-20_000:].replace("\n", "")
            for form in self._wrapped:
                if any(tail.endswith(form[:size]) for size in range(1, len(form))):
                    return True
        return any(
            lines.endswith(form[: end + 1])
            for form in self._forms
            for end in _occurrences(form[:-1], "\n")
        )

    def hide_within(self, value: Value) -> Value:
        """A model value with the secrets hidden in all of its free text."""
        return self._walk(value) if self._forms else value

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


def _is_name(value: Any) -> bool:
    return all(isinstance(item, str) for item in value) if isinstance(value, tuple) else True


def _occurrences(text: str, form: str) -> Iterator[int]:
    start = text.find(form)
    while start >= 0:
        yield start
        start = text.find(form, start + 1)


def _pieces(value: str) -> Iterator[str]:
    """The lines of a key file, or the strings in a JSON credential, are secrets too."""
    pieces = value.splitlines() if "\n" in value else []
    if value.lstrip().startswith(("{", "[", '"')):
        import json

        with suppress(ValueError):
            strings = re.finditer(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?', value)
            pieces += [json.loads(found[1]) for found in strings if not found[2]]
    return (piece.strip() for piece in pieces if len(piece.strip()) >= _TELLING_LENGTH)


def _written_forms(value: str) -> set[str]:
    import json
    from urllib.parse import quote, quote_plus

    raw = value.encode(errors="surrogatepass")
    escaped = {json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]}
    for form in list(escaped):
        escaped.add(json.dumps(form, ensure_ascii=False)[1:-1])
        escaped.add(form.replace("/", "\\/"))
        escaped.add(re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", form))
    percent = {quote(raw, safe) for safe in ("", "/", "!*'()")} | {quote_plus(raw)}
    percent |= {re.sub("%..", lambda found: found[0].lower(), form) for form in percent}
    # Output loses its control characters before anyone sees it.
    cleaned = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", value)
    cased = {value.upper(), value.lower()} if len(value) >= _TELLING_LENGTH else set()
    return {value, cleaned, repr(value)[1:-1], *escaped, *percent, *cased} - {""}


def _base64_forms(value: str) -> Iterator[str]:
    """Inside a larger text a value has three encodings, less the letters at their edges."""
    from base64 import b64encode

    raw = value.encode(errors="surrogatepass")
    forms = [b64encode(raw + ending).decode() for ending in (b"", b"\n")]
    forms.append(forms[0].rstrip("="))
    for shift in range(3):
        encoded = b64encode(bytes(shift) + raw).decode()
        forms.append(encoded[(0, 2, 3)[shift] : (shift + len(raw)) * 4 // 3])
    for form in forms:
        if len(form) >= 4:
            yield from (form, form.replace("+", "-").replace("/", "_"))
            yield form.replace("+", "%2B").replace("/", "%2F").replace("=", "%3D")
