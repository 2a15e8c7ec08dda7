"""Evaluate a constraint, and say why it does not hold."""

import os
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from cctr.check.arithmetic import calculate
from cctr.check.context import Context, Deadline, Hide, Miss, layered, shorten
from cctr.check.operations import FUNCTIONS, operate
from cctr.check.values import Wrong, expect, item_of, number, parse_json, show, typed
from cctr.model.document import Constraint, Node
from cctr.model.observation import Cause, JsonText, Observation, Refused
from cctr.model.result import Failure
from cctr.syntax.expression import TYPE_NAMES


class Names(dict[str, Any]):
    """The value of each name, worked out when a constraint first reads it."""

    def __init__(self, context: Context, observation: Observation, channels: Collection[str]):
        self.context = context
        self.observation = observation
        self.channels = channels

    def __missing__(self, name: str) -> Any:
        if name in self.channels and name in self.observation.channels:
            self[name] = _with_json(self.observation.channels[name](self.observation))
        elif name in self.context.bindings:
            self[name] = typed(self.context.bindings[name])
        elif name in TYPE_NAMES:
            return name
        else:
            raise Wrong(f"'{name}' has no value")
        return self[name]


def _with_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_json, value))
    try:
        return parse_json(str(value)) if isinstance(value, JsonText) else value
    except ValueError:
        return None


def check_constraint(constraint: Constraint, names: Names) -> Miss | None:
    evaluation = Evaluation(constraint, names.context)
    try:
        if expect(evaluation.value(constraint.tree, names), "bool"):
            return None
        outcome, details = "not satisfied", list(evaluation.reasons(constraint.tree, names))
    except Wrong as wrong:
        outcome, details = f"failed: {wrong}", list(wrong.details)
    except Refused as refused:
        outcome, details = f"failed: {refused}", []
    except RecursionError:
        outcome, details = "failed: it nests too deeply", []

    def explain(hide: Hide) -> Failure:
        used = sorted(name for name, _ in constraint.names if name in names)
        return Failure(
            Cause.CONSTRAINT,
            shorten(hide(f"constraint '{constraint.text}' {outcome}")),
            constraint.span,
            tuple((name, shorten(hide(show(names[name])))) for name in used),
            tuple(shorten(hide(detail)) for detail in details),
        )

    return Miss(Cause.CONSTRAINT, explain)


def _element(items: Any, key: str | int) -> str:
    return f"first failing element: [{show(key)}] is {show(items[key])}"


class Evaluation:
    def __init__(self, constraint: Constraint, context: Context) -> None:
        self.constraint = constraint
        self.context = context
        self.deadline = Deadline()

    def value(self, node: Node, names: Mapping[str, Any]) -> Any:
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
                return item_of(self.value(args[0], names), self.value(args[1], names))
            case "minus":
                return calculate("-", 0, self.value(args[0], names))
            case "not":
                return not self.holds(args[0], names)
            case "and":
                return all(self.holds(part, names) for part in args)
            case "or":
                return any(self.holds(part, names) for part in args)
            case "forall":
                return self.counterexample(node, names) is None
            case "call":
                return self.call(args[0], [self.value(arg, names) for arg in args[1:]])
        result = self.value(args[0], names)
        for symbol, operand in zip(args[1::2], args[2::2], strict=True):
            self.deadline.check()
            result = operate(symbol, result, self.value(operand, names))
        return result

    def holds(self, node: Node, names: Mapping[str, Any]) -> bool:
        return bool(expect(self.value(node, names), "bool"))

    def counterexample(
        self, node: Node, names: Mapping[str, Any]
    ) -> tuple[str, Mapping[str, Any]] | None:
        body, name, source = node.args
        items = expect(self.value(source, names), "array", "object")
        for key in sorted(items) if isinstance(items, dict) else range(len(items)):
            self.deadline.check()
            inner = layered({name: items[key]}, names)
            try:
                if not self.holds(body, inner):
                    return _element(items, key), inner
            except Wrong as wrong:
                raise Wrong(str(wrong), _element(items, key), *wrong.details) from None
        return None

    def call(self, function: str, args: list[Any]) -> Any:
        if function == "env":
            return self.context.environment.get(expect(args[0], "string"))
        if function == "conforms":
            return not self.violations(args)
        return FUNCTIONS[function](args[0])

    def violations(self, args: list[Any]) -> list[str]:
        from cctr.check.schema import violations

        path = os.path.join(os.path.dirname(self.constraint.span.path), args[1])
        return violations(args[0], path, self.context.read)

    def reasons(self, node: Node, names: Mapping[str, Any]) -> Iterator[str]:
        """Why a node is false."""
        args = node.args
        if node.op in ("group", "or"):
            for part in args:
                yield from self.reasons(part, names)
        elif node.op == "and":
            yield from self.reasons(next(p for p in args if not self.holds(p, names)), names)
        elif node.op == "forall" and (found := self.counterexample(node, names)):
            yield found[0]
            yield from self.reasons(args[0], found[1])
        elif node.op == "call" and args[0] == "conforms":
            yield from self.violations([self.value(arg, names) for arg in args[1:]])
        elif node.op == "chain":
            yield f"left:  {show(self.value(node._replace(args=args[:-2]), names))}"
            yield f"right: {show(self.value(args[-1], names))}"
