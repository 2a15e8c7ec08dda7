"""Write the expected block that an output would have matched, for `-u`."""

import json
import re

from cctr.authoring.revise_json import revised_json
from cctr.check.align import align, block_lines
from cctr.check.context import Context, Hide
from cctr.check.inspection import Judged, Remarks
from cctr.check.text import compared_text
from cctr.check.verdict import Judgement, judge
from cctr.directives.comparing import JSON
from cctr.directives.timing import WAIT
from cctr.directives.verdicts import EXIT, SILENT
from cctr.model.document import Block, Capture, Quoted, Reference
from cctr.model.observation import Cause, Observation, Refused
from cctr.model.plan import STDIN_PATH, Case
from cctr.model.result import Revision, Status
from cctr.model.source import Diagnostic, Severity
from cctr.syntax.block import parse_block, seems_to_hold_a_case
from cctr.syntax.placeholders import scan


def _quoted(text: str) -> str:
    return f"<<{json.dumps(text, ensure_ascii=False)}>>"


def literal_line(line: str, delimiter: int | None = None) -> str:
    """A line of a block that reads back as just this text, among delimiters of this length."""
    length = f"{{{delimiter or '3,'}}}"
    if re.fullmatch(rf"(?:={length}|-{length}|[ \t]*where)[ \t]*", line):
        return _quoted(line)
    if "<<" not in line and "{{" not in line:
        return line
    pieces, position = [], 0
    for offset, source, _ in scan(line):
        pieces += [line[position:offset], _quoted(source)]
        position = offset + len(source)
    written = "".join([*pieces, line[position:]])
    reads_back = len(list(scan(written))) * 2 == len(pieces) and '<<"' not in line
    return written if reads_back else _quoted(line)


def inspect(judged: Judged) -> Remarks | None:
    """The block for a case that failed, or a note of why there is none."""
    case = judged.case
    if judged.status is not Status.FAILED or not judged.judgement.misses:
        return None
    try:
        if case.info.file == STDIN_PATH:
            raise Refused("it came from standard input")
        if judged.is_withheld:
            raise Refused("the output may hold a secret")
        expected = revise(case, judged.observation, judged.judgement, judged.context, judged.hide)
    except Refused as refused:
        message = f"not updated: {refused}"
        return Remarks((Diagnostic(Severity.NOTE, "not-updated", message, case.info.span),))
    return Remarks(revision=Revision(case.info, expected))


def revise(
    case: Case, observation: Observation, judgement: Judgement, context: Context, hide: Hide
) -> str:
    """The new block. Raises Refused, with the reason, if the case must be left alone."""
    _refuse_by_kind(case, observation, judgement)
    written = _revised_lines(case, observation, context)
    expected = "\n".join(written)
    block, _ = parse_block(expected, case.info.span, case.constants, context.bindings)
    if any(hide(text) != text for text in (expected, _without_escapes(block))):
        raise Refused("the output holds a secret")
    kept = {part.name for part in block if isinstance(part, Capture)}
    for part in case.block:
        if isinstance(part, Capture) and part.name not in kept:
            raise Refused(f"the capture {part.source} would be lost")
        if isinstance(part, Reference) and part.source not in expected:
            raise Refused(f"the reference {part.source} would be lost")
    revised = case._replace(block=block, text=case.text._replace(expected=expected))
    if misses := judge(revised, observation, context).misses:
        raise Refused(f"it would still fail: {misses[0].explain(hide).message or 'on its text'}")
    return expected


def _without_escapes(block: Block) -> str:
    """The text as it reads back. What this module puts around a secret must not disguise it."""
    texts = (part.text if isinstance(part, Quoted) else part for part in block)
    text = "".join(part if isinstance(part, str) else part.source for part in texts)
    return text.replace("\\u007b", "{").replace("\\u003c", "<")


def _refuse_by_kind(case: Case, observation: Observation, judgement: Judgement) -> None:
    settings = case.settings
    reasons = {
        "it did not fail on its text alone": [m.cause for m in judgement.misses] != [Cause.TEXT],
        "it is a table case, whose rows share one block": case.row is not None,
        "it is a service": not case.action.ends,
        "it waited for a state that never came": settings[WAIT],
        "it expects no output": settings[SILENT] or not case.block,
        f"the command exited {observation.exit_status}, and no %exit says that it should": (
            observation.exit_status and settings[EXIT] is None
        ),
        "the server answered with an error": observation.is_server_error,
        "there is no output, and a blank block would check none": not observation.output.strip(),
        "its block may hold constraints that lack their '---'": re.search(
            r"(?m)^[ \t]*where[ \t]*$", case.text.expected
        ),
        "its block may hold a case whose delimiters are indented or of another length": (
            seems_to_hold_a_case(case.text.expected)
            and not seems_to_hold_a_case(observation.output)
        ),
    }
    for reason, applies in reasons.items():
        if applies:
            raise Refused(reason)


def _revised_lines(case: Case, observation: Observation, context: Context) -> list[str]:
    if case.settings[JSON]:
        return revised_json(case, observation, context)
    expected = block_lines(case.block, context)
    actual = compared_text(case, observation).split("\n")
    written: list[str] = []
    for rows, columns, captures in align(expected, actual):
        if captures is None:
            new = actual[columns.start : columns.stop]
            written += (literal_line(line, case.text.delimiter) for line in new)
        else:
            written += (line.source for line in expected[rows.start : rows.stop])
    if not written[-1].strip():
        written[-1] = _quoted(written[-1])
    if observation.head and len(written) == 1 and "\n" in case.text.expected:
        raise Refused("there is no body, and a block of one line would check none")
    return written
