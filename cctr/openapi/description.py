"""A description: Swagger 2.0, OpenAPI 3.0 or 3.1, and the operations that it has."""

import hashlib
import re
from contextlib import suppress
from itertools import islice, product
from typing import NamedTuple
from urllib.parse import urljoin

from cctr.model.coverage import Api, Operation
from cctr.openapi.files import Files, Flaw, Node, Read, is_url
from cctr.openapi.routes import VARIABLE, Routes
from cctr.openapi.schemas import Schemas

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
    item: Node
    node: Node
    responses: dict[str, Node]
    flaw: str = ""

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"


class Description:
    """Only the list of operations is read at once. The rest is read when a request needs it."""

    def __init__(self, location: str, read: Read) -> None:
        self.files = Files(read)
        self.root = self.files.root(location)
        self.version = _version(self.root)
        # Those in the parts that have been read so far.
        self.slips: set[str] = set()
        self.schemas = Schemas(self.files, self.version, self.slips)
        self.endpoints: list[Endpoint] = []
        self._routes: Routes[Endpoint] = Routes()
        self._servers: Routes[None] = Routes()
        self.bases = self._bases(self.root) or [""]
        for path, item in self.root.at("paths").members().items():
            if not path.startswith("x-"):
                self._add_path(path, item)
        if not self.endpoints:
            raise Flaw(f"{location} describes no operation")
        self.api = self._outline()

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

    def covers(self, path: str) -> bool:
        """Whether the path lies below one of the document's servers."""
        return any(self._servers.find_above(path))

    def _add_path(self, path: str, item: Node) -> None:
        try:
            written, item = item, self.files.resolved(item)
            # Operations may stand beside a `$ref`, as well as behind it.
            nodes = item.members() | written.members()
            bases = self._bases(item) or self.bases
        except Flaw as flaw:
            self._add(Endpoint(0, _ANY, path, item, item, {}, str(flaw)), self.bases)
            return
        for method in (key for key in nodes if key in METHODS):
            endpoint = Endpoint(0, method.upper(), path, item, nodes[method], {})
            try:
                node = self.files.resolved(endpoint.node)
                endpoint = endpoint._replace(node=node, responses=self._responses(node))
                self._add(endpoint, self._bases(node) or bases)
            except Flaw as flaw:
                self._add(endpoint._replace(flaw=str(flaw)), bases)

    def _add(self, endpoint: Endpoint, bases: list[str]) -> None:
        endpoint = endpoint._replace(number=len(self.endpoints))
        self.endpoints.append(endpoint)
        for base in bases:
            if not any(self._servers.find(base)):
                self._servers.add(base, None)
            self._routes.add(base + endpoint.path, endpoint)
            if base and endpoint.path == "/":
                self._routes.add(base, endpoint)

    def _responses(self, operation: Node) -> dict[str, Node]:
        responses = self.files.resolved(operation.at("responses")).members()
        return {
            status.replace("x", "X"): response
            for status, response in responses.items()
            if not status.startswith("x-")
        }

    def _bases(self, owner: Node) -> list[str]:
        """The paths of the servers that this part of the document names."""
        if self.version == "2.0":
            urls = [owner.at("basePath").text()] if owner is self.root else []
        else:
            urls = [url for server in owner.at("servers").elements() for url in _urls(server)]
        here = self.root.file if is_url(self.root.file) else "/"
        paths = (url if "//" in url else urljoin(here, url or "/") for url in urls)
        return list(dict.fromkeys(re.sub(r"^[^/]*//[^/]*", "", p).rstrip("/") for p in paths))

    def _outline(self) -> Api:
        title = "API"
        with suppress(Flaw):
            title = str(self.root.at("info").at("title").value or title)
        operations = tuple(Operation(e.name, tuple(e.responses)) for e in self.endpoints)
        key = hashlib.sha256(ascii((title, operations)).encode()).hexdigest()[:12]
        return Api(key, title, operations)


def _version(root: Node) -> str:
    fields = root.value if isinstance(root.value, dict) else {}
    stated = fields.get("openapi", fields.get("swagger"))
    if stated is None:
        raise Flaw(f"{root.file} is not an API description: it has no 'openapi' or 'swagger' field")
    version = re.match(r"(2\.0|3\.0|3\.1)(?![0-9])", str(stated))
    if not version:
        raise Flaw(f"{root.file} is of version {stated}; cctr reads 2.0, 3.0 and 3.1")
    return version[1]


def _urls(server: Node) -> list[str]:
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
