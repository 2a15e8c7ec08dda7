"""What an operation asks and promises, in the same words for Swagger and for OpenAPI."""

from typing import NamedTuple

from cctr.openapi import slips
from cctr.openapi.description import Description, Endpoint
from cctr.openapi.files import Node
from cctr.openapi.schemas import Schema

_SEPARATORS = {"ssv": " ", "tsv": "\t", "pipes": "|", "spaceDelimited": " ", "pipeDelimited": "|"}
# The specification says that a parameter of one of these names is void.
_NOT_PARAMETERS = ("accept", "content-type", "authorization")


class Parameter(NamedTuple):
    """A value in the path, query, header, cookie or form: `source` says which.

    `separator` stands between the items of an array, and is empty if the name is repeated.
    """

    source: str
    name: str
    is_required: bool
    schema: Schema
    place: str
    style: str = ""
    separator: str = ","
    is_json: bool = False


class Body(NamedTuple):
    """`schemas` has an entry for each media type or range that is described."""

    schemas: dict[str, Schema]
    is_required: bool
    place: str


class Credential(NamedTuple):
    """Where a credential is sent. In `Authorization`, it begins with `scheme`."""

    source: str
    name: str
    scheme: str = ""


class Terms:
    def __init__(self, description: Description, endpoint: Endpoint) -> None:
        self._root = description.root
        self._resolved = description.files.resolved
        self._schema = description.schemas.of
        self._is_swagger = description.version == "2.0"
        self._endpoint = endpoint
        self._slips = description.slips
        self._proofread(endpoint.node, slips.OPERATION)

    def parameters(self) -> list[Parameter]:
        return [
            self._parameter(source, name, node)
            for (source, name), node in self._declared().items()
            if source != "body" and not (source == "header" and name in _NOT_PARAMETERS)
        ]

    def request_body(self) -> Body:
        if not self._is_swagger:
            node = self._resolved(self._endpoint.node.at("requestBody"))
            self._proofread(node, slips.BODY)
            return Body(self._content(node), node.at("required").value is True, node.place)
        for (source, _), node in self._declared().items():
            if source == "body":
                self._proofread(node, slips.SWAGGER_BODY)
                schemas = self._swagger_content(node, "consumes")
                return Body(schemas, node.at("required").value is True, node.place)
        return Body({}, False, self._endpoint.node.place)

    def response_body(self, status: str) -> Body:
        node = self._resolved(self._endpoint.responses[status])
        self._proofread(node, slips.SWAGGER_RESPONSE if self._is_swagger else slips.RESPONSE)
        schemas = (
            self._swagger_content(node, "produces") if self._is_swagger else self._content(node)
        )
        return Body(schemas, bool(schemas), node.place)

    def response_headers(self, status: str) -> list[Parameter]:
        headers = self._resolved(self._endpoint.responses[status]).at("headers").members()
        return [
            self._parameter("header", name.lower(), self._resolved(node))
            for name, node in headers.items()
            if name.lower() != "content-type"
        ]

    def security(self) -> tuple[list[list[Credential]], str]:
        """The sets of credentials of which a request must bring one, and their place."""
        node = self._inherited("security")
        sets = [[self._credential(n) for n in names.members()] for names in node.elements()]
        return [[found for found in credentials if found] for credentials in sets], node.place

    def _credential(self, name: str) -> Credential | None:
        """None for one that cannot be seen in a request, such as a client certificate."""
        if self._is_swagger:
            schemes = self._root.at("securityDefinitions")
        else:
            schemes = self._root.at("components").at("securitySchemes")
        scheme = self._resolved(schemes.at(name))
        kind = scheme.at("type").text()
        if not kind:
            raise scheme.flaw("is asked for, and does not exist")
        if kind == "apiKey":
            source, key = scheme.at("in").text(), scheme.at("name").text()
            return Credential(source, key.lower() if source == "header" else key)
        word = "basic" if kind == "basic" else scheme.at("scheme").text().lower()
        return None if kind == "mutualTLS" else Credential("header", "authorization", word)

    def _proofread(self, node: Node, checking: frozenset[str]) -> None:
        self._slips.update(slips.slips_in(node, checking))

    def _inherited(self, field: str) -> Node:
        own = self._endpoint.node.at(field)
        return self._root.at(field) if own.value is None else own

    def _declared(self) -> dict[tuple[str, str], Node]:
        declared = {}
        for owner in (self._endpoint.item, self._endpoint.node):
            for node in map(self._resolved, owner.at("parameters").elements()):
                source, name = node.at("in").text(), node.at("name").text()
                if source not in ("path", "query", "header", "cookie", "body", "formData"):
                    raise node.flaw("does not say where the parameter is 'in'")
                declared[source, name.lower() if source == "header" else name] = node
        return declared

    def _parameter(self, source: str, name: str, node: Node) -> Parameter:
        is_required = node.at("required").value is True
        if self._is_swagger:
            style = node.at("collectionFormat").text()
            schema, is_exploded, is_json = self._schema(node), style == "multi", False
        else:
            self._proofread(node, slips.PARAMETER)
            style = node.at("style").text() or ("form" if source in ("query", "cookie") else "")
            explode = node.at("explode").value
            is_exploded = source == "query" and (style == "form" if explode is None else explode)
            content = self._content(node)
            schema = next(iter(content.values())) if content else self._schema(node.at("schema"))
            is_json = any("json" in media for media in content)
        separator = "" if is_exploded else _SEPARATORS.get(style, ",")
        return Parameter(source, name, is_required, schema, node.place, style, separator, is_json)

    def _content(self, owner: Node) -> dict[str, Schema]:
        content = owner.at("content").members()
        for node in content.values():
            self._proofread(node, slips.MEDIA)
        return {media: self._schema(node.at("schema")) for media, node in content.items()}

    def _swagger_content(self, owner: Node, field: str) -> dict[str, Schema]:
        if owner.at("schema").value is None:
            return {}
        media = [node.text() for node in self._inherited(field).elements()]
        return dict.fromkeys(media or ["*/*"], self._schema(owner.at("schema")))
