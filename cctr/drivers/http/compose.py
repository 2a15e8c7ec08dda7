"""Make the message to send from a case's request and the directives that govern it."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import quote, urlencode, urljoin

import httpx

from cctr.directives.families.http import (
    AUTH,
    BASE,
    BODY,
    CERT,
    DEFAULT_HEADER,
    FOLLOW,
    FORM,
    REQUEST,
    Argument,
    FormField,
)
from cctr.directives.resolver import GOVERNING
from cctr.drivers import http_text
from cctr.drivers.http.auth import Signer, basic, signer_of
from cctr.drivers.http.connections import Origin, check_identity, origin_of
from cctr.drivers.http_text import as_bytes, charset_of, encoded, header_text, percent_encoded
from cctr.drivers.protocol import Task
from cctr.model.document import Request, Template
from cctr.model.observation import Data, Filled, Refused, plain
from cctr.model.source import Span
from cctr.process.workspace import work_directory

# Files up to this size are kept as they were sent, to be held to a description.
KEPT_BYTES = 1 << 20
Headers = tuple[tuple[str, str], ...]
# A WebSocket begins as a request to the same origin.
_SCHEMES = {"http": "http", "https": "https", "ws": "http", "wss": "https"}
_UP_TO_PATH = re.compile(r"\w+://([^/?#]*)")
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class Field(NamedTuple):
    """A field of a multipart form. If it `is_file`, its value is the file's path."""

    name: str
    value: str
    is_file: bool
    content_type: str = ""
    file_name: str = ""


class Payload(NamedTuple):
    """What a request carries: a text in a charset, a file, a form, or a WebSocket's messages."""

    text: str = ""
    file: str = ""
    fields: tuple[Field, ...] = ()
    messages: tuple[str, ...] = ()
    charset: str = "utf-8"

    def size(self, directory: str) -> int:
        """The number of bytes in its files."""
        paths = [self.file, *(field.value for field in self.fields if field.is_file)]
        return sum(os.path.getsize(os.path.join(directory, path)) for path in paths if path)

    def opened(self, files: ExitStack, directory: str) -> dict[str, Any]:
        """The arguments of an `httpx.Request` that sends it. Files are read as they are sent."""

        def read(path: str) -> BinaryIO:
            return files.enter_context(open(os.path.join(directory, path), "rb"))

        if self.file:
            return {"content": read(self.file)}
        if not self.fields:
            return {"content": encoded(self.text, self.charset)} if self.text else {}
        # As `files`, all the fields keep their order, on which an upload to S3 depends.
        return {
            "files": [
                (name, (file_name, read(value), kind))
                if is_file
                else (name, (None, encoded(value, charset_of(kind)), kind or None))
                for name, value, is_file, kind, file_name in self.fields
            ]
        }


@cache
def _file_types() -> dict[str, str]:
    _, *lines = Path(__file__).with_name("mime.types").read_text("ascii").splitlines()
    return {f".{end}": kind for kind, *ends in map(str.split, lines) for end in ends}


def file_type(path: str) -> str:
    """The content type for a file's name, which is the same on every machine."""
    return _file_types().get(os.path.splitext(path)[1].lower(), "application/octet-stream")


def check_readable(path: str, directory: str) -> None:
    full = os.path.join(directory, path)
    if not path or not os.path.exists(full):
        place = "" if os.path.isabs(path) else " in the work directory"
        raise Refused(f"there is no file '{path}'{place}")
    if not os.path.isfile(full):
        raise Refused(f"'{path}' is not a regular file")
    if not os.access(full, os.R_OK):
        raise Refused(f"'{path}' may not be read")


class OutgoingRequest(NamedTuple):
    """A request that is ready to be sent. A header with an empty value is not sent."""

    method: str
    url: httpx.URL
    headers: Headers
    # Where the paths of its files start.
    directory: str
    payload: Payload = Payload()
    # A client certificate and its key.
    identity: tuple[str, str] | None = None
    follows: bool = False
    is_websocket: bool = False
    # Whether its whole path came from a value.
    is_link: bool = False
    signer: Signer | None = None

    @property
    def address(self) -> str:
        """The URL as a person would write it."""
        return f"ws{str(self.url).removeprefix('http')}" if self.is_websocket else str(self.url)


def written_out(parts: Filled) -> Iterator[str | Data]:
    """The parts with each table cell as the text and references that its author wrote."""
    for part in parts:
        if isinstance(part, Data) and part.parts:
            yield from written_out(part.parts)
        elif isinstance(part, Data) and part.constant:
            yield part.text
        else:
            yield part


