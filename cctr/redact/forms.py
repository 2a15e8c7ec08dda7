"""The forms in which programs write a value: escaped, quoted, URL-encoded or in base64."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from urllib.parse import quote

from cctr.redact.finders import FRAGMENT_LENGTH, TELLING_LENGTH

# What the URL encoders of common languages leave as it is.
_URL_SAFE = ("", "/", "*", "!*'()", "$&+:=@", ";,/?:@&=+$!*'()#")


def pieces_of(value: str) -> Iterator[str]:
    """The lines of a key file or the strings of a JSON credential, which are secrets too."""
    pieces = value.splitlines() if "\n" in value else []
    if value.lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError):
            strings = re.finditer(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?', value)
            pieces += [json.loads(found[1]) for found in strings if not found[2]]
    return (piece.strip() for piece in pieces if len(piece.strip()) >= TELLING_LENGTH)


def decoded_text(value: str) -> str:
    """The text of which this value is the base64, or nothing if it is none or very short."""
    letters = "".join(value.split()).rstrip("=")
    try:
        text = b64decode(letters + "=" * (-len(letters) % 4), b"-_", validate=True).decode()
    except ValueError:
        return ""
    return text if len(text.strip()) >= TELLING_LENGTH else ""


def _raw(value: str) -> bytes:
    try:
        return value.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return value.encode(errors="surrogatepass")


def _json_forms(value: str) -> set[str]:
    return {json.dumps(value, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)}


def _with_json(forms: set[str]) -> set[str]:
    """The forms and their JSON escapes, since a failed constraint shows values as JSON."""
    return forms.union(*map(_json_forms, forms))


def _shell_forms(value: str, shown: str) -> set[str]:
    """The value inside a shell's quotes, and as `printf %q` writes it in any locale."""
    octal = "".join(chr(byte) if byte < 127 else f"\\{byte:o}" for byte in _raw(value))
    return {
        shown.replace("'", "'\\''"),
        shown.replace("'", "'\"'\"'"),
        re.sub(r"""[ !"$&'()*,;<>?[\\\]^`{|}]""", r"\\\g<0>", shown),
        octal.replace("'", "\\'"),
    }


def written_forms(value: str) -> set[str]:
    raw = _raw(value)
    escaped = _json_forms(value)
    for form in list(escaped):
        escaped |= _json_forms(form)
        escaped.add(form.replace("/", "\\/"))
        escaped.add(re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", form))
        escaped.add(re.sub(r"(?<=\\u)\w{4}", lambda found: found[0].upper(), form))
    percent = {quote(raw, safe) for safe in _URL_SAFE}
    percent |= {form.replace("%20", "+") for form in percent}
    percent |= {form.replace("~", "%7E") for form in percent}
    percent |= {re.sub("%..", lambda found: found[0].lower(), form) for form in percent}
    # Output loses its control characters before anyone sees it.
    shown = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", raw.decode(errors="backslashreplace"))
    quoted = {repr(value)[1:-1], repr(raw)[2:-1], escape(value), *_shell_forms(value, shown)}
    cased = {value.upper(), value.lower()} if len(value) >= TELLING_LENGTH else set()
    return _with_json({value, shown, *quoted, *escaped, *percent, *cased} - {""})


def base64_forms(value: str) -> Iterator[str]:
    """The base64 of a value, alone or as a part of a larger text.

    Inside a larger text a value has three encodings, less the letters at their edges.
    """
    forms = [b64encode(_raw(value) + ending).decode() for ending in (b"", b"\n")]
    forms.append(forms[0].rstrip("="))
    # A JWT is the base64 of JSON.
    for raw in map(_raw, {value, *_json_forms(value)}):
        for shift in range(3):
            encoded = b64encode(bytes(shift) + raw).decode()
            forms.append(encoded[(0, 2, 3)[shift] : (shift + len(raw)) * 4 // 3])
    for form in forms:
        if len(form) >= FRAGMENT_LENGTH:
            yield from (form, form.replace("+", "-").replace("/", "_"))
            yield from _with_json({form.replace("/", "\\/")})
            yield form.replace("+", "%2B").replace("/", "%2F").replace("=", "%3D")
