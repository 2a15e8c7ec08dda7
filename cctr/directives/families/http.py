"""Directives for cases that are HTTP requests."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from cctr.directives.entry import Arguments, Content, Entry, Header, Reach, Values, checks, flag
from cctr.directives.families.services import READY, SERVING
from cctr.model.document import Block, Reference, Request, Template, shape_of, source_of
from cctr.model.plan import Bindings, Case
from cctr.model.secret_names import is_credential
from cctr.model.settings import Action, Language, Settings
from cctr.model.source import Invalid, Span
from cctr.syntax.block import split_status
from cctr.syntax.credentials import credentials_in, credentials_in_json, secrets_of_login
from cctr.syntax.literals import REGEX
from cctr.syntax.request import HEADER, REFERENCE, SCHEME, begins_with_method, parse_request

TITLE = "HTTP"
_RESPONSE = frozenset({"response"})
AWS_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_WORD = rf"""'[^']*'|"[^"]*"|(?:{REFERENCE}|\S)++"""
# What curl reads after the value of a part.
_PARAMETER = rf'"[^"]*"|(?:{REFERENCE}|[\w.+-])++'
_PART_TYPE = (
    rf"\s*;\s*type=(?P<type>(?:{REFERENCE}|[\w.+-]+/[\w.+-]+)"
    rf"(?:;\s*(?!filename=)[\w-]+=(?:{_PARAMETER}))*+)"
)
_FILE_NAME = r'\s*;\s*filename=(?P<file>"[^"]*"|[^;]+)'
_PATH = rf'"[^"]+"|(?:{REFERENCE}|\S)+'


class Argument(NamedTuple):
    """A directive's argument, and the place to blame if its value will not do."""

    template: Template
    span: Span


class FormField(NamedTuple):
    """A `%form`. As a part of a multipart form, its value is cut into the last three fields.

    If it `is_file`, its content is the file's path.
    """

    name: Template
    value: Argument
    is_file: bool
    content: Template
    content_type: Template
    file_name: Template


class Auth(NamedTuple):
    """A `%auth`: its scheme, and then a user and a password, or a region and a service."""

    scheme: str
    first: Template
    second: Template
    span: Span


def _unquoted(arguments: Arguments, text: str) -> Argument:
    quoted = re.fullmatch(r"\"([^\"]*)\"|'([^']*)'", text)
    return Argument(arguments.template(text[1:-1] if quoted else text), arguments.span)


def _base(arguments: Arguments) -> Argument:
    text = arguments.read(rf"(?:{REFERENCE}|\S)+")[0]
    if not re.match(rf"{SCHEME}[^/]|<<", text):
        raise Invalid(
            f"the base '{text}' does not begin with http:// or https:// and a host", code="bad-base"
        )
    if re.search("[?#]", text):
        raise Invalid(
            "a base has no query or fragment, since paths are appended to it", code="bad-base"
        )
    return Argument(arguments.template(text), arguments.span)


def _header(arguments: Arguments) -> tuple[tuple[Template, Argument], ...]:
    name, value = arguments.read(HEADER).groups()
    return ((arguments.template(name), Argument(arguments.template(value), arguments.span)),)


def _field(arguments: Arguments) -> tuple[FormField, ...]:
    name, at, value = arguments.read(rf"((?:{REFERENCE}|[^=])+?)\s*=\s*(@(?=.))?(.*)").groups()
    ending = rf"(?:{_PART_TYPE}|{_FILE_NAME})" if at else _PART_TYPE
    found = re.fullmatch(rf"(.*?)(?:{ending})*", value)
    assert found
    texts = found[1], found["type"] or "", found.groupdict().get("file") or ""
    parts = (_unquoted(arguments, text).template for text in texts)
    return (FormField(arguments.template(name), _unquoted(arguments, value), bool(at), *parts),)


def _certificate(arguments: Arguments) -> tuple[Argument, Argument] | None:
    if arguments.text == "off":
        return None
    certificate, key = arguments.read(rf"({_PATH})(?:\s+({_PATH}))?").groups()
    return _unquoted(arguments, certificate), _unquoted(arguments, key or certificate)