def resolve(target: Filled, base: str) -> str:
    """The URL of a target. A written path is appended to the base, and a link is resolved."""
    first = next((part for part in written_out(target) if part), "")
    if isinstance(first, Data) and not first.text.strip():
        # It would name the base itself, which no DELETE should be sent to by accident.
        raise Refused(f"{first.source} is empty, and the URL begins with it")
    if base and isinstance(first, str) and first.startswith("/"):
        return url_text(target, base.rstrip("/"))
    text = url_text(target)
    if not text:
        raise Refused("the URL is empty")
    if base and not _UP_TO_PATH.match(text):
        return urljoin(base, text)
    if text.startswith("/"):
        raise Refused(f"{text} has no host, and there is no %base")
    return text


def is_link(target: Filled) -> bool:
    """Whether the target is one value, or a host and then a value that is its path."""
    *before, last = (part for part in written_out(target) if part)
    if not isinstance(last, Data):
        return False
    return not before or (
        last.text.startswith("/") and bool(_UP_TO_PATH.fullmatch(url_text(tuple(before))))
    )


def url_text(parts: Filled, url: str = "") -> str:
    for part in written_out(parts):
        if isinstance(part, str):
            url += part
        elif not url:
            url = part.text.strip()
        elif not (before_path := _UP_TO_PATH.fullmatch(url)):
            url += percent_encoded(part.text)
        elif before_path[1] and part.text.startswith("/"):
            url += part.text
        else:
            url += quote(as_bytes(part.text), safe=":[]")
    return url


def parse_url(text: str, what: str = "") -> tuple[httpx.URL, bool]:
    """The URL to send a request to, and whether it is that of a WebSocket."""
    scheme, separator, rest = text.partition("://")
    scheme = scheme.lower()
    if not separator or scheme not in _SCHEMES:
        raise Refused(f"{what}'{text}' does not begin with a protocol such as http:// or ws://")
    try:
        url = httpx.URL(f"{_SCHEMES[scheme]}://{rest}")
        if not url.host:
            raise Refused(f"{what}'{text}' has no host")
    except (httpx.InvalidURL, ValueError) as error:
        raise Refused(f"{what}'{text}' is not a URL: {error}") from None
    if not 0 <= (url.port or 0) < 65536:
        raise Refused(f"{what}'{text}' is not a URL: a port is at most 65535")
    return url, scheme != _SCHEMES[scheme]


@contextmanager
def blaming(span: Span) -> Iterator[None]:
    """Give a refusal that is raised in the block the place of this directive."""
    try:
        yield
    except Refused as refused:
        raise Refused(str(refused), span) from None


def compose(task: Task, request: Request[Template]) -> OutgoingRequest:
    method = plain(task.fill(request.method))
    if not re.fullmatch(r"[A-Za-z-]+", method):
        raise Refused(f"'{method}' is not an HTTP method")
    own = tuple(
        (_name(task.fill(name)), header_text(task.fill(value))) for name, value in request.headers
    )
    message = addressed(task, method.upper(), task.fill(request.url), own)
    if message.is_websocket:
        return _with_messages(message, task, request.body)
    if task.case.settings[FORM]:
        return _with_form(message, task, _value(own, "content-type"))
    if path := task.case.settings[BODY]:
        file = _path(task, path)
        return _carrying(message, Payload(file=file), file_type(file))
    body = task.fill(request.body)
    guessed = http_text.JSON if http_text.looks_like_json(body) else ""
    kind = _value(message.headers, "content-type") or guessed
    text = http_text.text_body(body, kind)
    return _carrying(message, Payload(text, charset=charset_of(kind)), guessed) if text else message


def addressed(task: Task, method: str, target: Filled, own: Headers = ()) -> OutgoingRequest:
    """A message without a body, under the case's base, default headers and certificate."""
    base, home = base_of(task)
    url, is_websocket = parse_url(resolve(target, base))
    if url.userinfo:
        if _value(own, "authorization") is None:
            own += (("Authorization", basic(url.username, url.password)),)
        url = url.copy_with(username="", password="")
    is_home = home is None or home == origin_of(url)
    headers = _defaults(task, own) + own if is_home else own
    if signer := _signer(task) if is_home and _value(own, "authorization") is None else None:
        headers = tuple(header for header in headers if header[0].lower() != "authorization")
    is_websocket = is_websocket or (_value(headers, "upgrade") or "").lower() == "websocket"
    # A service may be asked over plain HTTP before a later case has made the certificate.
    identity = _identity(task) if url.scheme == "https" or task.case.action is REQUEST else None
    follows = task.case.settings[FOLLOW]
    return OutgoingRequest(
        method,
        url,
        headers,
        work_directory(task.scratch),
        Payload(),
        identity,
        follows,
        is_websocket,
        bool(base) and is_link(target),
        signer,
    )


