"""Go through the lines under `where`: check each constraint, and bind each `let`."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from cctr.check.context import Context, Hide, Miss, shorten
from cctr.check.expressions.bindings import binding_of, member_value, with_members
from cctr.check.expressions.evaluation import Evaluation
from cctr.check.expressions.values import (
    Undecided,
    Wrong,
    key_text,
    number,
    parse_json,
    show,
    typed,
)
from cctr.model.document import Constraint, Node
from cctr.model.observation import Cause, JsonText, Observation, Refused
from cctr.model.plan import Binding
from cctr.model.result import Failure
from cctr.model.source import Diagnostic, warning
from cctr.syntax.expression import TYPE_NAMES, walk

# Of a longer value, a failure shows only the members that the line reads.
_LONG_VALUE = 300


class NameValues(dict[str, Any]):
    """The value of each name, worked out when a constraint first reads it.

    `own` and `members` are what the case has bound so far. The names in `unbound` should have got
    a value from it and did not, so an earlier one does not count.
    """

    def __init__(self, context: Context, observation: Observation, channels: Collection[str]):
        self.context = context
        self.observation = observation
        self.channels = channels
        self.own: dict[str, Binding] = {}
        self.members: dict[str, dict[str, Binding]] = {}
        self.unbound: set[str] = set()
        self.warnings: list[Diagnostic] = []
        # The further warnings that `%explicit` asks for.
        self.idle: list[Diagnostic] = []

    def __missing__(self, name: str) -> Any:
        if name in self.unbound:
            raise Wrong(f"'{name}' has no value")
        if name in self.own or name in self.members:
            self[name] = typed(self.binding(name))
        elif name in self.channels and name in self.observation.channels:
            self[name] = _as_value(self.observation.channels[name](self.observation))
        elif name in self.context.bindings:
            self[name] = typed(self.context.bindings[name])
        elif name in TYPE_NAMES:
            return name
        else:
            raise Wrong(f"'{name}' has no value")
        return self[name]

    def binding(self, name: str) -> Binding:
        """The value that the case has given to a name so far."""
        if name in self.own:
            return self.own[name]
        return with_members(self.context.bindings.get(name), self.members[name])

    def bind(self, name: str, key: str | None, value: Binding) -> None:
        self.pop(name, None)
        if key is None:
            self.unbound.discard(name)
            self.members.pop(name, None)
            self.own[name] = value
        elif name in self.own:
            self.own[name] = with_members(self.own[name], {key: value})
        else:
            self.members.setdefault(name, {})[key] = value

    def evaluation(self, constraint: Constraint) -> Evaluation:
        added = {
            (name, key): member_value(value)
            for name, members in self.members.items()
            for key, value in members.items()
            if name not in self.unbound
        }
        return Evaluation(constraint, self.context, added)


def _as_value(content: Any) -> Any:
    if isinstance(content, dict):
        return {key: _as_value(item) for key, item in content.items()}
    if isinstance(content, list):
        return list(map(_as_value, content))
    if isinstance(content, float):
        return number(f"{content:.6f}")
    try:
        return parse_json(str(content)) if isinstance(content, JsonText) else content
    except ValueError:
        return None


def go_through(lines: Sequence[Constraint], names: NameValues, is_failed: bool) -> Miss | None:
    """The failure of the first line that fails. Later lets are still bound, for cleanup."""
    first = None
    for line in lines:
        if line.binds:
            found = work_out(line, names)
        else:
            found = None if is_failed else check_constraint(line, names, lines)
        if found and not is_failed:
            first, is_failed = found, True
    return first


def check_constraint(
    constraint: Constraint, names: NameValues, beside: Sequence[Constraint] = ()
) -> Miss | None:
    evaluation = names.evaluation(constraint)

    def check() -> list[str] | None:
        if not evaluation.holds(constraint.tree, names):
            return list(evaluation.reasons(constraint.tree, names))
        names.warnings += [*_overlooked(evaluation), *_miscased(evaluation, beside)]
        names.idle += _empty_loops(evaluation)
        return None

    return _attempt(check, evaluation, names)


def work_out(let: Constraint, names: NameValues) -> Miss | None:
    """Give the name its value, for the lines below."""
    evaluation = names.evaluation(let)

    def bind() -> None:
        key = key_text(evaluation.value(let.key, names)) if let.key else None
        names.bind(let.binds, key, binding_of(evaluation.value(let.tree, names)))

    if failed := _attempt(bind, evaluation, names):
        names.pop(let.binds, None)
        names.unbound.add(let.binds)
    return failed


def evaluate(let: Constraint, context: Context) -> Binding:
    """The value that a `%let` gives its name. Raises Refused if there is none."""
    names = NameValues(context, Observation(), ())
    if failed := work_out(let, names):
        failure = failed.explain(str)
        raise Refused("; ".join([failure.message, *failure.details]))
    return names.binding(let.binds)


def _attempt(
    action: Callable[[], list[str] | None], evaluation: Evaluation, names: NameValues
) -> Miss | None:
    """Run one line, and turn its errors into a failure. `action` gives reasons if it is false."""
    line = evaluation.constraint
    try:
        outcome, details = "not satisfied", action()
    except Undecided as undecided:
        outcome, details = f"failed: {undecided}", list(undecided.details)
        if not line.binds and not any(map(_is_negative, walk(line.tree))):
            outcome, details = "not satisfied", [*undecided.sides, str(undecided)]
    except Wrong as wrong:
        outcome, details = f"failed: {wrong}", list(wrong.details)
    except Refused as refused:
        outcome, details = f"failed: {refused}", []
    except RecursionError:
        outcome, details = "failed: it nests too deeply", []
    if details is None:
        return None
    used = {name: names[name] for name, _ in sorted(line.names) if name in names}

    def explain(hide: Hide) -> Failure:
        disguised = [
            (new, hide(old)) for new, old in evaluation.respelt.items() if hide(old) != old
        ]

        def safe(text: str) -> str:
            for new, hidden in disguised:
                text = text.replace(show(new), show(hidden)).replace(new, hidden)
            return shorten(hide(text))

        def variables() -> Iterator[tuple[str, str]]:
            for name, value in used.items():
                whole = safe(show(value))
                parts = _parts_read(name, evaluation, used) if len(whole) > _LONG_VALUE else {}
                if name in parts or not parts:
                    yield name, whole
                else:
                    yield from ((safe(path), safe(show(part))) for path, part in parts.items())

        return Failure(
            Cause.CONSTRAINT,
            safe(f"{'let' if line.binds else 'constraint'} '{line.text.strip()}' {outcome}"),
            line.span,
            tuple(variables()),
            tuple(map(safe, details)),
        )

    return Miss(Cause.CONSTRAINT, explain)


def _parts_read(name: str, evaluation: Evaluation, values: dict[str, Any]) -> dict[str, Any]:
    """The members that a line reads of a name's value, by their paths, such as `a.b[0]`.

    A path ends before a key that is missing, or that differs for each item of a loop.
    """
    line = evaluation.constraint
    nodes = list(walk(line.tree))
    index_of = {id(node.args[0]): node for node, _ in nodes if node.op == "index"}
    parts = {}
    for node, bound in nodes:
        if (node.op, node.args[:1]) != ("name", (name,)) or name in bound:
            continue
        path, part = node, values[name]
        scope = {other: value for other, value in values.items() if other not in bound}
        with suppress(KeyError, Wrong, Refused):
            while longer := index_of.get(id(path)):
                path, part = longer, evaluation.value(longer, scope)
        parts[line.text[path.start : path.end]] = part
    return parts


def _is_negative(walked: tuple[Node, object]) -> bool:
    node, _ = walked
    symbols = node.args[1::2] if node.op == "chain" else ()
    return node.op in ("not", "pick") or any(s in ("!=", "not contains") for s in symbols)


def _empty_loops(evaluation: Evaluation) -> Iterator[Diagnostic]:
    line = evaluation.constraint
    for node in evaluation.empty_loops():
        items = line.text[node.start : node.end]
        message = f"this forall checked nothing, since {items} is empty"
        hint = f"if it may be empty, write: len({items}) == 0 or (... forall ...)"
        yield warning("empty-forall", message, line.span.part("", node.start, node.end), hint)


def _overlooked(evaluation: Evaluation) -> Iterator[Diagnostic]:
    """Warnings for a denial of some text that held only because the text happened to be JSON."""
    line = evaluation.constraint
    if not evaluation.overlooked or not any(map(_is_negative, walk(line.tree))):
        return
    for node, kind in evaluation.overlooked.items():
        name = line.text[node.args[0].start : node.args[0].end]
        sought = "a key" if kind == "object" else "an element"
        message = f"'{name}' holds this text, but is JSON, so 'contains' looked for {sought}"
        hint = f"capture it as 'string' to search its text, or as 'json {kind}' to seek {sought}"
        yield warning("contains-in-json", message, line.span.part("", node.start, node.end), hint)


def _miscased(evaluation: Evaluation, lines: Sequence[Constraint]) -> Iterator[Diagnostic]:
    """Warnings for a denial of a key that is there in another case, unless a line names that."""
    line = evaluation.constraint
    if not evaluation.keys.missed or not any(map(_is_negative, walk(line.tree))):
        return
    for node, key in evaluation.keys.missed.items():
        # Keys that come from the output, such as ids, may well differ in case alone.
        sought = node.args[-1]
        cell = evaluation.context.bindings.get(sought.args[0]) if sought.op == "name" else None
        is_written = sought.op == "literal" or (cell and cell.constant)
        spelt = rf'"{re.escape(key)}"|\.{re.escape(key)}\b'
        if is_written and not any(re.search(spelt, other.text) for other in lines):
            message = f"the key {show(key)} is there, and differs from this one in case alone"
            hint = f"if that is meant, also check that the object contains {show(key)}"
            yield warning("key-case", message, line.span.part("", sought.start, sought.end), hint)
