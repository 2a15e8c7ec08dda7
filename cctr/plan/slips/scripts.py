"""Warnings about the lines of a shell command that check less than they seem to."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from cctr.directives.families.http import BASE
from cctr.directives.families.shells import SHELL
from cctr.model.document import shape_of
from cctr.model.plan import Case
from cctr.model.source import Diagnostic, warning
from cctr.plan.slips.names import SuiteNames, Visible, command_span, rest_of_line
from cctr.plan.slips.references import in_script
from cctr.syntax.request import request_line
from cctr.syntax.shell import Script, Statement, read

ERREXIT, PIPEFAIL = r"\+\w*e|\+o errexit", r"\+\w*o pipefail"


def in_case(case: Case, visible: Visible, names: SuiteNames) -> Iterator[Diagnostic]:
    """Warnings about a script's references, negations, here-documents and misplaced requests."""
    command = case.text.command
    if "<<" in command:
        yield from in_script(case, visible, names)
    if ("!" not in command and "\n" not in command) or case.settings[SHELL] in (
        "cmd",
        "powershell",
    ):
        return
    script = shape_of(case.command)
    for offset in negations(script) if "!" in script else ():
        message = "'set -e' passes over a command after '!', so this check cannot fail"
        hint = "write '! COMMAND || false', or end it with '|| true' if it is no check"
        yield warning("lost-negation", message, command_span(case, offset, offset + 1), hint)
    if "<<" in script:
        yield from _open_documents(case, script)
    # The settings of a shell command leave the base out, so it is looked for as it is written.
    if "\n" in script and BASE.could_claim(case.action) and BASE.among(names.directives_over(case)):
        yield from _late_requests(case, script)


def _open_documents(case: Case, script: str) -> Iterator[Diagnostic]:
    for document in read(script).documents:
        word, opener, first, end = (
            document.word,
            document.delimiter.start,
            document.start,
            document.end,
        )
        # These are references that nothing defines.
        if not re.fullmatch(r"[\w.-]+", word) or re.match(r"[\w.-]+>>", script[opener:]):
            continue
        text, name = script[first:end], re.escape(word)
        near = re.search(rf"(?m)^[ \t]*{name}[ \t;]*$", text)
        again = re.search(rf"<<-?[ \t]*['\"\\]?{name}\b", text)
        hint = f"end it with a line that is exactly '{word}', without spaces around it"
        if end is None:
            message = "this here-document never ends, so the rest of the command is its text"
            hint += "\nif all the rest is meant as text, that line comes last"
            yield warning("open-here-document", message, rest_of_line(case, opener), hint)
        elif near and again and near.start() < again.start():
            message = "this line does not end the here-document, so the lines below it are text"
            hint += "\nif the text is meant, give the here-document another word"
            span = command_span(case, first + near.start(), first + near.end())
            yield warning("open-here-document", message, span, hint).with_fix(word)


def _late_requests(case: Case, script: str) -> Iterator[Diagnostic]:
    command = case.text.command
    # With a body below it, a request may be no shell at all.
    comments = re.match(r"(?:\s*#.*\n)*\s*", command)
    offsets = [found.start for found in read(script).statements] or [
        comments.end() if comments else 0
    ]
    for offset in offsets:
        line = request_line(command[offset:]) if command[:offset].strip() else None
        if line and line[1] not in read(script).functions:
            message = "a request must be the first line of its command, so this one goes to a shell"
            hint = (
                "move a comment above the rule, and give a command a case of its own\n"
                f"if a program is meant, quote it: '{line[1]}'"
            )
            yield warning("late-request", message, rest_of_line(case, offset), hint)
            return


def negations(text: str) -> list[int]:
    """The offset of each `! command` whose status is lost, since `set -e` passes over it."""
    if "!" not in text:
        return []
    last = (statement.pipelines[-1] for statement in unheeded(read(text)))
    return [pipeline.start for pipeline in last if pipeline.is_negated]


def unheeded(script: Script) -> Iterator[Statement]:
    """The statements whose status nothing looks at, other than `set -e`."""
    return _unheeded(script, script.statements, turned_off(script, ERREXIT), last_counts=True)


def turned_off(script: Script, option: str) -> set[int]:
    """The offset of each `set` whose arguments match `ERREXIT` or `PIPEFAIL`."""
    return {
        call.start
        for call in script.calls_of("set")
        if re.search(option, " ".join(word.text for word in call.arguments))
    }


def _unheeded(
    script: Script, body: list[Statement], turn_off: set[int], last_counts: bool
) -> Iterator[Statement]:
    for number, statement in enumerate(body, 1):
        if statement.start in turn_off:
            return
        # Before `&&` or `||`, a pipeline is a condition.
        pipeline = statement.pipelines[-1]
        counts = statement.in_background or (
            last_counts if number == len(body) else _reads_status(script, body[number])
        )
        if not counts:
            yield statement
        for role, inner in () if pipeline.is_negated else pipeline.bodies:
            # A function, a subshell or a part of a pipe fails with its last statement.
            is_passed_on = counts or role != "branch" or bool(pipeline.pipes)
            if role != "condition":
                yield from _unheeded(script, inner, turn_off, is_passed_on and role != "loop")


def _reads_status(script: Script, statement: Statement) -> bool:
    first = bisect_left(script.expansions, statement.start, key=lambda word: word.start)
    last = bisect_left(script.expansions, statement.end, key=lambda word: word.start)
    return script.text[statement.start : statement.end] in ("exit", "return") or any(
        name in ("?", "PIPESTATUS") for name, _ in script.expansions[first:last]
    )
