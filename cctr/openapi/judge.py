"""Hold one request and its response to a description."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from cctr.model.coverage import Call, described_as
from cctr.model.exchange import UNANSWERED, UNKNOWN, Exchange, Message
from cctr.openapi.description import Description, Endpoint
from cctr.openapi.files import Flaw
from cctr.openapi.routes import VARIABLE, Routes, nearest
from cctr.openapi.schemas import Schema
from cctr.openapi.terms import Body, Credential, Parameter, Terms
from cctr.openapi.validation import Violation, violations
from cctr.openapi.values import (
    ABSENT,
    FORM_TYPES,
    Fields,
    fields_of,
    form_fields,
    form_value,
    media_type,
    parameter_value,
    parse_json,
    query_fields,
    scalar,
    types_of,
)

_WITHOUT_A_BODY = (101, 204, 304)
_SOURCES = {"path": "path parameter", "query": "query parameter", "formData": "form field"}


class Finding(NamedTuple):
    """`subject` names the operation, or the request if the description has none for it.

    What is wrong with the `request` matters only if the server accepted it.
    """

    subject: str
    call: Call | None
    request: list[Violation]
    response: list[Violation]
    is_described: bool = True


def judge(description: Description, exchange: Exchange, with_request: bool) -> Finding:
    """Raises Flaw if the part of the description that is needed cannot be used."""
    url = urlsplit(exchange.url)
    method, path = exchange.method, url.path or "/"
    endpoint, values = description.find(method, path)
    # The refusal of a longer path may as well be that of a path which does not exist.
    is_sure = endpoint is not None or exchange.status < 400
    if endpoint is None:
        endpoint, values = _longer(description, method, path)
    if endpoint is None:
        counts = with_request or exchange.status < 400
        unknown = [no_operation(description, method, path)] if counts else []
        return Finding(f"{method} {path}", None, unknown, [], is_described=False)
    if endpoint.flaw:
        raise Flaw(endpoint.flaw)
    judging = _Judging(description, endpoint, exchange)
    call = Call(description.api.key, endpoint.number, exchange.status) if is_sure else None
    request = list(judging.request(values, url.query)) if with_request else []
    return Finding(endpoint.name, call, request, list(judging.response()))


def judge_reply(description: Description, outline: Exchange) -> list[Violation]:
    """Judge a mock's reply ahead of any request. In its path, a capture reads `{name}`."""
    path = urlsplit(outline.url).path
    if VARIABLE.search(path) and not description.find(outline.method, path)[0]:
        # A capture may stand where the description has fixed words. Then only a request tells.
        line: Routes[None] = Routes()
        line.add(f"{outline.method} {path}", None)
        if any(any(line.find(name)) for name in _names(description)):
            return []
    finding = judge(description, outline, with_request=False)
    return finding.request + finding.response


def _longer(
    description: Description, method: str, path: str
) -> tuple[Endpoint | None, dict[str, str]]:
    """Only a parameter that is free text can take several segments."""
    endpoint, values = description.find_longer(method, path)
    if endpoint and not endpoint.flaw:
        for source, name, _, schema, *_ in Terms(description, endpoint).parameters():
            is_last = source == "path" and endpoint.path.endswith(f"{{{name}}}")
            if is_last and (types_of(schema) - {"string"} or "uuid" in schema.stated("format")):
                return None, {}
    return endpoint, values


def no_operation(description: Description, method: str, path: str) -> Violation:
    message = "the description has no such operation"
    if not description.covers(path):
        message += f", since its paths lie below {' or '.join(description.bases[:3])}"
    known = [name.split(" ", 1) for name in _names(description)]
    closest = set(nearest(path, dict.fromkeys(template for _, template in known)))
    if near := [(its, template) for its, template in known if template in closest]:
        best = min(near, key=lambda one: (one[0] != method, one[1].count("{")))
        message += f"; the nearest is {' '.join(best)}"
    return Violation(message, description.root.at("paths").place)


def _names(description: Description) -> list[str]:
    endpoints = description.endpoints
    return [f"{e.method} {base}{e.path}" for base in description.bases for e in endpoints]


