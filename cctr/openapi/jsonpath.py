"""Compile a JSONPath so that `..` is quick in a large document.

The library makes a node of each object and array that `..` visits, and evaluates a filter for each
of their members. Here it is asked only where it may select something. The results are the same.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jsonpath_rfc9535 import (
    JSONPathEnvironment,
    JSONPathNode,
    JSONPathQuery,
    JSONPathRecursionError,
    filter_expressions,
)
from jsonpath_rfc9535.segments import JSONPathChildSegment, JSONPathRecursiveDescentSegment
from jsonpath_rfc9535.selectors import FilterSelector, JSONPathSelector, NameSelector

from cctr.openapi.documents import Steps
from cctr.openapi.yaml_text import DEPTH

# Gives the names or indexes that a selector takes from an object or an array.
_Picker = Callable[[Any], list[str | int]]
_ABSENT = object()
_CONTAINERS = dict, list


class _JsonPath(JSONPathEnvironment):
    max_recursion_depth = DEPTH


def compile_query(text: str) -> JSONPathQuery:
    """Raises what the library raises for a text that is no JSONPath."""
    query = _JsonPath().compile(text)
    segments = (
        _Descent(env=each.env, token=each.token, selectors=each.selectors)
        if isinstance(each, JSONPathRecursiveDescentSegment)
        else each
        for each in query.segments
    )
    return JSONPathQuery(env=query.env, segments=tuple(segments))


class _Descent(JSONPathRecursiveDescentSegment):
    """A segment that begins with `..`."""

    def resolve(self, nodes: Iterable[JSONPathNode]) -> Iterator[JSONPathNode]:
        pickers: list[_Picker] = []
        for top in nodes:
            root = top.root
            pickers = pickers or [_picker(selector, root) for selector in self.selectors]
            for steps, value in self._containers(top):
                for pick in pickers:
                    for key in pick(value):
                        place = (*steps, key)
                        yield JSONPathNode(value=value[key], location=place, parent=None, root=root)

    def _containers(self, top: JSONPathNode) -> Iterator[tuple[Steps, Any]]:
        """Each object and array from this node down, with its place, in the document's order."""
        pending: list[tuple[Steps, Any]] = []
        if isinstance(top.value, _CONTAINERS):
            pending.append((top.location, top.value))
        too_deep = len(top.location) + DEPTH
        while pending:
            steps, value = place = pending.pop()
            if len(steps) >= too_deep:
                raise JSONPathRecursionError("recursion limit exceeded", token=self.token)
            yield place
            for key in reversed(value if isinstance(value, dict) else range(len(value))):
                if isinstance(value[key], _CONTAINERS):
                    pending.append(((*steps, key), value[key]))


def _picker(selector: JSONPathSelector, root: Any) -> _Picker:
    def by_library(value: Any) -> list[str | int]:
        node = JSONPathNode(value=value, location=(), parent=None, root=root)
        return [found.location[0] for found in selector.resolve(node)]

    if isinstance(selector, NameSelector):
        return lambda value: by_library(value) if selector.name in value else []
    if isinstance(selector, FilterSelector):
        names = set(_members_read(selector.expression))
        return _remembering(by_library, names) if all(names) else by_library
    return by_library


def _remembering(by_filter: _Picker, names: set[str]) -> _Picker:
    """A filter that reads only these members, which is asked once for each set of their values."""
    answers: dict[tuple[Any, ...], bool] = {}
    takes_memberless = bool(by_filter([{}]))

    def takes(child: dict[str, Any]) -> bool:
        read: tuple[Any, ...] = ()
        for name in names:
            member = child.get(name, _ABSENT)
            # The type counts, since `True` equals `1` in Python.
            read += type(member), id(member) if isinstance(member, _CONTAINERS) else member
        if read not in answers:
            answers[read] = bool(by_filter([child]))
        return answers[read]

    return lambda value: [
        key
        for key, child in (value.items() if isinstance(value, dict) else enumerate(value))
        if (takes(child) if isinstance(child, dict) else takes_memberless)
    ]


def _members_read(expression: filter_expressions.Expression) -> Iterator[str]:
    """The name after each `@` in a filter, or "" where it reads the value in any other way."""
    match expression:
        case filter_expressions.FilterExpressionLiteral() | filter_expressions.RootFilterQuery():
            pass
        case filter_expressions.RelativeFilterQuery(query=query):
            match query.segments:
                case (JSONPathChildSegment(selectors=(NameSelector(name=name),)), *_):
                    yield name
                case _:
                    yield ""
        case (
            filter_expressions.FilterExpression(expression=inner)
            | filter_expressions.PrefixExpression(right=inner)
        ):
            yield from _members_read(inner)
        case (
            filter_expressions.LogicalExpression(left=left, right=right)
            | filter_expressions.ComparisonExpression(left=left, right=right)
        ):
            yield from (*_members_read(left), *_members_read(right))
        case filter_expressions.FunctionExtension(args=arguments):
            yield from (name for each in arguments for name in _members_read(each))
        case _:
            yield ""
