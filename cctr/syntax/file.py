"""Parse a corpus file into a document. Every line gets a meaning or a diagnostic."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from lark import Lark, Token, Tree

from cctr.model.document import CaseText, Constraint, Directive, Document, Row
from cctr.model.source import Diagnostic, Invalid, Span, likely_spelling, parse_error, warning
from cctr.syntax.grammars import build_parser, grammar_text

_FIRST_FENCE = re.compile(r"^(===+)[ \t]*$", re.MULTILINE)
_LOST_WHERE = r"(?m)^[ \t]*where[ \t]*\n(?:\s*\n)?[ \t]*\*"
LOST_WHERE = "where-in-block"


@cache
def file_parser(delimiter: int) -> Lark:
    return build_parser(grammar_text("file").replace("{3}", f"{{{delimiter}}}"))


def parse_document(text: str, path: str, may_lack_cases: bool = False) -> Document:
    first = _FIRST_FENCE.search(text)
    if not first and ((near := _near_fences(text, path)) or not may_lack_cases):
        return Document(path, (), (), tuple(near), 0)
    reader = _Reader(path, len(first[1]) if first else 3)
    tree = file_parser(reader.delimiter).parse(text if text.endswith("\n") else text + "\n")
    preamble: Any = tree.children[0]
    directives = reader.preamble(preamble.children)
    cases = tuple(filter(None, map(reader.case, tree.children[1:])))
    return Document(path, directives, cases, tuple(reader.diagnostics), reader.delimiter)


def _near_fences(text: str, path: str) -> list[Diagnostic]:
    """A file without a fence is no corpus, unless it was plainly meant to be one."""
    if re.search(r"(?:^|\r)===+[ \t]*\r", text):
        return [parse_error("lines end in CR alone", Span(path, 1), "save with LF or CRLF")]
    indented = re.search(r"(?m)^[^\S\n]*===+[^\S\n]*$", text)
    if indented and re.search(r"(?m)^[^\S\n]*---+[^\S\n]*$", text):
        span = Span(path, 1).after(text, indented.start())
        return [parse_error("a delimiter must stand alone at the start of its line", span)]
    return []


def _trimmed(block: str) -> str:
    """A block without the blank lines at its end. The last line keeps its trailing spaces."""
    end = len(block.rstrip())
    return block[: block.index("\n", end)] if end else ""


class _Reader:
    """Turns the tree of one file into cases and diagnostics."""

    def __init__(self, path: str, delimiter: int) -> None:
        self.path = path
        self.delimiter = delimiter
        self.diagnostics: list[Diagnostic] = []

    def span(self, token: Token) -> Span:
        indent = len(token) - len(token.lstrip(" \t"))
        return Span(self.path, token.line or 0, (token.column or 1) + indent)

    def error(self, token: Token, message: str, hint: str = "") -> None:
        self.diagnostics.append(parse_error(message, self.span(token), hint))

    def directive(self, node: Tree[Any]) -> Directive:
        name, arguments = node.children
        assert isinstance(name, Token) and isinstance(arguments, Token)
        return Directive(name.strip()[1:], arguments.strip(), self.span(name), self.span(arguments))

    def preamble(self, items: list[Any]) -> tuple[Directive, ...]:
        for item in items:
            if isinstance(item, Tree) or item.type == "COMMENT":
                continue
            if item.type == "RULE":
                self.error(
                    item,
                    f"'{item.strip()}' stands above the first case",
                    f"a case begins with '{'=' * self.delimiter}'; a comment begins with '#'",
                )
            elif re.fullmatch(r"\s*===+\s*", item):
                self.error(item, "a delimiter must stand alone at the start of its line")
        return tuple(self.directive(item) for item in items if isinstance(item, Tree))

    def case(self, node: Any) -> CaseText | None:
        opening, heading, *rest = node.children
        fence, rule = "=" * self.delimiter, "-" * self.delimiter
        if node.data == "no_closing":
            hint = f"a case reads: {fence}, name, {fence}, command, {rule}, expected output"
            self.error(opening, f"this '{fence}' opens a header that no '{fence}' closes", hint)
            return None
        closing = rest.pop(0)
        if closing.type != "FENCE":
            self.mismatch(closing)
            return None
        command = rest.pop(0) if rest and rest[0].type == "BLOCK" else ""
        name, directives = self.heading(opening, heading.children)
        if node.data == "no_rule":
            self.missing_rule(closing, command)
            return None
        expected_line = rest.pop(0).line + 1
        expected = _trimmed(rest.pop(0)) if rest and isinstance(rest[0], Token) else ""
        if "where" in expected:
            self.lost_where(expected, expected_line)
        constraints = self.tail(rest[0].children[1:]) if rest else ()
        return CaseText(
            name,
            opening.line,
            directives,
            _trimmed(command),
            closing.line + 1,
            expected,
            expected_line,
            constraints,
        )

    def mismatch(self, token: Token, found: str = "", lines_down: int = 0) -> None:
        found = found or token.strip()
        message = (
            f"delimiter length mismatch: expected {self.delimiter} '{found[0]}' characters"
            f" but found {len(found)}"
        )
        span = Span(self.path, (token.line or 0) + lines_down)
        hint = "the file's first '=' line fixes the length of all its delimiters"
        self.diagnostics.append(parse_error(message, span, hint))

    def missing_rule(self, closing: Token, command: str) -> None:
        if other := re.search(r"(?m)^---+(?=[ \t]*$)", command):
            self.mismatch(closing, other[0], command.count("\n", 0, other.start()) + 1)
        else:
            rule = "-" * self.delimiter
            hint = f"end the command with a line of '{rule}', even if no output is expected"
            self.error(closing, f"no '{rule}' follows this case's command", hint)

    def heading(self, opening: Token, items: list[Any]) -> tuple[str, tuple[Directive, ...]]:
        if len(items) == 1 and isinstance(items[0], Token):
            return items[0].strip(), ()
        if not items:
            self.error(opening, "this case has no name", "write it on the next line")
            return "", ()
        name, items = self.name(items)
        directives: list[Directive] = []
        rows: list[Row] = []
        for item in reversed(items):
            if isinstance(item, Tree):
                directives.append(self.directive(item)._replace(rows=tuple(reversed(rows))))
                rows.clear()
            elif item.type == "ROW":
                rows.append(Row(_cells(item), self.span(item)))
            elif item.type == "TEXT":
                self.error(item, "stray text in a case's header", _header_hint(item))
        if rows:
            self.diagnostics.append(parse_error("a table needs '%each' above it", rows[-1].span))
        return name, tuple(reversed(directives))

    def name(self, items: list[Any]) -> tuple[str, list[Any]]:
        """The first line is the name whatever it looks like, unless it is plainly not."""
        from cctr.syntax.directives import REGISTRY

        first = items[0]
        if isinstance(first, Tree):
            if self.directive(first).name not in REGISTRY:
                return "".join(map(str, first.children)).strip(), items[1:]
            hint = "the name comes first, and directives below it"
            self.error(first.children[0], "a directive stands where the name belongs", hint)  # type: ignore[arg-type]
            return "", [item for item in items if getattr(item, "type", "") != "TEXT"]
        if first.type == "COMMENT":
            for index, item in enumerate(items):
                if getattr(item, "type", "") != "COMMENT":
                    if getattr(item, "type", "") == "TEXT":
                        return item.strip(), items[index + 1 :]
                    break
        return first.strip(), items[1:]

    def lost_where(self, expected: str, line: int) -> None:
        if found := re.search(_LOST_WHERE, expected):
            span = Span(self.path, line).after(expected, found.start())
            hint = f"put '{'-' * self.delimiter}' on the line above if these are constraints"
            message = "this 'where' is part of the expected output"
            self.diagnostics.append(warning(LOST_WHERE, message, span, hint))

    def tail(self, items: list[Token]) -> tuple[Constraint, ...]:
        items = [item for item in items if item.type != "COMMENT"]
        if not items:
            return ()
        if items[0].type == "CONSTRAINT":
            self.error(items[0], "'where' is missing above the constraints")
        elif items[0].type == "WHERE":
            items.pop(0)
        constraints = []
        in_stray_text = False
        for item in items:
            if item.type == "CONSTRAINT":
                constraints.append(self.constraint(item))
            elif not in_stray_text:
                self.stray(item)
            in_stray_text = item.type != "CONSTRAINT"
        return tuple(filter(None, constraints))

    def stray(self, item: Token) -> None:
        line = item.strip()
        if re.fullmatch("===+", line) and len(line) != self.delimiter:
            self.mismatch(item)
            return
        hint = likely_spelling(line, ["where"]) or (
            f"after a second '{'-' * self.delimiter}' come 'where' and lines that begin with '*';"
            " a comment begins with '#'"
        )
        self.error(item, "stray text after the expected output", hint)

    def constraint(self, item: Token) -> Constraint | None:
        text = item.lstrip()[1:].lstrip()
        span = Span(self.path, item.line or 0, len(item) - len(text) + 1)
        try:
            return _expression_parser()(text.rstrip(), span)
        except Invalid as invalid:
            self.diagnostics.append(invalid.at(span))
            return None


@cache
def _expression_parser() -> Callable[[str, Span], Constraint]:
    from cctr.syntax.expression import parse_constraint

    return parse_constraint


def _header_hint(line: str) -> str:
    from cctr.syntax.directives import REGISTRY

    word = re.split(r"[\s(]", line.strip(), maxsplit=1)[0]
    if word in REGISTRY:
        return f"did you mean '%{word}'?"
    return "a name takes one line; below it come directives, and comments that begin with '#'"


def _cells(row: str) -> tuple[str, ...]:
    cells = re.split(r"(?<!\\)\|", row.strip()[1:])
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return tuple(cell.strip().replace("\\|", "|") for cell in cells)
