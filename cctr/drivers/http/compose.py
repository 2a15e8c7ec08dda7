"""Make a message of a case's request and of the directives that govern it."""

import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from urllib.parse import urlencode

from cctr.directives.http import BASE, BODY, CERT, DEFAULT_HEADER, FOLLOW, FORM, REQUEST, Argument
from cctr.drivers import http_text
from cctr.drivers.http.addresses import Origin, origin_of
from cctr.drivers.http.message import Headers, Message
from cctr.drivers.http.payload import Field, Payload, check_readable, file_type
from cctr.drivers.http.routes import check_identity
from cctr.drivers.http.target import is_link, parse_url, resolve, url_text
from cctr.drivers.http_text import as_bytes, header_text
from cctr.drivers.protocol import Task
from cctr.model.document import Request, Template
from cctr.model.observation import Filled, Refused, plain
from cctr.model.source import Span
from cctr.process.workspace import work_directory

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@contextmanager
def blaming(span: Span) -> Iterator[None]:
    """A refusal from within is placed at the line of a directive."""
    try:
        yield
    except Refused as refused:
        raise Refused(str(refused), span) from None


def compose(task: Task, request: Request[Template]) -> Message:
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
    text = http_text.text_body(body, _value(message.headers, "content-type") or guessed)
    return _carrying(message, Payload(text), guessed) if text else message


def addressed(task: Task, method: str, target: Filled, own: Headers = ()) -> Message:
    """A message without a body, under the case's base, default headers and certificate."""
    base, home = base_of(task)
    url, is_websocket = parse_url(resolve(target, base))
    if url.userinfo:
        pair = b64encode(as_bytes(f"{url.username}:{url.password}")).decode()
        if _value(own, "authorization") is None:
            own += (("Authorization", f"Basic {pair}"),)
        url = url.copy_with(username="", password="")
    is_home = home is None or home == origin_of(url)
    headers = _defaults(task, own) + own if is_home else own
    is_websocket = is_websocket or (_value(headers, "upgrade") or "").lower() == "websocket"
    # A service may be asked over plain HTTP before a later case has made the certificate.
    identity = _identity(task) if url.scheme == "https" or task.case.action is REQUEST else None
    follows = task.case.settings[FOLLOW]
    return Message(
        method,
        url,
        headers,
        work_directory(task.scratch),
        Payload(),
        identity,
        follows,
        is_websocket,
        bool(base) and is_link(target),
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


def _carrying(message: Message, payload: Payload, usual_type: str) -> Message:
    headers = message.headers
    if usual_type and _value(headers, "content-type") is None:
        headers += (("Content-Type", usual_type),)
    return message._replace(headers=headers, payload=payload)


def _with_messages(message: Message, task: Task, body: Template) -> Message:
    if message.method != "GET" or task.case.settings[FORM] or task.case.settings[BODY]:
        raise Refused("a WebSocket opens with GET, and its messages are the lines of the body")
    return message._replace(payload=Payload(messages=http_text.messages_of(task.fill(body))))


def _with_form(message: Message, task: Task, own_type: str | None) -> Message:
    """The form decides the content type, but the request can ask for multipart without a file."""
    fields = []
    for name, value, is_file in task.case.settings[FORM]:
        with blaming(value.span):
            text = _path(task, value) if is_file else plain(task.fill(value.template))
            fields.append(Field(plain(task.fill(name)), text, is_file))
    headers = tuple(header for header in message.headers if header[0].lower() != "content-type")
    message = message._replace(headers=headers)
    if any(field.is_file for field in fields) or "multipart" in (own_type or "").lower():
        return _carrying(message, Payload(fields=tuple(fields)), "")
    text = urlencode([(as_bytes(field.name), as_bytes(field.value)) for field in fields])
    return _carrying(message, Payload(text), own_type or http_text.FORM)
