"""The secrets in headers, which are hidden without anyone asking."""

import re
from base64 import b64decode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote

# A shorter value would hide ordinary words.
_SHORTEST = 8
_CREDENTIAL = re.compile(
    r"(?:^|[-_])(?:authorization|auth|authentication|(?:api|access|auth|secret|subscription"
    r"|functions|license)[-_]?key|credentials?|jwt|session(?:[-_]?id)?)$"
    r"|(?:token|secret|password)$|cookie$"
)


def credentials_in(headers: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Each secret, with the name to show in its place."""
    for header, text in headers:
        if is_credential(header):
            for name, value in _secrets(header.lower(), text):
                for form in {value, unquote(value)}:
                    if len(form) >= _SHORTEST:
                        yield name, form


@lru_cache(maxsize=256)
def is_credential(header: str) -> bool:
    return bool(_CREDENTIAL.search(header.lower()))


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
