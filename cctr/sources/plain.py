"""The classic format: read the cases between lines of `===` and `---`, and write new blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Tree

from cctr.directives.registry import REGISTRY
from cctr.model.document import CaseText, Constraint, Directive, Document, Row
from cctr.model.result import Revision
from cctr.model.source import Diagnostic, Invalid, Shift, Span, parse_error, warning
from cctr.model.spelling import closest
from cctr.sources.disguises import explained, in_prose
from cctr.sources.edits import LineEdit, edited, lines_of, require_read_back
from cctr.syntax.decoding import decode
from cctr.syntax.expression import parse_constraint, parse_let
from cctr.syntax.grammars import build_parser, grammar_text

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
    """A case's name and directives, from the lines of its header that are not blank."""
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
    """The name and the lines below it. The name is the first line, unless that plainly is none."""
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


FIRST_FENCE = re.compile(r"^(===+)[ \t]*$", re.MULTILINE)
_LOST_WHERE = r"(?m)^[ \t]*where[ \t]*\n(?:[ \t]*(?:#.*)?\n)*+[ \t]*(?:\*|let[ \t])"
LOST_WHERE = "where-in-block"
# What begins each kind of line below `where`, and how the rest is read.
_UNDER_WHERE = {"CONSTRAINT": ("*", parse_constraint), "LET": ("let", parse_let)}
# Two equal lines of `=`, with a name and perhaps directives between them.
_HEADER = r"(?m)^(==+)[ \t]*\n[ \t]*[^=\s].*\n(?:[ \t]*[%|#].*\n)*+\1[ \t]*$"
# How far above a closing line its opening one is sought.
_HEADER_LENGTH = 2000
_ANY_CASE = "BARE_CASE | WHOLE_CASE"


@cache
def file_parser(delimiter: int, case_tokens: str = "") -> Lark:
    """The parser for files with delimiters of this length.

    With `case_tokens`, these terminals may stand for a case, and `case` is a second start.
    """
    grammar = grammar_text("file").replace("{3}", f"{{{delimiter}}}")
    if not case_tokens:
        return build_parser(grammar)
    grammar = grammar.replace("preamble case*", f"preamble (case | {case_tokens})*")
    return build_parser(grammar, starts=("start", "case"))


def parse(text: str, path: str, may_lack_cases: bool = False, is_edited: bool = False) -> Document:
    first = FIRST_FENCE.search(text)
    if not first and ((near := _near_fences(text, path)) or not may_lack_cases):
        return Document(path, (), (), explained(near, text, path, 0), 0)
    reader = _CorpusReader(text, path, len(first[1]) if first else 3)
    tree = _tree(text if text.endswith("\n") else text + "\n", reader.delimiter, is_edited)
    preamble: Any = tree.children[0]
    directives = reader.preamble(preamble.children)
    cases = tuple(filter(None, map(reader.case, tree.children[1:])))
    diagnostics = explained(reader.diagnostics, text, path, reader.delimiter)
    return Document(path, directives, cases, diagnostics, reader.delimiter)


def _tree(text: str, delimiter: int, is_edited: bool) -> Tree[Any]:
    """To parse each case apart takes half as long again the first time, and little after that."""
    if not is_edited:
        tree = file_parser(delimiter, "BARE_CASE").parse(text, "start")
        # Where a header seems open, its closing line may have been taken for a bare case's first.
        if not any(isinstance(node, Tree) and node.data == "no_closing" for node in tree.children):
            return tree
    return file_parser(delimiter, _ANY_CASE).parse(text, "start")


@lru_cache(maxsize=1024)
def _case_alone(text: str, path: str, delimiter: int) -> tuple[CaseText | None, list[Diagnostic]]:
    """One case and what is wrong with it, as if it began at the file's first line."""
    reader = _CorpusReader(text, path, delimiter)
    tree = file_parser(delimiter, _ANY_CASE).parse(text, "case")
    return reader.case(tree), reader.diagnostics


def _lowered(case: CaseText, lines: int) -> CaseText:
    """The same case, so many lines further down."""

    def lowered(directive: Directive) -> Directive:
        name, arguments, span, start, rows = directive
        rows = tuple([Row(row.cells, row.span.lowered(lines)) for row in rows])
        return Directive(name, arguments, span.lowered(lines), start.lowered(lines), rows)

    return case._replace(
        line=case.line + lines,
        directives=tuple(map(lowered, case.directives)),
        command_line=case.command_line + lines,
        expected_line=case.expected_line + lines,
        constraints=tuple([c._replace(span=c.span.lowered(lines)) for c in case.constraints]),
    )


def _near_fences(text: str, path: str) -> list[Diagnostic]:
    """Errors for a file without a fence that was plainly meant to be a corpus."""
    if re.search(r"(?:^|\r)===+[ \t]*\r", text):
        return [
            parse_error(
                "lines end in CR alone", Span(path, 1), "save with LF or CRLF", code="lone-cr"
            )
        ]
    indented = re.search(r"(?m)^[^\S\n]*===+[^\S\n]*$", text)
    if indented and re.search(r"(?m)^[^\S\n]*---+[^\S\n]*$", text):
        return [_not_alone(Span(path, 1).part(text, *indented.span()), indented[0].strip())]
    return []


