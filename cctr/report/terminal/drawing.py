"""Drawing the console's lines and matrices in colour. No text is ever read as markup."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.text import Text

from cctr.model.limits import counted
from cctr.model.result import CaseResult, Status
from cctr.report.grids import Matrix, value_of
from cctr.report.run_record import STATUS_DISPLAY
from cctr.report.wording import Style, StyledLine, signed

# What a terminal would act on instead of showing it, and what reorders the text around it.
UNSAFE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

_LEAD_STYLES = {
    Style.TITLE: "bold",
    Style.ERROR_TITLE: "bold red",
    Style.WARNING_TITLE: "bold yellow",
    Style.PASSED: "green",
    Style.FAILED: "bold red",
    Style.SKIPPED: "yellow",
    Style.UPDATED: "cyan",
    Style.FACT: "dim",
}
_DIFF_STYLES = {Style.OLD: "red", Style.NEW: "green", Style.SAME: "", Style.GAP: "dim"}
_MOST_ROWS = 50
_WIDEST_CELL = 16
_GAP = "  "


def safe(text: str) -> str:
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def plain(text: str, style: str = "") -> Text:
    """The text as one line, with an escape for each character that a terminal would act on."""
    return Text.styled(safe(text), style) if style else Text(safe(text))


def fitted(text: str, width: int, style: str = "", pad: bool = False) -> Text:
    line = plain(text[: 4 * width + 4].replace("\t", " "), style)
    line.truncate(max(width, 1), overflow="ellipsis", pad=pad)
    return line


def drawn(lines: Iterable[StyledLine], width: int) -> Iterator[Text]:
    for line in lines:
        if line.style in _DIFF_STYLES:
            text = Text.assemble("  ", plain(str(line), _DIFF_STYLES[line.style]))
            for stretch in line.marks:
                start, end = (len(f"  {line.lead}{safe(line.text[:at])}") for at in stretch)
                text.stylize("bold reverse", start, end)
            yield text
        elif line.style is Style.ERROR:
            yield from (plain(row, "red") for row in _folded(str(line), width, "    "))
        else:
            is_code = line.style in (Style.CODE, Style.FACT)
            code = str(line).replace("\n", "\n" + " " * len(line.lead)).split("\n")
            first, *further = code if is_code else _folded(str(line), width)
            yield from (
                with_coloured_lead(line._replace(text=first[len(line.lead) :])),
                *map(plain, further),
            )


def with_coloured_lead(line: StyledLine) -> Text:
    """The line in one piece, with its lead in colour."""
    return Text.assemble(plain(line.lead, _LEAD_STYLES.get(line.style, "")), plain(line.text))


def _folded(prose: str, width: int, margin: str = "") -> Iterator[str]:
    """The text broken into lines between words. A word, which may be a path, stays whole."""
    for line in prose.replace("\n", f"\n{margin}").split("\n"):
        indent = " " * (len(line) - len(line.lstrip(" ")) + 4)
        wrapper = textwrap.TextWrapper(
            width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )
        yield from wrapper.wrap(safe(line)) if len(line.rstrip()) > width else [line]


def matrix_lines(matrix: Matrix, verbose: bool, width: int) -> Iterator[Text]:
    """A `%grid` with a verdict in each cell. Columns that do not fit go into a table below."""
    yield plain(matrix.title, "bold")
    yield plain(f"{_GAP}{matrix.file}:{matrix.line}", "dim")
    rows = list(matrix.rows)
    if len(rows) > _MOST_ROWS and not verbose:
        rows = [row for row in rows if row.is_red()][:_MOST_ROWS]
    if rows:
        widths = [
            _widest([name, *(_words(row.cells[index]) for row in rows)], _WIDEST_CELL)
            for index, name in enumerate(matrix.columns)
        ]
        spare = width - len(_GAP) - sum(len(_GAP) + each for each in widths)
        labels = _widest([row.label for row in rows], max(spare, width // 3))
        for band in _bands(widths, width - len(_GAP) - labels):
            heading = [fitted(matrix.columns[n], widths[n], "bold", pad=True) for n in band]
            yield _line(fitted("", labels, pad=True), heading)
            for row in rows:
                cells = [_cell(row.cells[n], widths[n]) for n in band]
                yield _line(fitted(row.label, labels, pad=True), cells)
    if hidden := len(matrix.rows) - len(rows):
        yield plain(f"{_GAP}… {counted(hidden, 'row')} not shown; -v shows them", "dim")


def _widest(texts: list[str], most: int) -> int:
    return max(1, min(most, max(cell_len(safe(text[:200]).replace("\t", " ")) for text in texts)))


def _bands(widths: list[int], room: int) -> list[list[int]]:
    """The numbers of the columns, in groups that each fit into the room."""
    bands: list[list[int]] = []
    left = 0
    for index, width in enumerate(widths):
        if left < len(_GAP) + width:
            bands.append([])
            left = room
        bands[-1].append(index)
        left -= len(_GAP) + width
    return bands


def _words(cell: CaseResult | None) -> str:
    return str(signed(STATUS_DISPLAY[cell.status].style, value_of(cell))) if cell else ""


def _cell(cell: CaseResult | None, width: int) -> Text:
    style = STATUS_DISPLAY[cell.status].colour if cell else ""
    if cell and cell.status is Status.FAILED:
        style += " reverse"
    text = fitted(_words(cell), width, style)
    return Text.assemble(text, " " * (width - text.cell_len))


def _line(label: Text, cells: list[Text]) -> Text:
    line = Text(_GAP).join([Text(), label, *cells])
    line.rstrip()
    return line
