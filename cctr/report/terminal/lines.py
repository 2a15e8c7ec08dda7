"""Turn the console's plain lines into styled ones. No text is ever read as markup."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from rich.text import Text

from cctr.model.result import Status

# What a terminal would act on instead of showing it, and what reorders the text around it.
UNSAFE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

STATUS_STYLES = {
    Status.PASSED: "green",
    Status.FLAKY: "yellow",
    Status.FAILED: "bold red",
    Status.XFAILED: "yellow",
    Status.SKIPPED: "yellow",
    Status.BLOCKED: "yellow",
    Status.INTERRUPTED: "bold red",
    Status.NOT_RUN: "dim",
}
_MARK_STYLES = {"✓": "green", "✗": "bold red", "⊘": "yellow", "↺": "cyan", "⚠": "yellow"}
_TITLE_STYLES = {
    "Errors:": "bold red",
    "Parse Errors:": "bold red",
    "Failures:": "bold red",
    "Interrupted:": "bold red",
    "Blocked:": "bold yellow",
    "Warnings:": "bold yellow",
}


def safe(text: str) -> str:
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def plain(text: str, style: str = "") -> Text:
    """One line, whatever the text holds."""
    return Text.styled(safe(text), style) if style else Text(safe(text))


def fitted(text: str, width: int, style: str = "", pad: bool = False) -> Text:
    line = plain(text[: 4 * width + 4].replace("\t", " "), style)
    line.truncate(max(width, 1), overflow="ellipsis", pad=pad)
    return line


def marked(text: str) -> Text:
    """A line that may begin with a mark such as ✓, or be the title of a block."""
    line = plain(text)
    if style := _MARK_STYLES.get(text[:1]):
        line.stylize(style, 0, 1)
    elif text.endswith(":") and not text.startswith(" "):
        line.stylize(_TITLE_STYLES.get(text, "bold"))
    return line


def folded(lines: Iterable[str], width: int) -> Iterator[str]:
    """Prose, broken between words. A word, which may be a path to click on, stays whole."""
    for line in (line for text in lines for line in text.split("\n")):
        # A quoted source line must stay above its caret.
        if len(line) <= width or re.match(r" *[0-9]* \| ", line):
            yield line
            continue
        indent = " " * (len(line) - len(line.lstrip(" ")) + 4)
        yield from textwrap.wrap(
            safe(line),
            width,
            subsequent_indent=indent,
            break_long_words=False,
            break_on_hyphens=False,
        )
