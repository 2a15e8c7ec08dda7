"""The secrets in headers, which are hidden without anyone asking."""

from base64 import b64decode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote

from cctr.model.secret_names import is_credential

# A shorter value would hide ordinary words.
_SHORTEST = 8


def credentials_in(headers: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Each secret, with the name to show in its place."""
    for header, text in headers:
        if is_credential(header):
            for name, value in _secrets(header.lower(), text):
                for form in {value, unquote(value)}:
                    if len(form) >= _SHORTEST:
                        yield name, form


def _secrets(header: str, text: str) -> Iterator[tuple[str, str]]:
    if header in ("cookie", "set-cookie"):
        for pair in text.split(";")[: None if header == "cookie" else 1]:
            name, _, value = pair.partition("=")
            yield name.strip(), value.strip().strip('"')
        return
    scheme, _, credential = text.partition(" ")
    if not (credential and scheme.isalpha()):
        yield header, text
        return
    yield header, credential.strip()
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = b64decode(credential).decode().partition(":")
            # Some APIs take their key as the user, with no password.
            yield header, password or user
