"""Read a case's header: its name, its directives and their tables."""

import re
from collections.abc import Sequence
from typing import Any

from lark import Token, Tree

from cctr.directives.registry import REGISTRY
from cctr.model.document import Directive, Row
from cctr.model.source import Diagnostic, Span, parse_error

# What separates the cells of a row.
BAR = r"(?<!\\)\|"


def span_of(token: Token, path: str) -> Span:
    """The span of a token of one line, without the white space around it."""
    line, column = token.line or 0, (token.column or 1) + len(token) - len(token.lstrip(" \t"))
    return Span(path, line, column, line, column + len(token.strip()))


def read_directive(node: Tree[Any], path: str) -> Directive:
    name, arguments = node.children
    assert isinstance(name, Token) and isinstance(arguments, Token)
    span, start = span_of(name, path), span_of(arguments, path)
    if arguments.strip():
        span = span._replace(end_column=start.end_column)
    return Directive(name.strip()[1:], arguments.strip(), span, start)


def read_heading(
    items: list[Any], path: str, errors: list[Diagnostic]
) -> tuple[str, tuple[Directive, ...]]:
    """`items` are the lines that are not blank, of which there is at least one."""
    name, items = _name(items, path, errors)
    directives: list[tuple[Directive, list[Row]]] = []
    previous = ""
    for item in items:
        kind = _kind(item)
        if kind == "directive":
            directives.append((read_directive(item, path), []))
        elif kind == "ROW" and directives:
            directives[-1][1].append(Row(_cells(item), span_of(item, path)))
        elif kind == "ROW" and previous != kind:
            errors.append(
                parse_error(
                    "a table needs '%each' above it", span_of(item, path), code="table-without-each"
                )
            )
        elif kind == "TEXT" and previous != kind:
            errors.append(_stray(item.strip(), span_of(item, path)))
        previous = kind
    return name, tuple(directive._replace(rows=tuple(rows)) for directive, rows in directives)


def _kind(item: Token | Tree[Any]) -> str:
    return item.type if isinstance(item, Token) else "directive"


def _name(items: list[Any], path: str, errors: list[Diagnostic]) -> tuple[str, list[Any]]:
    """The first line is the name whatever it looks like, unless it is plainly not."""
    place = next((n for n, item in enumerate(items) if _kind(item) != "COMMENT"), 0)
    if _kind(items[place]) != "TEXT":
        place = 0
    first = items[place]
    if isinstance(first, Token):
        return first.strip(), items[place + 1 :]
    directive = read_directive(first, path)
    if directive.name not in REGISTRY:
        return "".join(first.children).strip(), items[1:]
    hint = "the name comes first, and directives below it"
    errors.append(
        parse_error(
            "a directive stands where the name belongs", directive.span, hint, code="no-name"
        )
    )
    return "", [item for item in items if _kind(item) != "TEXT"]


def _stray(line: str, span: Span) -> Diagnostic:
    word = re.split(r"[\s(]", line, maxsplit=1)[0]
    hint = "a name takes one line; below it come directives, and comments that begin with '#'"
    error = parse_error("stray text in a case's header", span, hint, code="stray-text")
    if word in REGISTRY:
        return error._replace(hint=f"did you mean '%{word}'?").with_fix(f"%{line}")
    return error


def _cells(row: str) -> tuple[str, ...]:
    cells = re.split(BAR, row.strip()[1:])
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return tuple(cell.strip().replace("\\|", "|") for cell in cells)


def is_rule(cells: Sequence[str]) -> bool:
    """Whether a table's second row is Markdown's rule below a heading. A lone dash is data."""
    return list(cells) != ["-"] and all(re.fullmatch(r":?-+:?", cell) for cell in cells)