class _Judging:
    def __init__(self, description: Description, endpoint: Endpoint, exchange: Exchange) -> None:
        self._version = description.version
        self._terms = Terms(description, endpoint)
        self._endpoint = endpoint
        self._exchange = exchange

    def request(self, path_values: dict[str, str], query: str) -> Iterator[Violation]:
        message = self._exchange.request
        cookies = (pair.partition("=") for pair in message.headers.get("cookie", "").split(";"))
        sent = {
            "path": fields_of(path_values.items()),
            "query": query_fields(query),
            "header": fields_of(message.headers.items()),
            "cookie": fields_of((name.strip(), value) for name, _, value in cookies),
        }
        parameters = self._terms.parameters()
        if message.body is not None and any(p.source == "formData" for p in parameters):
            sent["formData"] = form_fields(message)
        for parameter in parameters:
            is_stray = parameter.source == "path" and parameter.name not in path_values
            if parameter.source in sent and not is_stray:
                yield from self._parameter(parameter, sent[parameter.source], "request")
        yield from self._credentials(sent)
        yield from self._body(self._terms.request_body(), message, "request")

    def response(self) -> Iterator[Violation]:
        exchange, responses = self._exchange, self._endpoint.responses
        if exchange.status == UNANSWERED:
            return
        status = described_as(exchange.status, responses)
        if status is None:
            if exchange.status < 400:
                listed = ", ".join(responses) or "none"
                message = f"the status {exchange.status} is not among those described ({listed})"
                yield Violation(message, self._endpoint.node.at("responses").place)
            return
        headers = fields_of(exchange.response.headers.items())
        for header in self._terms.response_headers(status):
            if UNKNOWN not in exchange.response.headers.get(header.name, ""):
                yield from self._parameter(header, headers, "response")
        if exchange.method != "HEAD" and exchange.status not in _WITHOUT_A_BODY:
            yield from self._body(self._terms.response_body(status), exchange.response, "response")

    def _parameter(self, parameter: Parameter, fields: Fields, side: str) -> Iterator[Violation]:
        what = f"{_SOURCES.get(parameter.source, parameter.source)} '{parameter.name}'"
        value = parameter_value(parameter, fields)
        if value is not ABSENT:
            yield from self._conforms(value, parameter.schema, f"the {side}'s {what}", side)
        elif parameter.is_required:
            yield Violation(f"the {side} lacks the required {what}", parameter.place)

    def _credentials(self, sent: dict[str, Fields]) -> Iterator[Violation]:
        def was_sent(credential: Credential) -> bool:
            values = sent.get(credential.source, {}).get(credential.name, [])
            return any(value and value.lower().startswith(credential.scheme) for value in values)

        sets, place = self._terms.security()
        if sets and not any(all(map(was_sent, credentials)) for credentials in sets):
            yield Violation(f"the request lacks the required credentials: {_ways(sets)}", place)

    def _body(self, body: Body, message: Message, side: str) -> Iterator[Violation]:
        sent = media_type(message.headers.get("content-type", ""))
        is_empty = message.body == b""
        if not body.schemas or (is_empty and not body.is_required):
            return
        schemas = {media_type(media): schema for media, schema in body.schemas.items()}
        ranges = (sent, f"{sent.partition('/')[0]}/*", "*/*")
        schema = next((schemas[media] for media in ranges if media in schemas), None)
        described = " or ".join(schemas)
        if is_empty and (side == "request" or schema is None):
            yield Violation(f"the {side} has no body, where {described} is described", body.place)
        elif schema is None:
            stated = f"the content type {sent}" if sent else "no content type"
            yield Violation(f"the {side} has {stated}, where {described} is described", body.place)
        elif message.body is not None:
            try:
                value = _value(message, sent, schema)
            except ValueError as error:
                yield Violation(f"the {side} body is not JSON: {error}", body.place)
                return
            if value is not ABSENT:
                yield from self._conforms(value, schema, f"the {side} body", side)

    def _conforms(self, value: Any, schema: Schema, subject: str, side: str) -> list[Violation]:
        return violations(value, schema, subject, self._version, side == "request")


def _ways(sets: list[list[Credential]]) -> str:
    """Each way once. Those of a single credential are gathered by where it is sent."""
    ways: dict[str, dict[str, None]] = {}
    for first, *others in sets:
        if others:
            together = (f"{_source(one)} {_name(one)}" for one in (first, *others))
            ways[" and ".join(together)] = {}
        elif not first.scheme or [first._replace(scheme="")] not in sets:
            ways.setdefault(_source(first), {})[_name(first)] = None
    return ", or ".join(f"{way} {' or '.join(names)}".rstrip() for way, names in ways.items())


def _source(credential: Credential) -> str:
    return f"the {_SOURCES.get(credential.source, credential.source)}"


def _name(credential: Credential) -> str:
    return f"'{credential.name}'" + (f" ({credential.scheme})" if credential.scheme else "")


def _value(message: Message, media: str, schema: Schema) -> Any:
    """ABSENT for a kind of body that is not read, such as XML or a picture."""
    body = message.body or b""
    if "binary" in schema.stated("format"):
        return ABSENT
    if media.endswith(("/json", "+json")):
        return parse_json(body)
    if media in FORM_TYPES:
        return form_value(form_fields(message), schema)
    if media in ("", "text/plain", "text/html"):
        return scalar(body.decode(errors="replace"), schema)
    return ABSENT
