"""Apply an overlay to a description, as the OpenAPI Overlay Specification defines it.

Actions apply in order, and change only the description's first file, not the files behind a
`$ref`. `info` and `extends` are not looked at.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from jsonpath_rfc9535 import JSONPathError, JSONPathQuery

from cctr.model.source import Span
from cctr.model.spelling import likely_spelling
from cctr.openapi.documents import ApiNode, Flaw, Read, Steps, parse_document
from cctr.openapi.jsonpath import compile_query
from cctr.openapi.yaml_text import DEPTH, NotYaml, lines_of_values

# How many values all the actions of an overlay may add, since each copy may double a document.
ADDED_VALUES = 5_000_000

_FIELDS = ("overlay", "info", "extends", "actions", "components", "$self")
_ACTION_FIELDS = ("target", "description", "update", "copy", "remove")
_ABSENT = object()


class _Action(NamedTuple):
    target: JSONPathQuery
    removes: bool
    update: Any
    copy: JSONPathQuery | None


class Overlay:
    """The actions of an overlay's file. Raises Flaw if it is none.

    Version 1.0 does not say what a value does to one of another shape, and there it replaces it.
    From 1.1 on that is an error, and the overlay `is_strict`.
    """

    def __init__(self, location: str, content: bytes) -> None:
        self.location, self._content = location, content
        try:
            self._top = ApiNode(parse_document(content), location)
        except NotYaml as error:
            raise Flaw(error.problem, Span(location, error.line)) from None
        top = self._top
        if not isinstance(top.value, dict) or "overlay" not in top.value:
            raise self._flaw(top, "it is not an overlay, which begins with 'overlay: 1.0.0'")
        version = re.fullmatch(r"1\.([0-2])(\..*)?", str(top.value["overlay"]))
        if not version:
            problem = f"it is of version {top.value['overlay']}; cctr reads 1.0, 1.1 and 1.2"
            raise self._flaw(top.at("overlay"), problem)
        self.is_strict = version[1] != "0"
        self._check_fields(top, _FIELDS)
        actions = top.at("actions")
        if not (isinstance(actions.value, list) and actions.value):
            raise self._flaw(actions, "'actions' must be a list of at least one action")
        self._actions = [self._action(node) for node in actions.elements()]

    def applied_to(self, document: Any) -> tuple[Any, list[tuple[Span, str]]]:
        """The changed document, and each action that did nothing with the reason.

        The given document stays as it is.
        """
        draft, idle = _Draft(document, self.is_strict), {}
        for index, action in enumerate(self._actions):
            node = self._top.at("actions").at(index)
            try:
                if reason := draft.apply(action):
                    idle[node.steps] = reason
            except ValueError as error:
                raise self._flaw(node, str(error)) from None
            except (JSONPathError, RecursionError):
                raise self._flaw(node, f"it meets more than {DEPTH} levels of nesting") from None
        lines = lines_of_values(self._content, idle) if idle else []
        spans = (Span(self.location, line) for line in lines)
        return draft.document, list(zip(spans, idle.values(), strict=True))

    def _action(self, node: ApiNode) -> _Action:
        if not isinstance(node.value, dict):
            raise self._flaw(node, "an action must be an object with a 'target'")
        self._check_fields(node, (*_ACTION_FIELDS, "$ref"))
        fields = self._reused(node) | node.members()
        if "target" not in fields:
            raise self._flaw(node, "this action has no 'target'")
        remove = fields.get("remove")
        if remove and not isinstance(remove.value, bool):
            raise self._flaw(remove, "'remove' must be true or false")
        return _Action(
            self._query(fields["target"]),
            bool(remove and remove.value),
            fields["update"].value if "update" in fields else _ABSENT,
            self._query(fields["copy"]) if "copy" in fields else None,
        )

    def _reused(self, node: ApiNode) -> dict[str, ApiNode]:
        """The fields that an action takes from one under `components`."""
        if "$ref" not in node.value:
            return {}
        name = str(node.value["$ref"]).removeprefix("#/components/actions/")
        try:
            shared = self._top.at("components").at("actions").members()
            fields = shared[name.replace("~1", "/").replace("~0", "~")].at("fields")
            members = fields.members()
        except (Flaw, KeyError):
            raise self._flaw(node.at("$ref"), f"there is no action {node.value['$ref']}") from None
        self._check_fields(fields, _ACTION_FIELDS)
        return members

    def _query(self, node: ApiNode) -> JSONPathQuery:
        if not isinstance(node.value, str):
            raise self._flaw(node, f"'{node.steps[-1]}' must be a JSONPath, such as $.paths")
        try:
            return compile_query(node.value)
        except (JSONPathError, RecursionError, OverflowError, ValueError) as error:
            example = "write a name with punctuation as in $.paths['/items']"
            raise self._flaw(
                node, f"{node.value} is not a JSONPath: {error.args[0]}; {example}"
            ) from None

    def _check_fields(self, node: ApiNode, known: tuple[str, ...]) -> None:
        for key, member in node.members().items():
            if key not in known and not key.startswith("x-"):
                hint = likely_spelling(key, known) or f"there are {', '.join(known)}"
                raise self._flaw(member, f"an overlay has no field '{key}' here; {hint}")

    def _flaw(self, node: ApiNode, problem: str) -> Flaw:
        (line,) = lines_of_values(self._content, [node.steps])
        return Flaw(problem, Span(self.location, line))


def read_overlay(location: str, read: Read) -> Overlay:
    try:
        return _overlay(location, read(location))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise Flaw(f"its overlay {location} cannot be read: {reason}") from None


_overlay = lru_cache(maxsize=8)(Overlay)


class _Draft:
    """A document that is being changed.

    Only the objects on the way to a change are copied. All others are shared, with the original,
    with other suites and, through YAML's aliases, with other places.
    """

    def __init__(self, document: Any, is_strict: bool) -> None:
        self._holder = [document]
        self._is_strict = is_strict
        self._added = 0
        # The copies that stand in one place only, and so may be changed.
        self._own: dict[int, Any] = {}

    @property
    def document(self) -> Any:
        return self._holder[0]

    def apply(self, action: _Action) -> str:
        """Why the action does nothing, if so. Raises ValueError if it does not fit."""
        places = list(dict.fromkeys(n.location for n in action.target.finditer(self.document)))
        if not places:
            return "this action selects nothing"
        if action.removes:
            if () in places:
                raise ValueError("it would remove the whole description")
            # From the back, so that each index still means the same item.
            for steps in sorted(places, reverse=True):
                owner, key = self._slot(steps)
                del owner[key]
            return ""
        if (action.update is _ABSENT) == (action.copy is None):
            return "this action needs just one of 'update', 'copy' and 'remove: true'"
        update = self._copied(action.copy) if action.copy else action.update
        for _ in _values(update):
            self._added += len(places)
            if self._added > ADDED_VALUES:
                raise ValueError(f"the actions add more than the limit of {ADDED_VALUES:,} values")
        for steps in places:
            owner, key = self._slot(steps)
            owner[key] = self._updated(owner[key], update)
        return ""

    def _copied(self, source: JSONPathQuery) -> Any:
        found = source.find(self.document)
        if len(found) != 1:
            raise ValueError(f"its 'copy' must select one value, and selects {len(found)}")
        # It is about to stand in two places.
        self._own.clear()
        return found[0].value

    def _slot(self, steps: Steps) -> tuple[Any, Any]:
        """The object or array that holds this place, ready to be changed, and the last step."""
        owner: Any = self._holder
        key: str | int = 0
        for step in steps:
            if id(owner[key]) not in self._own:
                owner[key] = owner[key].copy()
                self._own[id(owner[key])] = owner[key]
            owner, key = owner[key], step
        return owner, key

    def _updated(self, target: Any, update: Any) -> Any:
        if isinstance(target, list) and not isinstance(update, list):
            return [*target, update]
        if _shape(target) != _shape(update):
            raise ValueError(f"it selects {_shape(target)}, and gives {_shape(update)}")
        return self._merged(target, update, "")

    def _merged(self, old: Any, new: Any, name: str) -> Any:
        if isinstance(old, dict) and isinstance(new, dict):
            return old | {k: self._merged(old[k], v, k) if k in old else v for k, v in new.items()}
        if isinstance(old, list) and isinstance(new, list):
            return old + new
        if self._is_strict and _shape(old) != _shape(new):
            problem = f"'{name}' is {_shape(old)}, and it gives {_shape(new)}"
            raise ValueError(f"{problem}; remove it in an earlier action")
        return new


def _shape(value: Any) -> str:
    shapes: dict[type, str] = {dict: "an object", list: "an array"}
    return shapes.get(type(value), "a plain value")


def _values(value: Any) -> Iterator[Any]:
    """The value and all those within it."""
    stack = [value]
    while stack:
        yield (value := stack.pop())
        if isinstance(value, dict | list):
            stack += value.values() if isinstance(value, dict) else value