def _auth(arguments: Arguments) -> Auth | None:
    if arguments.text == "off":
        return None
    scheme, *words = arguments.read(rf"(?i)(basic|digest|aws)\s+({_WORD})\s+({_WORD})").groups()
    first, second = (_unquoted(arguments, word).template for word in words)
    return Auth(scheme.lower(), first, second, arguments.span)


def _keys_needed(header: Header, settings: Settings) -> tuple[str, ...]:
    """The variables that `%auth aws` needs, if the case sends a request or waits for a URL."""
    auth, ready = settings[AUTH], settings[READY]
    sends = header.action is REQUEST or (ready and ready.how == "url")
    return AWS_KEYS if auth and auth.scheme == "aws" and sends else ()


def _faults(request: Request[Template], settings: Settings) -> Iterator[Invalid]:
    """The errors of a request that does not fit its directives."""
    start = request.url[0]
    if isinstance(start, str) and start.startswith("/") and not settings[BASE]:
        yield Invalid(
            "this URL has no host", hint="write it in full, or give a '%base URL'", code="no-host"
        )
    if any(request.body) and (settings[FORM] or settings[BODY]):
        other = "%form" if settings[FORM] else "%body"
        yield Invalid(
            f"a request with '{other}' cannot have a body of its own too", code="two-bodies"
        )


def _require_status(block: Block) -> None:
    if block and re.match(r"[ \t]*[{[\n]", str(block[0])):
        message = "the block of an '%http' case begins with the status"
        raise Invalid(message, -1, code="no-status")


def _credentials_in_response(
    beginning: str, lines: str, declared: Container[str]
) -> Iterator[tuple[str, str]]:
    return credentials_in_json(lines, declared, is_error=beginning.startswith(("4", "5")))


def written_credentials(case: Case) -> Iterator[tuple[str, str]]:
    """The secrets that stand in a case's headers or `%auth` as text or cells, with their names."""
    auth, row = case.settings[AUTH], case.row or {}
    headers = _headers(case)
    if auth and auth.scheme != "aws" and (password := _written(auth.second, row)) is not None:
        yield from secrets_of_login(_written(auth.first, row) or "", password)
    for header in headers:
        name, value = (_written(template, row) for template in header)
        if name and value:
            yield from credentials_in([(name, value)])


def credential_templates(case: Case) -> Iterator[tuple[str, Template]]:
    """The pieces of a case's request that are credentials once they are filled, each named."""
    for name, value in _headers(case):
        if is_credential(source_of(name)):
            yield source_of(name).lower(), value
    if (auth := case.settings[AUTH]) and auth.scheme != "aws":
        # Some APIs take their key as the user, with no password.
        yield "password", auth.second if any(auth.second) else auth.first
    for url in _addresses(case):
        if login := re.match(r"[^/]*//[^/?#:]*:([^/?#]*)@", shape_of(url)):
            ends = (len(shape_of(url[: number + 1])) for number in range(len(url)))
            inside = zip(url, ends, strict=True)
            yield "password", tuple(p for p, end in inside if login.start(1) < end <= login.end(1))


def address_variables(case: Case) -> list[str]:
    """The environment variables, each with its `$`, that say where a case's request goes."""
    parts = (part for url in _addresses(case) for part in url)
    return sorted({p.name for p in parts if isinstance(p, Reference) and p.name[0] == "$"})


def _headers(case: Case) -> list[tuple[Template, Template]]:
    own = case.parsed.headers if case.action is REQUEST and case.parsed else ()
    return [*((name, value.template) for name, value in case.settings[DEFAULT_HEADER]), *own]


def _addresses(case: Case) -> list[Template]:
    if case.action is not REQUEST or not case.parsed:
        return []
    return [case.parsed.url, *([base.template] if (base := case.settings[BASE]) else [])]


