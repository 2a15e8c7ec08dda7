"""What an operation asks and promises, in the same words for Swagger and for OpenAPI."""

from typing import NamedTuple

from cctr.openapi import idle_keys
from cctr.openapi.description import Description, Endpoint
from cctr.openapi.documents import ApiNode
from cctr.openapi.idle_keys import Unchecked
from cctr.openapi.schemas import Schema

_SEPARATORS = {"ssv": " ", "tsv": "\t", "pipes": "|", "spaceDelimited": " ", "pipeDelimited": "|"}
_SOURCES = ("path", "query", "querystring", "header", "cookie", "body", "formData")


class FieldStyle(NamedTuple):
    """How a value is written as text, under a name in a URL, a header or a form.

    If it `is_exploded`, each item or member stands alone. Otherwise `separator` joins them.
    """

    name: str = "form"
    is_exploded: bool = True
    separator: str = ","


# A value that has no style but a media type: JSON, or whatever its schema implies.
AS_JSON, AS_TEXT = FieldStyle("json"), FieldStyle("text")


class Media(NamedTuple):
    """One described media type or range. `styles` are those of a form's fields.

    If it `has_sequences`, the lines of such a type as JSON Lines are the items of an array.
    """

    name: str
    schema: Schema
    styles: dict[str, FieldStyle]
    item_schema: Schema | None = None
    has_sequences: bool = False


class Parameter(NamedTuple):
    """A value in the path, query, header, cookie or form: `source` says which."""

    source: str
    name: str
    node: ApiNode
    schema: Schema
    style: FieldStyle
    # What describes it, if it has `content`.
    media: Media | None = None

    @property
    def is_required(self) -> bool:
        return self.node.at("required").value is True

    @property
    def may_be_empty(self) -> bool:
        is_allowed = self.node.at("allowEmptyValue").value is True
        return is_allowed and self.source in ("query", "formData")


class BodyTerms(NamedTuple):
    """A request's or a response's content, as the object at `node` describes it."""

    media: list[Media]
    is_required: bool
    node: ApiNode


class Credential(NamedTuple):
    """Where a credential is sent. In `Authorization`, it begins with `scheme`."""

    source: str
    name: str
    scheme: str = ""


