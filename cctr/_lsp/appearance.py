"""How a file looks: its colours, its outline, its folds and the alignment of its tables."""

import re
from collections.abc import Iterator, Sequence

from lsprotocol import types as lsp
from rich.cells import cell_len

from cctr._lsp.buffers import Buffer
from cctr._lsp.occurrences import Index, Use
from cctr.directives.entry import NAME
from cctr.directives.registry import REGISTRY
from cctr.model.document import CaseText, Document, Quoted, Row
from cctr.model.source import Edit, Span
from cctr.sources import format_of
from cctr.sources.layout import LaidOutLine, Zone
from cctr.sources.plain import BAR, is_rule
from cctr.syntax.decoding import decode
from cctr.syntax.expression import CONSTANTS, FUNCTIONS, KEYWORDS, TYPE_NAMES
from cctr.syntax.literals import REGEX, STRING
from cctr.syntax.placeholders import scan

_TYPES = "keyword comment class parameter variable function type string regexp number operator"
LEGEND = lsp.SemanticTokensLegend(_TYPES.split(), [])
_IN_EXPRESSION = re.compile(
    rf"(?P<string>{STRING})|(?<=matches )(?P<regexp>{REGEX})|(?P<number>[0-9]+(?:\.[0-9]+)?)"
    rf"|\.{NAME}|(?P<word>{NAME})(?P<call>(?=\s*\())?"
)
_WORDS = {
    **dict.fromkeys((*KEYWORDS, *CONSTANTS, "let"), "keyword"),
    **dict.fromkeys(TYPE_NAMES, "type"),
}

# The start and end of a piece of a line, and its type of token.
Coloured = tuple[int, int, str]


def semantic_tokens(buffer: Buffer, index: Index) -> lsp.SemanticTokens:
    """A capture is a parameter, and a name that stands for a value is a variable."""
    spans = [
        (item.whole, "parameter" if item.use in (Use.CAPTURES, Use.DEFINES) else "variable")
        for item in (index.in_file(buffer.path) if buffer.is_source else ())
    ]
    for number, line in buffer.layout.items():
        start = Span(buffer.path, number).part("", line.margin, line.margin)
        spans += ((start.part("", *place), kind) for *place, kind in _colours(line))
    data, last, done = list[int](), lsp.Position(0, 0), 0
    # Tokens may not overlap. Of two that start at one place, the name's comes first and stays.
    for (first, end), kind in sorted(
        ((buffer.offsets(s), k) for s, k in spans), key=lambda p: p[0][0]
    ):
        start_at, end_at = buffer.position(first), buffer.position(end)
        if done <= first < end and start_at.line == end_at.line:
            down = start_at.line - last.line
            across = start_at.character - (0 if down else last.character)
            length = end_at.character - start_at.character
            data += down, across, length, LEGEND.token_types.index(kind), 0
            last, done = start_at, end
    return lsp.SemanticTokens(data)


def _colours(line: LaidOutLine) -> Iterator[Coloured]:
    text, terminal = line.text, line.terminal
    whole = len(text) - len(text.lstrip()), len(text.rstrip())
    if line.zone is Zone.DELIMITER or terminal == "WHERE":
        yield *whole, "keyword"
    elif terminal == "COMMENT":
        yield *whole, "comment"
    elif terminal == "TEXT" and line.zone is Zone.HEADER:
        # The pieces of a case's name around its placeholders.
        ends = [end for offset, source, _ in scan(text) for end in (offset, offset + len(source))]
        pieces = zip([whole[0], *ends[1::2]], [*ends[::2], whole[1]], strict=True)
        yield from ((start, end, "class") for start, end in pieces)
    elif terminal == "ROW":
        yield from ((*bar.span(), "operator") for bar in re.finditer(BAR, text))
    elif terminal == "DIRECTIVE" and (name := re.search(r"%([\w-]*)", text)):
        if entry := REGISTRY.get(name[1]):
            yield *name.span(), "keyword"
            yield from _expression(text, name.end()) if entry.expressions else ()
    elif terminal in ("CONSTRAINT", "LET"):
        if terminal == "CONSTRAINT":
            yield whole[0], whole[0] + 1, "operator"
        yield from _expression(text, 0)
    elif line.zone is Zone.BLOCK:
        for offset, source, found in scan(text):
            if isinstance(found, Quoted) or re.match(r"\W+_\b", source):
                yield offset, offset + len(source), "string" if source[2] == '"' else "parameter"