def _written(template: Template, row: Bindings) -> str | None:
    """The text with the row's cells in it, or None if it waits for a value of the run."""
    if any(
        isinstance(part, Reference) and (part.steps or part.name not in row) for part in template
    ):
        return None
    return "".join(
        part if isinstance(part, str) else row[part.name].text or "" for part in template
    )


def _is_request(action: Action) -> bool:
    return action is REQUEST


def _sends(action: Action) -> bool:
    """Whether this kind of case sends requests, as a service does for `%ready URL`."""
    return action is REQUEST or action is SERVING


# fmt: off
REQUEST = Action(
    "http", "%http", Language.DATA, parse_request, success="a 2xx status",
    channels=_RESPONSE, hiding=_RESPONSE, check=_faults, slips="requests",
    urls=lambda request: [request.url] if request else [], split=split_status, status_lines=1,
    check_json=_require_status, credentials_in=_credentials_in_response)
HTTP = Entry(
    ("%http",),
    "The command is an HTTP request, and the output is the status and the body.",
    flag, False, values=Values.NONE, makes=REQUEST, applies=_is_request)
BASE = Entry[Argument | None](
    ("%base URL",),
    "A command that begins with an HTTP method is a request, and its path is appended to this URL.",
    _base, None, values=Values.DATA, makes=REQUEST, applies=_sends, for_cleanup=True,
    content=Content.SENT, claims=lambda _, command: begins_with_method(command))
DEFAULT_HEADER = Entry[tuple[tuple[Template, Argument], ...]](
    ("%header Name: value",),
    "Send this header, unless the request has its own. An empty value sends none.",
    _header, (), values=Values.DATA, content=Content.SENT, adds=True, applies=_sends,
    for_cleanup=True)
AUTH: Entry[Auth | None] = Entry(
    ("%auth basic USER PASSWORD", "%auth digest USER PASSWORD", "%auth aws REGION SERVICE",
     "%auth off"),
    "Sign requests that have no `Authorization` of their own. `aws` reads `AWS_ACCESS_KEY_ID`, "
    "`AWS_SECRET_ACCESS_KEY` and `AWS_SESSION_TOKEN`.",
    _auth, None, values=Values.DATA, content=Content.SENT, applies=_sends, for_cleanup=True,
    variables=_keys_needed)
FORM = Entry[tuple[FormField, ...]](
    ("%form name=value", "%form name=@path", "%form name=@path;type=text/csv"),
    "Send a form with this field. With a file of the work directory, the form is multipart.",
    _field, (), reach=Reach.CASE, values=Values.DATA, adds=True, applies=_is_request,
    content=Content.SENT, excludes=("body",))
BODY = Entry[Argument | None](
    ("%body path",),
    "Send the bytes of this file of the work directory as the body.",
    lambda arguments: _unquoted(arguments, arguments.read(".+")[0]), None,
    reach=Reach.CASE, values=Values.DATA, applies=_is_request)
FOLLOW = Entry(
    ("%follow", "%follow off"),
    "Follow redirects. Credentials do not cross to another origin.",
    lambda arguments: not arguments.read("(off)?")[1], False,
    values=Values.CELL, applies=_is_request)
COOKIES = Entry(
    ("%cookies off", "%cookies on"),
    "Whether cookies are kept and sent.",
    lambda arguments: arguments.read("on|off")[0] == "on", True,
    values=Values.CELL, applies=_is_request, for_cleanup=True)
CERT = Entry[tuple[Argument, Argument] | None](
    ("%cert CERT KEY", "%cert off"),
    "Present this client certificate. Both are PEM files of the work directory.",
    _certificate, None, values=Values.DATA, applies=_sends, for_cleanup=True)
UNTIL = Entry[Argument | None](
    ("%until /REGEX/",),
    "Stop reading once the body matches, at the end of that line, event or message.",
    lambda arguments: Argument(arguments.regex(arguments.read(REGEX)[0][1:-1]), arguments.span),
    None, values=Values.DATA, applies=_is_request, effect=checks)
