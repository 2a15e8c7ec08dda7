"""Write out the lets in a constraint, so that it speaks of the output itself."""

from collections.abc import Iterable, Iterator
from itertools import islice

from cctr.model.document import Constraint, Node
from cctr.syntax.expression import LOOPS, walk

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
