"""Work out the value of an expression, why it is false, and which keys it missed by case alone."""

import os
import time
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any

from cctr.check.context import Context, Deadline, layered
from cctr.check.expressions.functions import FUNCTIONS
from cctr.check.expressions.operators import calculate, operate
from cctr.check.expressions.values import (
    Undecided,
    Untyped,
    Wrong,
    bare,
    expect,
    item_of,
    key_text,
    number,
    show,
    text_in,
    type_name,
)
from cctr.model.document import Constraint, Node
from cctr.syntax.expression import walk

_TESTS = ("==", "contains", "startswith", "endswith", "matches")


class Miscased(Undecided):
    """The error of a test that misses a header's name only by its case, which HTTP ignores."""

    def __init__(self, left: Any, right: Any) -> None:
        super().__init__(left, right)
        self.args = ("the names of headers are in lower case, and this differs in case alone",)
        self.details = (f"write {show(_lowered(right if isinstance(right, str) else left))}",)


class Keys:
    """The keys that one constraint has looked at.

    `missed` has each test that missed a key of another object than headers, with that key.
    """

    def __init__(self) -> None:
        self.missed: dict[Node, str] = {}
        self._headers: set[str] = set()
        self._lists: list[list[str]] = []
        # With the owner itself, so that its id stays its own.
        self._spellings: dict[int, tuple[Any, dict[str, str]]] = {}

    def listed(self, owner: Node, keys: list[str]) -> None:
        """Note the result of `keys(owner)`."""
        if _are_headers(owner, keys):
            self._headers.update(keys)
        elif owner.op != "object":
            self._lists = [keys]

    def check(self, test: Node, symbol: str, left: Any, right: Any, result: Any) -> None:
        """Note or refuse a comparison that would have come out otherwise in another case."""
        is_negated = symbol == "!=" or symbol.startswith("not ")
        symbol = "==" if symbol == "!=" else symbol.removeprefix("not ")
        if symbol not in _TESTS or result is not is_negated:
            return
        left, right = bare(left), bare(right)
        if not isinstance(right, str):
            return
        if isinstance(left, dict) or any(left is keys for keys in self._lists):
            key = self._spelling(left, right) if symbol == "contains" else None
            if key and _are_headers(test.args[0], left):
                raise Miscased(left, right)
            if key:
                self.missed[test] = key
        elif self._headers and (self._is_header(left) or self._is_header(right)):
            sought = f"(?i){right}" if symbol == "matches" else right.lower()
            if isinstance(left, str | list) and operate(symbol, _lowered(left), sought):
                raise Miscased(left, right)

    def _is_header(self, value: Any) -> bool:
        names = value if isinstance(value, list) else [value]
        return all(isinstance(name, str) and name in self._headers for name in names)

    def _spelling(self, owner: Any, key: str) -> str | None:
        if id(owner) not in self._spellings:
            self._spellings[id(owner)] = owner, {name.lower(): name for name in owner}
        return self._spellings[id(owner)][1].get(key.lower())


def _are_headers(owner: Node, keys: Any) -> bool:
    """Whether the keys are the headers of a response, or of a request to a mock."""
    is_named = owner.op == "index" and owner.args[1].args == ("headers",)
    return is_named and all(key == key.lower() for key in keys)


def _lowered(value: Any) -> Any:
    value = bare(value)
    if isinstance(value, list):
        return list(map(_lowered, value))
    return value.lower() if isinstance(value, str) else value


Scope = Mapping[str, Any]
Added = Mapping[tuple[str, str], Any]


def _decide(parts: Iterable[Any], holds: Callable[[Any], bool], decisive: bool) -> bool:
    """The `or` of the parts if `decisive` is true, and else their `and`.

    A part that is undecided counts only if no other decides.
    """
    undecided = None
    for part in parts:
        try:
            if holds(part) is decisive:
                return decisive
        except Undecided as error:
            undecided = undecided or error
    if undecided:
        raise undecided
    return not decisive