def _expression(text: str, start: int) -> Iterator[Coloured]:
    for found in _IN_EXPRESSION.finditer(text, start):
        if not (word := found["word"]):
            yield from [(*found.span(), found.lastgroup)] if found.lastgroup else ()
        elif found["call"] is not None and word in FUNCTIONS:
            yield *found.span(), "function"
        else:
            yield *found.span(), _WORDS.get(word, "variable")


def name_span(buffer: Buffer, case: CaseText) -> Span:
    """Where the case's name is written. A transcript is named after its command."""
    for number in range(case.line, case.command_line + case.is_transcript):
        line = buffer.layout.get(number)
        if line and case.name and (case.is_transcript or line.text.strip() == case.name):
            start = line.margin + len(line.text) - len(line.text.lstrip())
            return Span(buffer.path, number).part("", start, start + len(line.text.strip()))
    return Span(buffer.path, case.line)


def _case_range(buffer: Buffer, case: CaseText) -> lsp.Range:
    first, last = (buffer.range(Span(buffer.path, line)) for line in (case.line, case.end))
    return lsp.Range(first.start, last.end)


def outline(buffer: Buffer) -> Iterator[lsp.DocumentSymbol]:
    for case in buffer.document.cases:
        yield lsp.DocumentSymbol(
            name=case.name or "(no name)",
            kind=lsp.SymbolKind.Function,
            range=_case_range(buffer, case),
            selection_range=buffer.range(name_span(buffer, case)),
        )


def folds(buffer: Buffer) -> Iterator[lsp.FoldingRange]:
    """A folded case still shows its name, and a folded table its heading."""
    for case in buffer.document.cases:
        tables = [(d.rows[0].span.line, d.rows[-1].span.line) for d in case.directives if d.rows]
        for lines in ((name_span(buffer, case).line, case.end), *tables):
            first, last = (buffer.range(Span(buffer.path, line)).end.line for line in lines)
            if first < last:
                yield lsp.FoldingRange(first, last)


def aligned_tables(buffer: Buffer) -> list[Edit]:
    """The edits, or none if the file would then read in any other way."""
    tables = {item.rows for case in buffer.document.cases for item in case.directives if item.rows}
    edits = sorted(edit for rows in tables for edit in _aligned(rows, buffer))
    if not edits:
        return []
    after = format_of(buffer.path).parse(decode(buffer.edited(edits), buffer.path), buffer.path)
    return edits if _without_spacing(after) == _without_spacing(buffer.document) else []


def _aligned(rows: Sequence[Row], buffer: Buffer) -> Iterator[Edit]:
    """A table whose rows differ in their number of cells is left for its author to mend."""
    if len({len(row.cells) for row in rows}) > 1:
        return
    cells = [[cell.replace("|", "\\|") for cell in row.cells] for row in rows]
    rule = cells[1] if len(rows) > 1 and is_rule(rows[1].cells) else None
    columns = zip(*(row for row in cells if row is not rule), strict=True)
    widths = [max(3 if rule else 1, *map(cell_len, column)) for column in columns]
    for row, own in zip(rows, cells, strict=True):
        padded = [
            _padded(cell, width, rule[number] if rule else "", own is rule)
            for number, (cell, width) in enumerate(zip(own, widths, strict=True))
        ]
        text = f"| {' | '.join(padded)} |"
        if text != buffer.source[slice(*buffer.offsets(row.span))]:
            yield Edit(row.span, text)


def _padded(cell: str, width: int, rule: str, is_in_rule: bool) -> str:
    if is_in_rule:
        left, right = ":" * cell.startswith(":"), ":" * cell.endswith(":")
        return left + "-" * (width - len(left + right)) + right
    gap = " " * (width - cell_len(cell))
    return gap + cell if re.fullmatch("-+:", rule) else cell + gap


def _without_spacing(document: Document) -> list[object]:
    def data(rows: Sequence[Row]) -> list[tuple[str, ...]]:
        return [row.cells for n, row in enumerate(rows) if n != 1 or not is_rule(row.cells)]

    return [
        (case.name, case.command, case.expected, [data(item.rows) for item in case.directives])
        for case in document.cases
    ]
