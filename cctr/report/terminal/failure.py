"""A failed case in colour. The words are those of every other report."""

import re
from collections.abc import Iterator
from itertools import groupby

from rich.text import Text

from cctr.model.result import CaseResult
from cctr.report.terminal.diff import diff_lines
from cctr.report.terminal.lines import folded, marked, plain
from cctr.report.wording import failure_lines

_LABEL = re.compile(r"^  (?:(?:Command|Row|Exit status|Attempts|Output):|Log of |With |where |\|)")
_COMMAND = "  Command: "


def title(mark: str, result: CaseResult) -> Text:
    line = marked(f"{mark} {result.case.label}")
    line.stylize("bold")
    return line


def failure(result: CaseResult, verbose: bool, width: int) -> Iterator[Text]:
    lines = failure_lines(result, verbose=verbose)
    if result.attempt and result.attempt.exit_status == 0:
        command = next(n for n, line in enumerate(lines) if line.startswith(_COMMAND))
        after = command + 1 + len(result.attempt.references)
        lines.insert(after, "  Exit status: 0")
    # The diff of an empty output is no lines after a blank one.
    if lines and not lines[-1]:
        lines.pop()
    for index, (is_blank, group) in enumerate(groupby(lines, lambda line: not line)):
        paragraph = list(group)
        if is_blank:
            yield Text()
        elif index and not paragraph[0].startswith("  Log of "):
            yield from (Text.assemble("  ", line) for line in diff_lines(paragraph))
        else:
            for line in paragraph:
                yield from _fact(line, width)


def _fact(text: str, width: int) -> Iterator[Text]:
    if text.startswith("  Error: "):
        yield from (plain(line, "red") for line in folded([text.replace("\n", "\n    ")], width))
        return
    first, *further = text.split("\n")
    line = plain(first)
    line.highlight_regex(_LABEL, "dim")
    yield line
    margin = " " * (len(_COMMAND) if first.startswith(_COMMAND) else 4)
    yield from (plain(margin + line) for line in further)