class Terms:
    """Reads the parts of one operation. Raises Flaw where a part cannot be used."""

    def __init__(self, description: Description, endpoint: Endpoint) -> None:
        self._root = description.root
        self._documents = description.documents
        self._schema = description.schemas.of
        self._version = description.version
        self._is_swagger = description.version == "2.0"
        self._endpoint = endpoint
        self._unchecked = description.unchecked
        self._proofread(endpoint.node, idle_keys.OPERATION)

    def parameters(self) -> list[Parameter]:
        # OpenAPI voids these headers as parameters. Swagger has no other place for a token.
        void = {"accept", "content-type", *(() if self._is_swagger else ["authorization"])}
        found = []
        for (source, name), node in self._declared().items():
            if source == "header" and name in void:
                self._unchecked.add(
                    Unchecked(f"a parameter for the header '{name}' is not checked")
                )
            elif source != "body":
                found.append(self._parameter(source, name, node))
        return found

    def request_body(self) -> BodyTerms:
        if not self._is_swagger:
            node = self._object(self._endpoint.node.at("requestBody"), idle_keys.BODY)
            return BodyTerms(self._content(node), node.at("required").value is True, node)
        for (source, _), node in self._declared().items():
            if source == "body":
                self._proofread(node, idle_keys.SWAGGER_BODY)
                media = self._swagger_content(node, "consumes")
                return BodyTerms(media, node.at("required").value is True, node)
        return BodyTerms([], False, self._endpoint.node)

    def response_body(self, status: str) -> BodyTerms:
        checking = idle_keys.SWAGGER_RESPONSE if self._is_swagger else idle_keys.RESPONSE
        node = self._object(self._endpoint.responses[status], checking)
        media = self._swagger_content(node, "produces") if self._is_swagger else self._content(node)
        return BodyTerms(media, bool(media), node)

    def response_headers(self, status: str) -> list[Parameter]:
        response = self._documents.resolved(self._endpoint.responses[status])
        return [
            self._parameter("header", name.lower(), self._resolved(node, idle_keys.PARAMETER))
            for name, node in response.at("headers").members().items()
            if name.lower() != "content-type"
        ]

    def security(self) -> tuple[list[list[Credential]], str]:
        """The sets of credentials of which a request must bring one, and their place."""
        node = self.inherited("security")
        sets = [[self._credential(n) for n in names.members()] for names in node.elements()]
        return [[found for found in credentials if found] for credentials in sets], node.place

    def inherited(self, field: str) -> ApiNode:
        """The operation's field, or else that of the whole document."""
        own = self._endpoint.node.at(field)
        return self._root.at(field) if own.value is None else own

    def _credential(self, name: str) -> Credential | None:
        """None for one that cannot be seen in a request, such as a client certificate."""
        if self._is_swagger:
            scheme = self._root.at("securityDefinitions").at(name)
        else:
            scheme = self._root.at("components").at("securitySchemes").at(name)
        if scheme.value is None and self._version == "3.2" and ("#" in name or "/" in name):
            scheme = self._documents.target(ApiNode(name, self._endpoint.node.file))
        scheme = self._documents.resolved(scheme)
        kind = scheme.at("type").text()
        if not kind:
            raise scheme.flaw("is asked for, and does not exist")
        if kind == "mutualTLS":
            self._unchecked.add(Unchecked(f"{scheme.place} is not checked"))
            return None
        if kind == "apiKey":
            source, key = scheme.at("in").text(), scheme.at("name").text()
            return Credential(source, key.lower() if source == "header" else key)
        word = "basic" if kind == "basic" else scheme.at("scheme").text().lower()
        return Credential("header", "authorization", word)

    def _proofread(self, node: ApiNode, checking: frozenset[str]) -> None:
        self._unchecked.update(idle_keys.slips_in(node, checking))

    def _resolved(self, node: ApiNode, checking: frozenset[str]) -> ApiNode:
        if isinstance(node.value, dict):
            hint = "write it in the object that the $ref names"
            self._unchecked.update(idle_keys.beside_reference(node, checking, hint))
        return self._documents.resolved(node)

    def _object(self, node: ApiNode, checking: frozenset[str]) -> ApiNode:
        """The object that a node is or refers to, proofread."""
        node = self._resolved(node, checking)
        self._proofread(node, checking)
        return node

    def _declared(self) -> dict[tuple[str, str], ApiNode]:
        declared = {}
        for owner in (self._endpoint.item, self._endpoint.node):
            for written in owner.at("parameters").elements():
                node = self._resolved(written, idle_keys.PARAMETER)
                source, name = node.at("in").text(), node.at("name").text()
                if source not in _SOURCES:
                    raise node.flaw("does not say where the parameter is 'in'")
                declared[source, name.lower() if source == "header" else name] = node
        return declared

    def _parameter(self, source: str, name: str, node: ApiNode) -> Parameter:
        if self._is_swagger:
            listing = node.at("collectionFormat").text()
            style = FieldStyle("form", listing == "multi", _SEPARATORS.get(listing, ","))
            return Parameter(source, name, node, self._schema(node), style)
        self._proofread(node, idle_keys.PARAMETER)
        for media in self._content(node):
            style = AS_JSON if "json" in media.name else AS_TEXT
            return Parameter(source, name, node, media.schema, style, media)
        style = _style(node, "form" if source in ("query", "cookie") else "simple")
        return Parameter(source, name, node, self._schema(node.at("schema")), style)

    def _content(self, owner: ApiNode) -> list[Media]:
        found = []
        for name, node in owner.at("content").members().items():
            if self._version == "3.2":
                node = self._resolved(node, idle_keys.MEDIA)
            self._proofread(node, idle_keys.MEDIA)
            encodings = node.at("encoding").members()
            styles = {field: self._encoding(one) for field, one in encodings.items()}
            item = node.at("itemSchema")
            item_schema = None if item.value is None else self._schema(item)
            has_sequences = self._version == "3.2" or item_schema is not None
            schema = self._schema(node.at("schema"))
            found.append(Media(name, schema, styles, item_schema, has_sequences))
        return found

    def _encoding(self, node: ApiNode) -> FieldStyle:
        """How a field of a form is written: in a style if any is stated, or in its media type."""
        stated = node.members()
        for key in stated.keys() & {"headers", "encoding", "prefixEncoding", "itemEncoding"}:
            self._unchecked.add(Unchecked(f"{stated[key].place} is not checked"))
        if stated.keys() & {"style", "explode", "allowReserved"}:
            return _style(node, "form")
        types = node.at("contentType")
        if all("json" in one for one in types.text().split(",")):
            return AS_JSON
        if types.value:
            self._unchecked.add(Unchecked(f"{types.place} is not checked"))
        return AS_TEXT

    def _swagger_content(self, owner: ApiNode, field: str) -> list[Media]:
        if owner.at("schema").value is None:
            return []
        names = [node.text() for node in self.inherited(field).elements()]
        return [Media(name, self._schema(owner.at("schema")), {}) for name in names or ["*/*"]]


def _style(node: ApiNode, default: str) -> FieldStyle:
    name, explode = node.at("style").text() or default, node.at("explode").value
    is_exploded = name in ("form", "cookie") if explode is None else bool(explode)
    return FieldStyle(name, is_exploded, _SEPARATORS.get(name, ","))