class Evaluation:
    """One constraint or `let`, as it is worked out.

    `added` has what the lets above put into objects, by name and key.
    `overlooked` has each `contains` that missed a text in an untyped array or object.
    `respelt` has the original of each text that was recased or decoded, since it may be a secret.
    """

    def __init__(
        self, constraint: Constraint, context: Context, added: Added | None = None
    ) -> None:
        self.added = added or {}
        self.constraint = constraint
        self.context = context
        self.deadline = Deadline()
        self.overlooked: dict[Node, str] = {}
        # For each `forall` that was reached, whether it ever had an item.
        self._has_turned: dict[Node, bool] = {}
        self.keys = Keys()
        self.respelt: dict[str, str] = {}
        # What a let keeps may go into a command or a URL, where whole seconds are wanted.
        self.now = int(time.time()) if constraint.binds else Fraction(time.time_ns() // 1000, 10**6)

    def value(self, node: Node, names: Scope) -> Any:
        args = node.args
        match node.op:
            case "literal":
                return args[0]
            case "number":
                return number(args[0])
            case "name":
                return names[args[0]]
            case "group":
                return self.value(args[0], names)
            case "array":
                return [self.value(item, names) for item in args]
            case "object":
                pairs = zip(args[::2], args[1::2], strict=True)
                return {key.args[0]: self.value(item, names) for key, item in pairs}
            case "index":
                return self.item(args[0], args[1], names)
            case "minus":
                return calculate("-", 0, self.value(args[0], names))
            case "not":
                return not self.holds(args[0], names)
            case "and" | "or":
                return _decide(args, lambda part: self.holds(part, names), node.op == "or")
            case "forall" | "exists":
                elements = self.elements(node, names)
                return _decide(elements, lambda at: at.holds(args[0]), node.op == "exists")
            case "pick":
                picked = (at for at in self.elements(node, names) if all(map(at.holds, args[3:])))
                return [at.value(args[0]) for at in picked]
            case "call":
                return self.call(node, [self.value(arg, names) for arg in args[1:]])
        return self.chain(node, names)

    def holds(self, node: Node, names: Scope) -> bool:
        return bool(expect(self.value(node, names), "bool"))

    def item(self, owner: Node, key: Node, names: Scope) -> Any:
        # A row reads its own member without putting together those of all the rows before it.
        if self.added and owner.op == "name" and not isinstance(names, ChainMap):
            with suppress(KeyError, Wrong):
                return self.added[owner.args[0], key_text(self.value(key, names))]
        return item_of(self.value(owner, names), self.value(key, names))

    def chain(self, node: Node, names: Scope) -> Any:
        result = self.value(node.args[0], names)
        for symbol, operand in zip(node.args[1::2], node.args[2::2], strict=True):
            self.deadline.check()
            left, right = result, self.value(operand, names)
            result = operate(symbol, left, right)
            self.keys.check(node, symbol, left, right, result)
            is_missed = result is (symbol != "contains") and symbol.endswith("contains")
            if is_missed and isinstance(left, Untyped) and type_name(left) != "string":
                text = right.text if isinstance(right, Untyped) else right
                if isinstance(text, str) and text in left.text:
                    self.overlooked[node] = type_name(left)
        return result

    def elements(self, node: Node, names: Scope) -> "Iterator[_Element]":
        items = expect(self.value(node.args[2], names), "array", "object")
        if node.op == "forall":
            self._has_turned[node] = bool(items) or self._has_turned.get(node, False)
        for key in sorted(items) if isinstance(items, dict) else range(len(items)):
            self.deadline.check()
            yield _Element(self, key, items[key], layered({node.args[1]: items[key]}, names))

    def empty_loops(self) -> list[Node]:
        """The items of each `forall` whose body was never evaluated, though it was reached."""
        return [node.args[2] for node, has_turned in self._has_turned.items() if not has_turned]

    def call(self, node: Node, args: list[Any]) -> Any:
        function = node.args[0]
        if function == "now":
            return self.now
        if function == "env":
            found = self.context.environment.get(expect(args[0], "string"))
            if found is None and not args[1:] and self.is_kept(node):
                way_out = f"if it may be unset, give a default: env({show(args[0])}, null)"
                raise Wrong(f"the variable {bare(args[0])} is not set", way_out)
            return found or args[1] if args[1:] else found
        if function == "conforms":
            return not self.violations(args)
        result = FUNCTIONS[function](*args)
        if function == "keys":
            self.keys.listed(node.args[1], result)
        if function in ("lower", "upper", "unbase64") and result:
            original = text_in(args[0])
            self.respelt.setdefault(result, self.respelt.get(original, original))
        return result

    def is_kept(self, node: Node) -> bool:
        """Whether a `let` does more with this value than compare it."""
        return bool(self.constraint.binds) and not any(
            other.op == "chain" and node in other.args and other.args[1] in ("==", "!=")
            for other, _ in walk(self.constraint.tree)
        )

    def violations(self, args: list[Any]) -> list[str]:
        from cctr.check.expressions.conformance import violations

        schema = os.path.join(os.path.dirname(self.constraint.span.path), args[1])
        return violations(args[0], schema, self.context.read)

    def reasons(self, node: Node, names: Scope) -> Iterator[str]:
        """Why a node is false."""
        args = node.args
        if node.op in ("group", "or"):
            for part in args:
                yield from self.reasons(part, names)
        elif node.op == "and":
            for part in islice((part for part in args if self.is_false(part, names)), 1):
                yield from self.reasons(part, names)
        elif node.op == "forall":
            for at in self.elements(node, names):
                if self.is_false(args[0], at.names):
                    yield at.description()
                    yield from self.reasons(args[0], at.names)
                    break
        elif node.op == "exists":
            yield f"no element fits: {show(self.value(args[2], names))}"
        elif node.op == "call" and args[0] == "conforms":
            yield from self.violations([self.value(arg, names) for arg in args[1:]])
        elif node.op == "chain":
            yield f"left:  {show(self.value(node._replace(args=args[:-2]), names))}"
            yield f"right: {show(self.value(args[-1], names))}"

    def is_false(self, node: Node, names: Scope) -> bool:
        try:
            return not self.holds(node, names)
        except Undecided:
            return False


class _Element:
    """One turn of a loop. What goes wrong in it names the element."""

    def __init__(self, evaluation: Evaluation, key: str | int, item: Any, names: Scope) -> None:
        self.evaluation = evaluation
        self.key = key
        self.item = item
        self.names = names

    def description(self) -> str:
        return f"first failing element: [{show(self.key)}] is {show(self.item)}"

    def value(self, node: Node, *types: str) -> Any:
        try:
            value = self.evaluation.value(node, self.names)
            return expect(value, *types) if types else value
        except Wrong as wrong:
            wrong.details = (self.description(), *wrong.details)
            raise

    def holds(self, node: Node) -> bool:
        return bool(self.value(node, "bool"))
