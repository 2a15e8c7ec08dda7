"""A `console` fence: commands after `$ `, each with the output below it.

A fence that runs on a terminal, as under `%pty`, gives each command a fresh shell. A command also
goes on after a line that ends in a backslash, and each line of a here-document begins with `> `.
"""

import re
from collections.abc import Iterator
from itertools import zip_longest

from cctr.directives.families.comparing import as_at_a_terminal
from cctr.directives.families.verdicts import EXIT, exit_statuses_in
from cctr.model.document import CaseText, Directive, shape_of
from cctr.model.result import Revision
from cctr.model.source import Diagnostic, Shift, Span, parse_error, warning
from cctr.sources.disguises import disguise
from cctr.sources.edits import LineEdit, lines_of
from cctr.sources.markdown.fences import Fence
from cctr.syntax.block import ANY_LINES
from cctr.syntax.placeholders import split_template
from cctr.syntax.shell import read

_PROMPT = r"\$[ \t]"
_CONTINUATION = r">(?: |$)"
_STATUS = r"\[(25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])\][ \t]*$"
_ELLIPSIS = r"\.\.\.[ \t]*$"
_NAME_LENGTH = 72

Directives = tuple[Directive, ...]


def console_cases(
    fence: Fence, path: str, inherited: Directives, diagnostics: list[Diagnostic]
) -> Iterator[CaseText]:
    lines = _without_blank_end(fence.text.split("\n"))
    # A pasted session often ends with the prompt that came next.
    if lines and lines[-1] == "$":
        lines.pop()
    starts = [n for n, line in enumerate(lines) if re.match(_PROMPT, line)]
    first = Span(path, fence.line + 1)
    strays = _stray_lines(lines, starts[0] if starts else len(lines), first)
    diagnostics += map(Shift(path, 0, first.line, fence.margins).diagnostic, strays)
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        own = _without_blank_end(lines[start:end])
        if "".join(own).strip() != "$":
            span = Span(path, first.line + start)
            case = _case(own, span, inherited, fence.margins[start:end])
            if word := _open_here_document(case.command):
                message = f"this command's here-document has no line '> {word}' to end it"
                hint = "begin each of its lines with '> ', or show the file in a fence with a title"
                diagnostics.append(parse_error(message, span, hint, code="open-here-document"))
            yield case


def _open_here_document(command: str) -> str:
    """The word that would end a here-document which the command leaves open, or nothing."""
    if "<<" not in command:
        return ""
    script = read(shape_of(split_template(command, lambda _: True, has_quotes=False)))
    # With `>>` after it, the word is more likely a reference that is mistyped.
    left_open = (
        document.word
        for document in script.documents
        if document.end is None and not command.startswith(">>", document.delimiter.end)
    )
    return next(left_open, "")


def _without_blank_end(lines: list[str]) -> list[str]:
    while lines and not lines[-1].strip():
        lines.pop()
    return lines


def _stray_lines(lines: list[str], first_command: int, start: Span) -> Iterator[Diagnostic]:
    has_spoken = False
    for number, line in enumerate(lines):
        span = start._replace(line=start.line + number)
        is_comment = line.startswith("#") and first_command < len(lines)
        if found := disguise(line, _PROMPT, "a command", span):
            yield found
        elif number < first_command and line.strip() and not (is_comment or has_spoken):
            hint = "a command begins with '$ '; for text that is only shown, call the fence 'text'"
            yield warning("not-run", "this line is no command, and follows none", span, hint)
        else:
            continue
        has_spoken = True


def _case(
    lines: list[str], span: Span, inherited: Directives, margins: tuple[int, ...]
) -> CaseText:
    command = [lines[0][2:]]
    for line in lines[1:]:
        if re.match(_CONTINUATION, line):
            command.append(line[2:])
        elif (len(command[-1]) - len(command[-1].rstrip("\\"))) % 2:
            command.append(line)
        else:
            break
    block, end = lines[len(command) :], span.line + len(lines) - 1
    own: Directives = ()
    if block and (status := re.match(_STATUS, block[-1])):
        own = (EXIT.directive(status[1], span._replace(line=end)),)
        block = _without_blank_end(block[:-1])
    expected = "\n".join(ANY_LINES if re.match(_ELLIPSIS, line) else line for line in block)
    name = command[0].strip().removesuffix("\\").strip()
    prompts = [len(line) - len(text) for line, text in zip(lines, command, strict=False)]
    margins = tuple(map(sum, zip_longest(margins, prompts, fillvalue=0)))
    return CaseText(
        name=name if len(name) <= _NAME_LENGTH else f"{name[: _NAME_LENGTH - 3]}...",
        line=span.line,
        directives=own,
        command="\n".join(command),
        command_line=span.line,
        expected=expected,
        expected_line=span.line + len(command),
        constraints=(),
        delimiter=0,
        inherited=as_at_a_terminal(inherited, span, is_finished=expected.strip() != "TODO"),
        shift=Shift(span.path, 0, span.line, margins),
    )


def as_written(revision: Revision) -> Revision:
    """The revision as a transcript holds it: with look-alike signs quoted, and no `%silent`."""
    lines = lines_of(revision.expected)
    for number, line in enumerate(lines):
        signs = [_PROMPT, _ELLIPSIS]
        signs += [_CONTINUATION] if number == 0 else []
        signs += [_STATUS, r"\$$"] if number == len(lines) - 1 else []
        if found := re.match("|".join(signs), line):
            sign = found[0].rstrip()
            lines[number] = f'<<"{sign}">>{line[len(sign) :]}'
        elif delimiter := re.fullmatch(r'<<"(=+|-+)">>', line):
            lines[number] = delimiter[1]
    directives = tuple(f"%exit {status}" for status in exit_statuses_in(revision.directives))
    return revision._replace(expected="\n".join(lines), directives=directives)


def console_edits(case: CaseText, revision: Revision) -> Iterator[LineEdit]:
    statuses = [f"[{status}]" for status in exit_statuses_in(revision.directives)]
    yield LineEdit(
        case.expected_line, lines_of(case.expected), [*lines_of(revision.expected), *statuses]
    )