def base_of(task: Task) -> tuple[str, Origin | None]:
    """The case's base and its origin, if it has one."""
    if not (base := task.case.settings[BASE]):
        return "", None
    with blaming(base.span):
        text = url_text(task.fill(base.template))
        return text, _base_origin(text)


@lru_cache(maxsize=64)
def _base_origin(text: str) -> Origin:
    url, _ = parse_url(text, "the base ")
    if re.search("[?#]", text):
        raise Refused(f"the base '{text}' has a query or a fragment, so no path can follow it")
    return origin_of(url)


def _value(headers: Headers, wanted: str) -> str | None:
    return next((value for name, value in headers if name.lower() == wanted), None)


def _name(parts: Filled) -> str:
    if not _TOKEN.fullmatch(name := header_text(parts)):
        raise Refused(f"'{name}' is not the name of a header")
    return name


def _defaults(task: Task, own: Headers) -> Headers:
    """The nearest default of each name that the request lacks."""
    taken, defaults = {name.lower() for name, _ in own}, []
    for template, value in reversed(task.case.settings[DEFAULT_HEADER]):
        with blaming(value.span):
            if (name := _name(task.fill(template))).lower() not in taken:
                taken.add(name.lower())
                defaults.append((name, header_text(task.fill(value.template))))
    return tuple(reversed(defaults))


def _signer(task: Task) -> Signer | None:
    """What `%auth` signs with, unless a nearer `%header` gives an `Authorization`."""
    settings = task.case.settings
    if not (auth := settings[AUTH]):
        return None
    places = [directive.span for directive in settings[GOVERNING]]
    nearer = places[places.index(auth.span) :]
    for name, value in settings[DEFAULT_HEADER]:
        if value.span in nearer and _name(task.fill(name)).lower() == "authorization":
            return None
    with blaming(auth.span):
        return signer_of(auth, task)


def _path(task: Task, argument: Argument) -> str:
    with blaming(argument.span):
        path = plain(task.fill(argument.template))
        check_readable(path, work_directory(task.scratch))
    return path


def _identity(task: Task) -> tuple[str, str] | None:
    if not (files := task.case.settings[CERT]):
        return None
    certificate, key = (_path(task, argument) for argument in files)
    with blaming(files[0].span):
        check_identity(certificate, key, work_directory(task.scratch))
    return certificate, key


def _carrying(message: OutgoingRequest, payload: Payload, usual_type: str) -> OutgoingRequest:
    headers = message.headers
    if usual_type and _value(headers, "content-type") is None:
        headers += (("Content-Type", usual_type),)
    return message._replace(headers=headers, payload=payload)


def _with_messages(message: OutgoingRequest, task: Task, body: Template) -> OutgoingRequest:
    if message.method != "GET" or task.case.settings[FORM] or task.case.settings[BODY]:
        raise Refused("a WebSocket opens with GET, and its messages are the lines of the body")
    return message._replace(payload=Payload(messages=http_text.messages_of(task.fill(body))))


def _with_form(message: OutgoingRequest, task: Task, own_type: str | None) -> OutgoingRequest:
    """The message with its `%form` fields: multipart if one is a file or the request asks so."""
    headers = tuple(header for header in message.headers if header[0].lower() != "content-type")
    message, written = message._replace(headers=headers), task.case.settings[FORM]
    if any(field.is_file for field in written) or "multipart" in (own_type or "").lower():
        return _carrying(message, Payload(fields=tuple(_part(task, f) for f in written)), "")
    pairs, charset = [], charset_of(own_type or "")
    for field in written:
        with blaming(field.value.span):
            name, value = (plain(task.fill(text)) for text in (field.name, field.value.template))
            pairs.append((encoded(name, charset), encoded(value, charset)))
    return _carrying(message, Payload(urlencode(pairs)), own_type or http_text.FORM)


def _part(task: Task, field: FormField) -> Field:
    with blaming(field.value.span):
        name, kind = plain(task.fill(field.name)), header_text(task.fill(field.content_type))
        if not field.is_file:
            return Field(name, plain(task.fill(field.content)), False, kind)
        path = _path(task, field.value._replace(template=field.content))
        file_name = plain(task.fill(field.file_name)) or os.path.basename(path)
        return Field(name, path, True, kind or file_type(path), file_name)
