"""The secrets in headers and JSON, which are hidden without anyone asking."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress

from cctr.model.secret_names import is_credential, is_credential_field

# A shorter value would hide ordinary words.
_SHORTEST = 8
_SHORTEST_DECLARED = 4
# Not parsed, since a body may be cut short, or be a stream of documents.
_STRING_FIELD = r'"([\w.-]++)"\s*+:\s*+"((?:[^"\\\n]++|\\.)*+)'
# Such as "required", "too_short" or "must have 8 characters".
_COMPLAINT = r"[A-Z]?[a-z_.]+|[A-Z_]+|\S*+ .*"


def credentials_in(headers: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Each secret, with the name to show in its place."""
    from urllib.parse import unquote

    for header, text in headers:
        if is_credential(header):
            for name, value in _secrets(header.lower(), text):
                for form in {value, unquote(value)}:
                    if len(form) >= _SHORTEST:
                        yield name, form


def secrets_of_login(user: str, password: str) -> Iterator[tuple[str, str]]:
    """The password, or without one the user, which is then a key. Also the pair in base64."""
    if len(secret := password or user) >= _SHORTEST_DECLARED:
        yield "password", secret
    yield "authorization", b64encode(f"{user}:{password}".encode(errors="replace")).decode()


def credentials_in_json(
    text: str, declared: Container[str], is_error: bool
) -> Iterator[tuple[str, str]]:
    """Each secret, with its field's name. An error may say under that name what is wrong."""
    for found in re.finditer(_STRING_FIELD, text):
        name, value = found.groups()
        if name in declared or is_credential_field(name):
            with suppress(ValueError):
                value = json.loads(f'"{value}"')
            is_long = len(value) >= (_SHORTEST_DECLARED if name in declared else _SHORTEST)
            is_complaint = is_error and re.fullmatch(_COMPLAINT, value)
            if is_long and any(map(str.isalnum, value)) and not is_complaint:
                yield name, value


def _secrets(header: str, text: str) -> Iterator[tuple[str, str]]:
    if header in ("cookie", "set-cookie"):
        for pair in text.split(";")[: None if header == "cookie" else 1]:
            name, _, value = pair.partition("=")
            yield name.strip(), value.strip().strip('"')
        return
    if signed := re.fullmatch(r"(AWS4-.*Signature=)(\w+)", text):
        # Apart, since only the signature is new with each request, and an error may repeat it.
        yield from ((header, part) for part in signed.groups())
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
