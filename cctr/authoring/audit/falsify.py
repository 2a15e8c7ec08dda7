"""Search for an output that makes one constraint false.

The search starts from what was captured and follows the constraint's logic down to its tests.
There it tries values on both sides of whatever the test mentions. Only a plain `false` counts,
since a type error says nothing of what the constraint claims. A constraint that the search
cannot do justice to gets the benefit of the doubt.

It gives up after 50,000 evaluations or 5 seconds, and at what it cannot work back from, such as a
pick or `sha256`. It is no proof: it may report a constraint that is false only for a rare
combination of several captures.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from random import Random
from typing import Any, NamedTuple

from cctr.authoring.audit.assigning import (
    LONGEST,
    Assigner,
    State,
    as_captured,
    as_observed,
    shrunk,
)
from cctr.authoring.audit.wrong_values import around, exact, example_of, scrambled
from cctr.check.context import Deadline, layered
from cctr.check.expressions.constraints import NameValues
from cctr.check.expressions.evaluation import Evaluation
from cctr.check.expressions.values import Wrong, bare, parse_json, type_name
from cctr.model.document import Capture, Constraint, Node
from cctr.model.observation import Refused
from cctr.syntax.expression import LOOPS, TYPE_NAMES, walk

_EVALUATIONS = 50_000
_SAMPLES = 200
_SECONDS = 5.0
# How many ways to satisfy the parts so far are carried on to the next part.
_WIDTH = 5
_MARKS = 40
_NO_VALUE = object()
_LOGIC = ("group", "not", "and", "or", "forall", "exists")
# The search cannot work back from the results of these, nor from what a `[... for ...]` picks.
_ONE_WAY = ("sha256", "base64", "uuid", "hmac", "unbase64", "round", "css", "xpath")


class _Scope(NamedTuple):
    """What a search may change: the output's `own` names, and those `bound` by a `forall`.

    `jointly` is set where other tests must come out a certain way at the same time.
    """

    own: frozenset[str]
    bound: frozenset[str] = frozenset()
    jointly: bool = False


def can_fail(constraint: Constraint, names: NameValues, captures: Mapping[str, Capture]) -> bool:
    """Whether some output may make the constraint false. In doubt, it is taken to."""
    search = _Falsifier(constraint, names, captures)
    own = frozenset((*captures, *names.channels))
    keys = frozenset(strings_in(constraint.tree))
    try:
        state = {name: shrunk(names[name], keys) for name, _ in constraint.names}
        found = next(search.toward(constraint.tree, False, state, _Scope(own)), None)
        return found is not None or search.in_doubt or search.stumbles(state)
    except (Wrong, Refused, RecursionError):
        return True


def strings_in(tree: Node) -> Iterator[str]:
    for node, _ in walk(tree):
        if node.op == "literal" and isinstance(node.args[0], str):
            yield node.args[0]


def patterns_in(tree: Node) -> Iterator[Node]:
    for node, _ in walk(tree):
        if node.op == "chain" and node.args[1].endswith("matches"):
            yield node.args[2]


def _reads(tree: Node, names: frozenset[str]) -> bool:
    return any(node.op == "name" and node.args[0] in names for node, _ in walk(tree))


def _calls(tree: Node, *functions: str) -> bool:
    return any(node.op == "call" and node.args[0] in functions for node, _ in walk(tree))


def _members(value: Any) -> Iterator[Any]:
    """The value, and all that is in it."""
    yield (value := bare(value))
    if isinstance(value, list | dict):
        for item in chain(value, value.values() if isinstance(value, dict) else ()):
            yield from _members(item)


class _Falsifier:
    """The search for one constraint. It is `in_doubt` once it has met what it cannot explore."""

    def __init__(self, constraint: Constraint, names: NameValues, captures: Mapping[str, Capture]):
        self.constraint = constraint
        self.context = names.context
        self.names = names
        self.captures = captures
        self.deadline = Deadline(_SECONDS)
        self.evaluations_left = _EVALUATIONS
        has_a_pick = any(node.op == "pick" for node, _ in walk(constraint.tree))
        self.in_doubt = has_a_pick or _calls(constraint.tree, *_ONE_WAY)

    def value(self, node: Node, state: State) -> Any:
        self.evaluations_left -= 1
        if self.evaluations_left < 0 or self.deadline.has_passed():
            raise Refused("the search is too long")
        context = self.context
        if variables := {name[1:]: value for name, value in state.items() if name[0] == "$"}:
            context = context._replace(environment=layered(variables, context.environment))
        try:
            return bare(Evaluation(self.constraint, context).value(node, state))
        except (Wrong, KeyError):
            return _NO_VALUE

    def read(self, node: Node, state: State) -> Any:
        value = self.value(node, state)
        return None if value is _NO_VALUE else value

    def stumbles(self, state: State) -> bool:
        """Whether changing all names at once, at random, makes the constraint false.

        Tests that share a name can undo each other's changes, which `toward` would not get past.
        """
        chance = Random(0)
        for _ in range(_SAMPLES):
            sample = {
                name: value
                for name in sorted(state.keys() & self.captures)
                for value in as_captured(self.captures[name], scrambled(state[name], chance))
            }
            if self.value(self.constraint.tree, state | sample) is False:
                return True
        return False

    def toward(self, node: Node, truth: bool, state: State, scope: _Scope) -> Iterator[State]:
        """States in which the node is `truth`."""
        has_a_value = False
        for found in chain([state], self.moves(node, truth, state, scope)):
            value = self.value(node, found)
            has_a_value |= value is not _NO_VALUE
            if value is truth:
                yield found
        self.in_doubt |= not (has_a_value or node.op in _LOGIC)

    def moves(self, node: Node, truth: bool, state: State, scope: _Scope) -> Iterator[State]:
        if node.op in ("group", "not"):
            yield from self.toward(node.args[0], truth ^ (node.op == "not"), state, scope)
        elif node.op == ("or" if truth else "and"):
            for part in node.args:
                yield from self.toward(part, truth, state, scope)
        elif node.op in ("or", "and"):
            for parts in (node.args, node.args[::-1]):
                yield from self.together(parts, truth, state, scope._replace(jointly=True))
        elif node.op in ("forall", "exists"):
            yield from self.elements(node, truth, state, scope)
        else:
            yield from self.test(node, state, scope)

    def together(
        self, parts: Sequence[Node], truth: bool, state: State, scope: _Scope
    ) -> Iterator[State]:
        *earlier, last = parts
        starts = islice(self.together(earlier, truth, state, scope), _WIDTH) if earlier else [state]
        for start in starts:
            for found in self.toward(last, truth, start, scope):
                if all(self.value(part, found) is truth for part in earlier):
                    yield found

    def elements(self, node: Node, truth: bool, state: State, scope: _Scope) -> Iterator[State]:
        """Change one element of a loop, or what its elements are compared with."""
        body, name, source = node.args
        items = self.read(source, state)
        members = list(items.values()) if isinstance(items, dict) else items
        members = members if isinstance(members, list) else []
        own = scope.own | {name} if _reads(source, scope.own) else scope.own - {name}
        inner = scope._replace(own=own, bound=scope.bound | {name})
        assign = self.assigner(source, scope).assign
        yield from assign(source, _like(items, []), state)
        for index, member in enumerate(members[:_WIDTH] or [None]):
            for found in self.toward(body, truth, state | {name: member}, inner):
                outer = {key: value for key, value in found.items() if key != name}
                outer |= {name: state[name]} if name in state else {}
                yield outer
                in_place = [*members[:index], found[name], *members[index + 1 :]]
                for changed in (in_place, [*members, found[name]], [found[name]]):
                    yield from assign(source, _like(items, changed), outer)

    def test(self, node: Node, state: State, scope: _Scope) -> Iterator[State]:
        places = [
            place
            for place, bound in walk(node)
            if place.op in ("name", "index", "call") and not _reads(place, bound)
        ]
        marks = self.marks(node, state)
        assigner = self.assigner(node, scope)
        # An untyped text could become `[]`, which contains nothing. That is a change of subject.
        subject = node.args[0] if node.op == "chain" and "contains" in node.args[1] else None
        before = subject and self.read(subject, state)
        for place in places:
            current = self.read(place, state)
            tipping = self.tipping_point(node, place, current, state, assigner)
            for value in around(current, [*tipping, *marks]):
                for found in assigner.assign(place, value, state):
                    if (
                        not (subject and isinstance(before, str))
                        or type_name(self.read(subject, found)) == "string"
                    ):
                        yield found

    def marks(self, test: Node, state: State) -> list[Any]:
        """The values that a test mentions, what they hold, and texts that its patterns match."""
        values = [self.value(node, state) for node, _ in walk(test) if node is not test]
        for pattern in patterns_in(test):
            source = self.read(pattern, state)
            example = example_of(source) if isinstance(source, str) else None
            self.in_doubt |= example is None
            values.insert(0, example)
        if _calls(test, "conforms"):
            values += self.schemas()
        values = [value for value in values if value is not _NO_VALUE]
        self.in_doubt |= _calls(test, "len") and any(size >= LONGEST for size in exact(values))
        share = max(2, _MARKS // max(len(values), 1))
        return [mark for value in values[:_MARKS] for mark in islice(_members(value), share)]

    def schemas(self) -> Iterator[Any]:
        for name in self.constraint.schemas:
            path = os.path.join(os.path.dirname(self.constraint.span.path), name)
            with suppress(ValueError):
                schema = parse_json(self.context.read(path))
                yield list(schema.get("properties", ())) if isinstance(schema, dict) else []

    def tipping_point(
        self, test: Node, place: Node, current: Any, state: State, assigner: Assigner
    ) -> list[Any]:
        """Where the two sides of a comparison meet, if they are linear in this place."""
        if test.op != "chain" or not (start := exact([current])):
            return []
        gaps = []
        for found in (state, *islice(assigner.assign(place, int(start[0]) + 1, state), 1)):
            sides = [exact([self.read(side, found)]) for side in (test.args[0], test.args[-1])]
            gaps += [sides[0][0] - sides[1][0]] if all(sides) else []
        if len(gaps) < 2 or gaps[0] == gaps[1]:
            return []
        slope = Fraction(gaps[1] - gaps[0]) / (int(start[0]) + 1 - start[0])
        return [start[0] - gaps[0] / slope]

    def assigner(self, test: Node, scope: _Scope) -> Assigner:
        """What may change in a test, and to what.

        Cells, earlier captures and variables may be different in another row or run. They stay
        as they are only where tests of the output can cover for each other: `n > low or n < high`.
        """
        keeps_others = scope.jointly and _reads(test, scope.own)
        any_type = _calls(test, "type", "conforms")

        def admit(name: str, value: Any) -> Iterator[Any]:
            if name not in scope.own:
                is_a_type = name in TYPE_NAMES and name not in self.context.bindings
                if not (keeps_others or is_a_type):
                    yield value
            elif any_type or name in scope.bound:
                yield value
            elif name in self.captures:
                yield from as_captured(self.captures[name], value)
            else:
                yield from as_observed(self.names, name, value)

        return Assigner(self.read, admit)


def _like(original: Any, members: list[Any]) -> Any:
    """The members in an object, if the original is one."""
    if isinstance(original, dict):
        return dict(zip([*original, "wrong"], members, strict=False))
    return members


# Lets that each use the one before twice would double the size every time.
_MOST_NODES = 2000


def written_out(lines: Iterable[Constraint]) -> Iterator[tuple[Constraint, Constraint | None]]:
    """Each constraint, and its form without lets if it has one."""
    values: dict[str, Node | None] = {}
    schemas: tuple[str, ...] = ()
    for line in lines:
        tree = _substituted(line.tree, values)
        nodes = list(islice(walk(tree), _MOST_NODES)) if tree else []
        tree = tree if len(nodes) < _MOST_NODES else None
        if line.binds:
            values[line.binds] = None if line.key else tree
            schemas += line.schemas
        else:
            names = {
                n.args[0]: 0 for n, bound in nodes if n.op == "name" and n.args[0] not in bound
            }
            plain = line._replace(names=tuple(names.items()), schemas=(*line.schemas, *schemas))
            yield line, plain._replace(tree=tree) if tree else None


def _substituted(node: Node, values: dict[str, Node | None]) -> Node | None:
    if node.op == "name":
        return values.get(node.args[0], node)
    args = []
    for index, arg in enumerate(node.args):
        if isinstance(arg, Node):
            is_in_loop = node.op in LOOPS and index != 2
            arg = _substituted(arg, _beside(node.args[1], values) if is_in_loop else values)
            if arg is None:
                return None
        args.append(arg)
    return node._replace(args=tuple(args))


def _beside(name: str, values: dict[str, Node | None]) -> dict[str, Node | None]:
    """The lets as a loop over `name` sees them. One that reads that name cannot be moved in."""
    return {
        let: None if tree is None or any(n.args == (name,) for n, _ in walk(tree)) else tree
        for let, tree in values.items()
        if let != name
    }
