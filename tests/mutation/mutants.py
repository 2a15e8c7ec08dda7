"""Small, wrong variations of a module's source."""

import ast
from copy import copy

_OPERATORS = {
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add],
    ast.Div: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}
_PAIRS = [("min", "max"), ("any", "all"), ("startswith", "endswith"), ("lower", "upper")]
_OPPOSITES = dict(_PAIRS) | {second: first for first, second in _PAIRS}


def _with(node, **fields):
    changed = copy(node)
    vars(changed).update(fields)
    return changed


def _variations(node):
    match node:
        case ast.Compare(ops=ops):
            for at, op in enumerate(ops):
                for other in _OPERATORS[type(op)]:
                    yield _with(node, ops=[*ops[:at], other(), *ops[at + 1 :]])
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op):
            yield from (_with(node, op=other()) for other in _OPERATORS.get(type(op), ()))
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.If() | ast.IfExp():
            yield from (_with(node, test=ast.Constant(value)) for value in (True, False))
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(str(value)):
            yield ast.Constant(f"~{value}")
        case ast.Name(name) if name in _OPPOSITES:
            yield _with(node, id=_OPPOSITES[name])
        case ast.Attribute(attr=name) if name in _OPPOSITES:
            yield _with(node, attr=_OPPOSITES[name])
        case ast.Expr() | ast.Raise() | ast.Break() | ast.Assign([ast.Subscript()]):
            yield ast.Pass()


def _places(parent):
    """Each node that runs, with the list or dictionary that holds it and its key there."""
    for field, value in ast.iter_fields(parent):
        holder, keys = (
            (value, range(len(value))) if isinstance(value, list) else (vars(parent), [field])
        )
        for key in () if field in ("annotation", "returns") else keys:
            node = holder[key]
            is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if isinstance(node, ast.AST) and not is_docstring:
                yield node, holder, key
                yield from _places(node)


def changes(tree):
    """Each mutant as `(holder, key, node)`: setting `holder[key] = node` makes it."""
    return [(holder, key, new) for old, holder, key in _places(tree) for new in _variations(old)]
