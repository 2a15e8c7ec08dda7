"""Find the constraints that seem to judge a built-in, such as `stderr`, and read another value."""

from collections.abc import Iterator

from cctr.model.document import Capture, Node
from cctr.model.plan import Case
from cctr.model.source import Diagnostic, warning
from cctr.plan.slips.names import Visible
from cctr.syntax.expression import walk


def hidden_built_ins(case: Case, visible: Visible) -> Iterator[Diagnostic]:
    built_in, constraints = case.action.channels, case.text.constraints
    if built_in.isdisjoint(name for line in constraints for name, _ in line.names):
        return
    observed = {*case.channels, *(part.name for part in case.block if isinstance(part, Capture))}
    for line in constraints:
        for test in _tests(line.tree):
            read = {n.args[0]: n for n, bound in walk(test) if _is_free(n, bound)}
            # In `out == stdout`, the hidden name is plainly the value that is expected.
            for name in sorted(built_in.intersection(read)) if observed.isdisjoint(read) else ():
                message = f"'{name}' is {_origin(name, case, visible)}, which hides the built-in"
                hint = f"rename it, as to 'my_{name}', and write that where it is meant"
                span = line.span.after("", read[name].start)
                yield warning("hidden-built-in", message, span, hint)
        if line.binds and not observed.isdisjoint(name for name, _ in line.names):
            observed.add(line.binds)


def _is_free(node: Node, bound: frozenset[str]) -> bool:
    return node.op == "name" and node.args[0] not in bound


def _tests(node: Node) -> Iterator[Node]:
    if node.op in ("and", "or", "not", "group"):
        for part in node.args:
            yield from _tests(part)
    else:
        yield node


def _origin(name: str, case: Case, visible: Visible) -> str:
    if name in (case.row or ()):
        return "a column of the table"
    if name in case.constants:
        return "a '%let' or a port"
    home = visible.earlier.get(name, case)
    return f"the value from {home.info.file}:{home.text.line}"