def _not_alone(line: Span, delimiter: str) -> Diagnostic:
    message = "a delimiter must stand alone at the start of its line"
    error = parse_error(message, line, code="delimiter-not-alone")
    return error.with_fix(delimiter, Span(line.path, line.line))


def swallowed_header(block: str) -> re.Match[str] | None:
    """The last header of another length in an expected block, where it is read as output."""
    return [None, *re.finditer(_HEADER, block)][-1]


def _trimmed(block: str) -> str:
    """A block without the blank lines at its end. The last line keeps its trailing spaces."""
    end = len(block.rstrip())
    return block[: block.index("\n", end)] if end else ""


class _CorpusReader:
    """Turns the tree of one file into cases and diagnostics."""

    def __init__(self, text: str, path: str, delimiter: int) -> None:
        self.text = text
        self.path = path
        self.delimiter = delimiter
        self.diagnostics: list[Diagnostic] = []

    def error(
        self, token: Token, code: str, message: str, hint: str = "", fix: str | None = None
    ) -> None:
        found = parse_error(message, span_of(token, self.path), hint, code=code)
        self.diagnostics.append(found.with_fix(fix))

    def preamble(self, items: list[Any]) -> tuple[Directive, ...]:
        for item in items:
            if isinstance(item, Tree):
                continue
            self.diagnostics += in_prose(item.removesuffix("\n"), span_of(item, self.path))
            if item.type == "RULE":
                self.error(
                    item,
                    "stray-delimiter",
                    f"'{item.strip()}' stands above the first case",
                    f"a case begins with '{'=' * self.delimiter}'; a comment begins with '#'",
                )
            elif re.fullmatch(r"\s*===+\s*", item):
                self.diagnostics.append(_not_alone(span_of(item, self.path), item.strip()))
        lines = (item for item in items if isinstance(item, Token))
        short = [line for line in lines if re.fullmatch(r"\s*==?(?:\s+==?)*\s*", line)]
        if len(short) > 1:
            message = "a delimiter is three or more '=' with nothing between them"
            self.error(short[0], "delimiter-length", message)
        return tuple(read_directive(item, self.path) for item in items if isinstance(item, Tree))

    def case(self, node: Any) -> CaseText | None:
        if isinstance(node, Token):
            return self.bare_case(node) if node.type == "BARE_CASE" else self.whole_case(node)
        opening, heading, *rest = node.children
        if node.data == "no_closing":
            self.unclosed(opening)
            return None
        closing = rest.pop(0)
        if closing.type != "FENCE":
            self.mismatch(closing.line, closing)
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
        constraints: tuple[Constraint, ...] = ()
        if rest:
            before = len(self.diagnostics)
            constraints = self.tail(rest[0].children[1:])
            if len(self.diagnostics) > before and (header := swallowed_header(expected)):
                # The second rule is that case's own, so what follows it was misread.
                del self.diagnostics[before:]
                self.mismatch(expected_line + expected.count("\n", 0, header.start()), header[0])
        return CaseText(
            name,
            opening.line,
            directives,
            _trimmed(command),
            closing.line + 1,
            expected,
            expected_line,
            constraints,
            self.delimiter,
        )

    def whole_case(self, token: Token) -> CaseText | None:
        case, diagnostics = _case_alone(token.value, self.path, self.delimiter)
        above = (token.line or 1) - 1
        self.diagnostics += map(Shift(self.path, above).diagnostic, diagnostics)
        return case and _lowered(case, above)

    def bare_case(self, token: Token) -> CaseText:
        _, name, rest = token.split("\n", 2)
        # It begins with the closing fence, whose line break may be the one before the rule.
        above, _, expected = rest.partition(f"\n{'-' * self.delimiter}\n")
        command, line = f"{above}\n"[self.delimiter + 1 :], token.line or 0
        expected, expected_line = _trimmed(expected), line + 4 + command.count("\n")
        if "where" in expected:
            self.lost_where(expected, expected_line)
        return CaseText(
            name.strip(), line, (), _trimmed(command), line + 3, expected, expected_line, (),
            self.delimiter,
        )  # fmt: skip

    def mismatch(self, line: int, text: str, indent: int = 0) -> None:
        """Report `text`, which begins and ends with a delimiter of the wrong length."""
        found = text.split()[0]
        message = (
            f"delimiter length mismatch: expected {self.delimiter} '{found[0]}' characters"
            f" but found {len(found)}"
        )
        start, text = Span(self.path, line).part("", indent, indent), text.rstrip()
        hint = "the file's first '=' line fixes the length of all its delimiters"
        error = parse_error(message, start.rest(text), hint, code="delimiter-length")
        fix = re.sub(rf"\A{found}|{found}\Z", found[0] * self.delimiter, text)
        self.diagnostics.append(error.with_fix(fix, start.part(text, 0, len(text))))

    def missing_rule(self, closing: Token, command: str) -> None:
        if other := re.search(r"(?m)^---+(?=[ \t]*$)", command):
            self.mismatch((closing.line or 0) + 1 + command.count("\n", 0, other.start()), other[0])
        else:
            rule = "-" * self.delimiter
            hint = f"end the command with a line of '{rule}', even if no output is expected"
            self.error(closing, "no-rule", f"no '{rule}' follows this case's command", hint)

    def heading(self, opening: Token, items: list[Any]) -> tuple[str, tuple[Directive, ...]]:
        if len(items) == 1 and isinstance(items[0], Token):
            return items[0].strip(), ()
        if not items:
            self.error(opening, "no-name", "this case has no name", "write it on the next line")
            return "", ()
        return read_heading(items, self.path, self.diagnostics)

    def unclosed(self, opening: Token) -> None:
        """Report a header that never closes. Often the opening line was not quite a delimiter."""
        fence, rule = "=" * self.delimiter, "-" * self.delimiter
        start = opening.start_pos or 0
        above = self.text[max(0, start - _HEADER_LENGTH) : start].rpartition(f"\n{rule}")[2]
        near = [*re.finditer(r"(?m)^[^\w\n=]*(==+)[^\w\n=]*$", above)]
        if not near:
            hint = f"a case reads: {fence}, name, {fence}, command, {rule}, expected output"
            message = f"this '{fence}' opens a header that no '{fence}' closes"
            self.error(opening, "open-header", message, hint)
            return
        line = (opening.line or 0) - above.count("\n", near[-1].start())
        if near[-1][1] != fence:
            self.mismatch(line, near[-1][1], near[-1].start(1) - near[-1].start())
        else:
            self.diagnostics.append(_not_alone(Span(self.path, line), fence))

    def lost_where(self, expected: str, line: int) -> None:
        if found := re.search(_LOST_WHERE, expected):
            span, rule = Span(self.path, line).rest(expected, found.start()), "-" * self.delimiter
            hint = f"put '{rule}' on the line above if these are constraints"
            message = "this 'where' is part of the expected output"
            doubt = warning(LOST_WHERE, message, span, hint)
            self.diagnostics.append(doubt.with_fix(f"{rule}\nwhere"))

    def tail(self, items: list[Token]) -> tuple[Constraint, ...]:
        items = [item for item in items if item.type != "COMMENT"]
        if not items:
            return ()
        if items[0].type in _UNDER_WHERE:
            message, fix = "'where' is missing above the constraints", f"where\n{items[0].strip()}"
            self.error(items[0], "no-where", message, fix=fix)
        elif items[0].type == "WHERE":
            items.pop(0)
        constraints = []
        in_stray_text = False
        for item in items:
            if item.type in _UNDER_WHERE:
                constraints.append(self.constraint(item))
            elif not in_stray_text:
                self.stray(item)
            in_stray_text = item.type not in _UNDER_WHERE
        return tuple(filter(None, constraints))

    def stray(self, item: Token) -> None:
        line = item.strip()
        if re.fullmatch("===+", line) and len(line) != self.delimiter:
            self.mismatch(item.line or 0, line, item.index("="))
            return
        near = closest(line, ["where"]) or None
        hint = (near and "did you mean 'where'?") or (
            f"after a second '{'-' * self.delimiter}' come 'where' and lines that begin with '*'"
            " or 'let'; a comment begins with '#'"
        )
        self.error(item, "stray-text", "stray text after the expected output", hint, near)

    def constraint(self, item: Token) -> Constraint | None:
        sign, read = _UNDER_WHERE[item.type]
        text = item.lstrip().removeprefix(sign).lstrip()
        start, text = len(item) - len(text), text.rstrip()
        span = Span(self.path, item.line or 0).part("", start, start + len(text))
        try:
            return read(text, span)
        except Invalid as invalid:
            error = invalid.at(span, text)
            if sign == "*" and re.match(r"let +\w", text):
                error = error.with_fix("", Span(*span[:2]).part("", item.index(sign), start))
            self.diagnostics.append(error)
            return None


def revised(content: bytes, path: str, revisions: Iterable[Revision]) -> bytes:
    by_line = {revision.case.line: revision for revision in revisions}
    before = parse(decode(content, path), path)
    cases = (case for case in before.cases if case.line in by_line)
    result = edited(content, (e for case in cases for e in plain_edits(case, by_line[case.line])))
    require_read_back(result, before, by_line, parse)
    return result


def plain_edits(case: CaseText, revision: Revision) -> Iterator[LineEdit]:
    """The edits that give a case its new directives and block."""
    yield LineEdit(case.command_line - 1, (), revision.directives)
    yield LineEdit(case.expected_line, lines_of(case.expected), lines_of(revision.expected))
