"""Draw the console's lines in colour. No text is ever read as markup."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from rich.text import Text

from cctr.report.wording import Style, StyledLine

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


def safe(text: str) -> str:
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def plain(text: str, style: str = "") -> Text:
    """One line, whatever the text holds."""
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
            yield from (led(line._replace(text=first[len(line.lead) :])), *map(plain, further))


def led(line: StyledLine) -> Text:
    """The line in one piece, with its lead in colour."""
    return Text.assemble(plain(line.lead, _LEAD_STYLES.get(line.style, "")), plain(line.text))


def _folded(prose: str, width: int, margin: str = "") -> Iterator[str]:
    """Broken between words. A word, which may be a path to click on, stays whole."""
    for line in prose.replace("\n", f"\n{margin}").split("\n"):
        indent = " " * (len(line) - len(line.lstrip(" ")) + 4)
        wrapper = textwrap.TextWrapper(
            width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )
        yield from wrapper.wrap(safe(line)) if len(line.rstrip()) > width else [line]
