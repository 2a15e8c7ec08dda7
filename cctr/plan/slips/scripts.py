"""Find the lines of a shell command that check less than they seem to."""

import re
from collections.abc import Iterator

from cctr.directives.shells import SHELL
from cctr.model.document import shape_of
from cctr.model.plan import Case
from cctr.model.source import Diagnostic, Span, warning
from cctr.syntax.negations import negations
from cctr.syntax.request import request_line
from cctr.syntax.shell import here_documents, statements


def in_script(case: Case, has_base: bool) -> Iterator[Diagnostic]:
    if case.settings[SHELL] in ("cmd", "powershell"):
        return
    script, start = shape_of(case.command), Span(case.info.file, case.text.command_line)
    for offset in negations(script):
        message = "'set -e' passes over a command after '!', so this check cannot fail"
        hint = "write '! COMMAND || false', or end it with '|| true' if it is no check"
        yield warning("lost-negation", message, start.after(script, offset), hint)
    if "<<" in script:
        yield from _open_documents(script, start)
    if has_base:
        yield from _late_requests(case.text.command, script, start)


def _open_documents(script: str, start: Span) -> Iterator[Diagnostic]:
    for word, opener, first, end in here_documents(script):
        # These are arithmetic, or a reference that nothing defines.
        if not re.fullmatch(r"[\w.-]+", word) or re.match(r"[\w.-]+>>", script[opener:]):
            continue
        text, name = script[first:end], re.escape(word)
        near = re.search(rf"(?m)^[ \t]*{name}[ \t;]*$", text)
        again = re.search(rf"<<-?[ \t]*['\"\\]?{name}\b", text)
        hint = f"end it with a line that is exactly '{word}', without spaces around it"
        if end is None and not re.search(rf"(?m)^\t*{name}\)", text):
            message = "this here-document never ends, so the rest of the command is its text"
            hint += "\nif all the rest is meant as text, that line comes last"
            yield warning("open-here-document", message, start.after(script, opener), hint)
        elif near and again and near.start() < again.start():
            message = "this line does not end the here-document, so the lines below it are text"
            hint += "\nif the text is meant, give the here-document another word"
            span = start.after(script, first + near.start())
            yield warning("open-here-document", message, span, hint)


def _late_requests(command: str, script: str, start: Span) -> Iterator[Diagnostic]:
    # With a body below it, a request may be no shell at all.
    comments = re.match(r"(?:\s*#.*\n)*\s*", command)
    offsets = [found.start for found in statements(script)] or [comments.end() if comments else 0]
    for offset in offsets:
        line = request_line(command[offset:]) if command[:offset].strip() else None
        if line and not re.search(rf"\b{line[1]}\s*\(\)|\bfunction\s+{line[1]}\b", script):
            message = "a request must be the first line of its command, so this one goes to a shell"
            hint = (
                "move a comment above the rule, and give a command a case of its own\n"
                f"if a program is meant, quote it: '{line[1]}'"
            )
            yield warning("late-request", message, start.after(command, offset), hint)
            return
