"""A description: Swagger 2.0 or OpenAPI 3.0 to 3.2, and the operations that it has."""

import hashlib
import re
from contextlib import suppress
from itertools import islice, product
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urljoin

from cctr.model.coverage import Api, Operation
from cctr.model.source import Span
from cctr.openapi.documents import ApiNode, Documents, Flaw, Read, is_url, read_document
from cctr.openapi.idle_keys import Unchecked
from cctr.openapi.routes import VARIABLE, Routes
from cctr.openapi.schemas import Schemas

if TYPE_CHECKING:
    from cctr.openapi.overlay import Overlay

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
# The method of a path whose operations cannot be read.
_ANY = "*"
_BASES_OF_A_SERVER = 100
_ID = re.compile(r"(?i:(?:^|[-_.])(?:uu)?id)$|[a-z](?:Id|ID|Uuid|UUID)$")


class Endpoint(NamedTuple):
    """An operation in its path `item`. With a `flaw`, no request to it can be judged."""

    number: int
    method: str
    path: str
    item: ApiNode
    node: ApiNode
    responses: dict[str, ApiNode]
    flaw: str = ""

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"


class Description:
    """Only the list of operations is read at once. The rest is read when a request needs it."""

    def __init__(self, location: str, read: Read, overlay: "Overlay | None" = None) -> None:
        self.root = original = read_document(location, read)
        self.version = _version(original)
        self.overlay = overlay
        # The overlay's actions that did nothing, each with the reason.
        self.idle_actions: list[tuple[Span, str]] = []
        if overlay:
            changed, self.idle_actions = overlay.applied_to(original.value)
            self.root = ApiNode(changed, location)
            self.version = _version(self.root)
        self.documents = Documents(self.root, read)
        # What is not checked in the parts that have been read, until that has been told.
        self.unchecked: set[Unchecked] = set()
        self.schemas = Schemas(self.documents, self.version, self.unchecked)
        self.endpoints: list[Endpoint] = []
        self._routes: Routes[Endpoint] = Routes()
        self._servers: Routes[None] = Routes()
        self.bases = self._bases(self.root) or [""]
        for path, item in self.root.at("paths").members().items():
            if not path.startswith("x-"):
                self._add_path(path, item)
        if not self.endpoints:
            raise Flaw(f"{location} describes no operation")
        self.api = self._outline(original)

    def steps_to(self, method: str) -> tuple[str, ...]:
        """The keys of a path item under which this version describes a method, if it can."""
        if method.lower() in METHODS or (self.version == "3.2" and method == "QUERY"):
            return (method.lower(),)
        return ("additionalOperations", method) if self.version == "3.2" else ()

    def find(self, method: str, path: str) -> tuple[Endpoint | None, dict[str, str]]:
        """The operation of a request, and the values in its path."""
        for endpoint, values in self._routes.find(path):
            if endpoint.method in (method, _ANY):
                return endpoint, values
        return None, {}

    def find_longer(self, method: str, path: str) -> tuple[Endpoint | None, dict[str, str]]:
        """The operation whose last parameter may take the rest of the path, as a file's name does.

        No version can say that it does. It is not taken to if it is an id, or if other paths
        continue after it and it is not called a path.
        """
        found = list(self._routes.find_above(path))
        for endpoint, values, rest in found:
            last = VARIABLE.fullmatch(endpoint.path.rpartition("/")[2])
            is_closest = len(rest) == len(found[0][2])
            if not (last and rest and all(rest) and endpoint.method in (method, _ANY)):
                continue
            name, below = last[1], VARIABLE.sub("{}", endpoint.path) + "/"
            continues = (VARIABLE.sub("{}", e.path).startswith(below) for e in self.endpoints)
            if "path" in name.lower() or (is_closest and not (_ID.search(name) or any(continues))):
                return endpoint, values | {name: "/".join([values[name], *rest])}
        return None, {}

    def template_for(self, path: str) -> str:
        """The key under `paths` that a request's path has or would have. Empty if none could."""
        for endpoint, _ in self._routes.find(path):
            return endpoint.path
        bases = (base for base in self.bases if path.startswith(f"{base}/"))
        return next((path.removeprefix(base) for base in bases), "")

    def covers(self, path: str) -> bool:
        """Whether the path lies below one of the document's servers."""
        return any(self._servers.find_above(path))

    def _add_path(self, path: str, item: ApiNode) -> None:
        try:
            written, item = item, self.documents.resolved(item)
            # Operations may stand beside a `$ref`, as well as behind it.
            nodes = self._operations(item) | self._operations(written)
            bases = self._bases(item) or self.bases
        except Flaw as flaw:
            self._add(Endpoint(0, _ANY, path, item, item, {}, str(flaw)), self.bases)
            return
        for method, node in nodes.items():
            endpoint = Endpoint(0, method, path, item, node, {})
            try:
                node = self.documents.resolved(endpoint.node)
                endpoint = endpoint._replace(node=node, responses=self._responses(node))
                self._add(endpoint, self._bases(node) or bases)
            except Flaw as flaw:
                self._add(endpoint._replace(flaw=str(flaw)), bases)

    def _operations(self, item: ApiNode) -> dict[str, ApiNode]:
        """The operations of a path item, by their methods."""
        members = item.members().items()
        found = {key.upper(): node for key, node in members if self.steps_to(key.upper()) == (key,)}
        return found | (item.at("additionalOperations").members() if self.version == "3.2" else {})

    def _add(self, endpoint: Endpoint, bases: list[str]) -> None:
        endpoint = endpoint._replace(number=len(self.endpoints))
        self.endpoints.append(endpoint)
        for base in bases:
            if not any(self._servers.find(base)):
                self._servers.add(base, None)
            self._routes.add(base + endpoint.path, endpoint)
            if base and endpoint.path == "/":
                self._routes.add(base, endpoint)

    def _responses(self, operation: ApiNode) -> dict[str, ApiNode]:
        responses = self.documents.resolved(operation.at("responses")).members()
        return {
            status.replace("x", "X"): response
            for status, response in responses.items()
            if not status.startswith("x-")
        }

    def _bases(self, owner: ApiNode) -> list[str]:
        """The paths of the servers that this part of the document names."""
        if self.version == "2.0":
            urls = [owner.at("basePath").text()] if owner is self.root else []
        else:
            urls = [url for server in owner.at("servers").elements() for url in _urls(server)]
        here = self.root.file if is_url(self.root.file) else "/"
        paths = (url if "//" in url else urljoin(here, url or "/") for url in urls)
        return list(dict.fromkeys(re.sub(r"^[^/]*//[^/]*", "", p).rstrip("/") for p in paths))

    def _outline(self, original: ApiNode) -> Api:
        title = "API"
        with suppress(Flaw):
            title = str(self.root.at("info").at("title").value or title)
        operations = tuple(Operation(e.name, tuple(e.responses)) for e in self.endpoints)
        paths = original.value.get("paths")
        items = paths.items() if isinstance(paths, dict) else ()
        methods = [(path, list(item) if isinstance(item, dict) else []) for path, item in items]
        origin = _digest(original.value.get("info"), methods)
        return Api(_digest(title, operations), title, operations, origin)


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:12]


def _version(root: ApiNode) -> str:
    fields = root.value if isinstance(root.value, dict) else {}
    stated = fields.get("openapi", fields.get("swagger"))
    if stated is None:
        raise Flaw(f"{root.file} is not an API description: it has no 'openapi' or 'swagger' field")
    version = re.match(r"(2\.0|3\.[0-2])(?![0-9])", str(stated))
    if not version:
        raise Flaw(f"{root.file} is of version {stated}; cctr reads 2.0, 3.0, 3.1 and 3.2")
    return version[1]


def _urls(server: ApiNode) -> list[str]:
    """A server's URL, for each choice of its variables. One that may be anything stays as it is."""
    pieces = VARIABLE.split(server.at("url").text())
    choices = [[piece] for piece in pieces]
    for index in range(1, len(pieces), 2):
        variable = server.at("variables").at(pieces[index])
        default = variable.at("default").value
        if listed := [str(choice.value) for choice in variable.at("enum").elements()]:
            choices[index] = listed
        elif isinstance(default, str) and ("/" in default or not default):
            choices[index] = [default]
        else:
            choices[index] = [f"{{{pieces[index]}}}"]
    return ["".join(choice) for choice in islice(product(*choices), _BASES_OF_A_SERVER)]
