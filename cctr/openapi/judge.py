"""Hold one request and its response to a description.

A status of 400 or more that is not described fails nothing, since few documents list every
refusal. If no operation fits, a path's last parameter may take several segments, unless it is an
id or no string, or other paths continue after it. Bodies are held to their schemas if they are
JSON, a form or plain text.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from cctr.model.coverage import Call, described_as
from cctr.model.observation import UNANSWERED, UNKNOWN, Exchange, Message
from cctr.openapi.description import Description, Endpoint
from cctr.openapi.documents import Flaw
from cctr.openapi.excuses import Excuse, Violation, removing, updating
from cctr.openapi.idle_keys import Unchecked
from cctr.openapi.routes import VARIABLE, Routes, nearest
from cctr.openapi.schemas import Schema
from cctr.openapi.serialization import (
    ABSENT,
    Fields,
    body_value,
    closest_media,
    fields_of,
    form_fields,
    media_type,
    own_fields,
    parameter_value,
    query_fields,
    types_of,
)
from cctr.openapi.terms import BodyTerms, Credential, Media, Parameter, Terms
from cctr.openapi.validation import SchemaRules, violations

_WITHOUT_A_BODY = (101, 204, 304)
_SOURCES = {
    "path": "path parameter",
    "query": "query parameter",
    "querystring": "query string",
    "formData": "form field",
}
# A schema with no more than these takes any text, so a body that is not read misses no check.
_OF_ANY_TEXT = {"type", "format", "description", "title", "example", "examples", "allOf"}


class Conformance(NamedTuple):
    """`subject` names the operation, or the request if the description has none for it.

    What is wrong with the `request` matters only if the server accepted it.
    """

    subject: str
    call: Call | None
    request: list[Violation]
    response: list[Violation]
    is_described: bool = True


def judge(description: Description, exchange: Exchange, with_request: bool) -> Conformance:
    """Raises Flaw if the part of the description that is needed cannot be used."""
    url = urlsplit(exchange.url)
    method, path = exchange.method, url.path or "/"
    endpoint, values = description.find(method, path)
    # The refusal of a longer path may as well be that of a path which does not exist.
    is_sure = endpoint is not None or exchange.status < 400
    if endpoint is None:
        endpoint, values = _longer(description, method, path)
    if endpoint is None:
        unknown = []
        if with_request or exchange.status < 400:
            excuses = _describing(description, method, path, exchange.status)
            unknown = [no_operation(description, method, path)._replace(excuses=excuses)]
        return Conformance(f"{method} {path}", None, unknown, [], is_described=False)
    if endpoint.flaw:
        raise Flaw(endpoint.flaw)
    judging = _Judging(description, endpoint, exchange)
    call = Call(description.api.key, endpoint.number, exchange.status) if is_sure else None
    request = list(judging.request(values, url.query)) if with_request else []
    return Conformance(endpoint.name, call, request, list(judging.response()))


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
    """The operation whose last parameter takes several segments. It must be free text."""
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


def _describing(
    description: Description, method: str, path: str, status: int
) -> tuple[Excuse, ...]:
    """The excuse that adds an operation, under the template that the path has for other methods."""
    template, steps = description.template_for(path), description.steps_to(method)
    if not (template and steps):
        return ()
    operation: dict[str, Any] = {"responses": _response(status)}
    if description.root.at("security").value:
        operation["security"] = []
    for step in reversed(steps):
        operation = {step: operation}
    return updating(description.root.at("paths"), {template: operation})


def _response(status: int) -> dict[str, Any]:
    return {str(status or "default"): {"description": "undescribed"}}


def _names(description: Description) -> list[str]:
    endpoints = description.endpoints
    return [f"{e.method} {base}{e.path}" for base in description.bases for e in endpoints]


class _Judging:
    """Finds the violations of one exchange with a known operation."""

    def __init__(self, description: Description, endpoint: Endpoint, exchange: Exchange) -> None:
        self._description = description
        self._is_swagger = description.version == "2.0"
        self._terms = Terms(description, endpoint)
        self._endpoint = endpoint
        self._exchange = exchange

    def request(self, path_values: dict[str, str], query: str) -> Iterator[Violation]:
        message, parameters = self._exchange.request, self._terms.parameters()
        cookies = (pair.partition("=") for pair in message.headers.get("cookie", "").split(";"))
        sent = {
            "path": fields_of(path_values.items()),
            "query": query_fields(query),
            "querystring": {p.name: [query] for p in parameters if query},
            "header": fields_of(message.headers.items()),
            "cookie": fields_of((name.strip(), value) for name, _, value in cookies if name),
        }
        if any(parameter.source == "formData" for parameter in parameters):
            if message.body is None:
                self._remark(f"a form of {self._endpoint.name} was too large to be checked")
            else:
                sent["formData"] = form_fields(message)
        sets, place = self._terms.security()
        named: list[Parameter | Credential] = [*parameters, *(one for way in sets for one in way)]
        for parameter in parameters:
            source = parameter.source
            if source in sent and (source != "path" or parameter.name in path_values):
                others = {one.name for one in named if one.source == source}
                yield from self._parameter(parameter, sent[source], others, "request")
        if sets and not any(all(_was_sent(one, sent) for one in each) for each in sets):
            excuses = updating(self._endpoint.node, {"security": [{}]})
            lack = f"the request lacks the required credentials: {_ways(sets)}"
            yield Violation(lack, place, excuses)
        yield from self._body(self._terms.request_body(), message, "request")

    def response(self) -> Iterator[Violation]:
        exchange, responses = self._exchange, self._endpoint.responses
        if exchange.status == UNANSWERED:
            return
        status = described_as(exchange.status, responses)
        if status is None:
            if exchange.status < 400:
                yield self._undescribed_status()
            return
        headers = fields_of(exchange.response.headers.items())
        for header in self._terms.response_headers(status):
            if UNKNOWN not in exchange.response.headers.get(header.name, ""):
                yield from self._parameter(header, headers, set(), "response")
        if exchange.method != "HEAD" and exchange.status not in _WITHOUT_A_BODY:
            yield from self._body(self._terms.response_body(status), exchange.response, "response")

    def _undescribed_status(self) -> Violation:
        status, operation = self._exchange.status, self._endpoint.node
        listed = ", ".join(self._endpoint.responses) or "none"
        message = f"the status {status} is not among those described ({listed})"
        node = self._description.documents.resolved(operation.at("responses"))
        if node.value is None:
            return Violation(
                message, node.place, updating(operation, {"responses": _response(status)})
            )
        return Violation(message, node.place, updating(node, _response(status)))

    def _parameter(
        self, parameter: Parameter, sent: Fields, others: set[str], side: str
    ) -> Iterator[Violation]:
        source, name, node, schema, style, _ = parameter
        what = f"{_SOURCES.get(source, source)} '{name}'"
        if not (fields := own_fields(name, style, schema, sent, others)):
            if parameter.is_required:
                excuses = updating(node, {"required": False})
                yield Violation(f"the {side} lacks the required {what}", node.place, excuses)
        elif not (parameter.may_be_empty and fields == {name: [""]}):
            value, subject = parameter_value(parameter, fields), f"the {side}'s {what}"
            yield from violations(value, schema, subject, self._rules(side, is_body=False))

    def _body(self, body: BodyTerms, message: Message, side: str) -> list[Violation]:
        is_empty = message.body == b""
        if not body.media or (is_empty and not body.is_required):
            return []
        content_type, place = message.headers.get("content-type", ""), body.node.place
        fitting = closest_media(content_type, body.media)
        if fitting and not (is_empty and side == "request"):
            return min((self._content(body, media, message, side) for media in fitting), key=len)
        described = " or ".join(dict.fromkeys(media.name for media in body.media))
        if is_empty:
            excuses = updating(body.node, {"required": False})
            if side == "response":
                excuses = self._without_content(body)
            return [
                Violation(f"the {side} has no body, where {described} is described", place, excuses)
            ]
        has_parameters = any(";" in media.name for media in body.media)
        sent = content_type if has_parameters else media_type(content_type)
        stated = f"the content type {sent}" if sent else "no content type"
        excuses = self._allowing(sent or "*/*", body, message, side)
        return [
            Violation(f"the {side} has {stated}, where {described} is described", place, excuses)
        ]

    def _without_content(self, body: BodyTerms) -> tuple[Excuse, ...]:
        return removing(body.node.at("schema" if self._is_swagger else "content"))

    def _allowing(
        self, name: str, body: BodyTerms, message: Message, side: str
    ) -> tuple[Excuse, ...]:
        """What allows another media type. In Swagger, it has the schema of the others."""
        if not self._is_swagger:
            return updating(body.node.at("content"), {name: {}})
        if self._content(body, body.media[0], message, side):
            return self._without_content(body)
        field, operation = "consumes" if side == "request" else "produces", self._endpoint.node
        kept = [] if operation.at(field).value else [media.name for media in body.media]
        return updating(operation, {field: [*kept, name]})

    def _content(
        self, body: BodyTerms, media: Media, message: Message, side: str
    ) -> list[Violation]:
        if "binary" in media.schema.stated("format"):
            return []
        try:
            value = ABSENT if message.body is None else body_value(message, media)
        except ValueError as error:
            problem = f"the {side} body is not JSON: {error}"
            return [Violation(problem, body.node.place, self._without_content(body))]
        schemas = [media.schema, *([media.item_schema] if media.item_schema else [])]
        if value is ABSENT:
            kind = "that is not kept whole" if message.body is None else "of that type"
            for schema in filter(_asks_more_than_text, schemas):
                self._remark(f"{schema.node.place} is not checked against a body {kind}")
            return []
        rules = self._rules(side, is_body=True)
        found = violations(value, media.schema, f"the {side} body", rules)
        if media.item_schema and isinstance(value, list):
            each = Schema(media.item_schema.node)
            each["items"] = media.item_schema
            found += violations(value, each, f"the {side} body", rules)
        return found

    def _rules(self, side: str, is_body: bool) -> SchemaRules:
        overlay = self._description.overlay
        is_strict = bool(overlay and overlay.is_strict)
        return SchemaRules(self._description.version, side == "request", is_body, is_strict)

    def _remark(self, message: str) -> None:
        self._description.unchecked.add(Unchecked(message))


def _asks_more_than_text(schema: Schema) -> bool:
    keywords = {keyword for part in schema.parts("allOf") for keyword in part}
    return bool(keywords - _OF_ANY_TEXT or types_of(schema) - {"string"})


def _was_sent(credential: Credential, sent: dict[str, Fields]) -> bool:
    values = sent.get(credential.source, {}).get(credential.name, [])
    return any(value and value.lower().startswith(credential.scheme) for value in values)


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
