"""Write the expected block that an output would have matched, for `-u`."""

import re
from collections import Counter

from cctr.authoring.update.revise_json import revised_json
from cctr.authoring.update.revise_text import (
    TextReviser,
    holds_part_of_a_directory,
    is_temporary,
    quoted,
)
from cctr.check.context import Context, Hide
from cctr.check.inspection import Judged, Remarks
from cctr.check.text import compared_text
from cctr.check.verdict import CLOSED_PIPE, Judgement, judge, why_not_to_expect, why_too_early
from cctr.directives.comparing import JSON, UNORDERED
from cctr.directives.timing import WAIT
from cctr.directives.verdicts import EXIT, SILENT
from cctr.model.document import Block, Capture, Quoted, Reference
from cctr.model.observation import Cause, Observation, Refused
from cctr.model.plan import STDIN_PATH, Case
from cctr.model.result import Revision, Status
from cctr.model.settings import Settings
from cctr.model.source import Diagnostic, Severity
from cctr.sources.strays import is_directive, stray_in_block
from cctr.syntax.block import is_todo, parse_block, seems_to_hold_a_case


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
        revision = revise(case, judged.observation, judged.judgement, judged.context, judged.hide)
    except Refused as refused:
        message = f"not updated: {refused}"
        return Remarks((Diagnostic(Severity.NOTE, "not-updated", message, case.info.span),))
    return Remarks(revision=revision)


def revise(
    case: Case, observation: Observation, judgement: Judgement, context: Context, hide: Hide
) -> Revision:
    """Raises Refused, with the reason, if the case must be left alone."""
    if is_directive(case.text.command.lstrip()):
        raise Refused("its command begins with a directive, which belongs in the header")
    directives: tuple[str, ...] = ()
    if is_todo(case.block) and not observation.cut_short:
        directives, settings = _needs(case.settings, observation)
        case = case._replace(settings=settings)
        judgement = judge(case, observation, context)
    is_silent = "%silent" in directives
    _refuse_by_kind(case, observation, judgement, is_silent)
    expected = "" if is_silent else "\n".join(_revised_lines(case, observation, context, hide))
    block, _ = parse_block(expected, case.info.span, case.constants, context.bindings)
    if any(hide(text) != text for text in (expected, _without_escapes(block))):
        raise Refused("the output holds a secret")
    if holds_part_of_a_directory(expected, context.environment):
        raise Refused("the output holds a part of a temporary path, which no other run has")
    _refuse_losses(case.block, block)
    old, new = (Counter(text.split("\n")) for text in (case.text.expected, expected))
    if stray := stray_in_block(list((old - new).elements()), list((new - old).elements())):
        raise Refused(f"{hide(stray)}; move it or delete it")
    revised = case._replace(block=block, text=case.text._replace(expected=expected))
    if misses := judge(revised, observation, context).misses:
        raise Refused(f"it would still fail: {misses[0].explain(hide).message or 'on its text'}")
    return Revision(case.info, expected, directives)


def _needs(settings: Settings, observation: Observation) -> tuple[tuple[str, ...], Settings]:
    """The directives that a new case lacks for this observation, and its settings with them."""
    directives, status = [], observation.exit_status
    if status and settings[EXIT] is None:
        if why := why_not_to_expect(status) or why_too_early(observation):
            raise Refused(why)
        directives.append(f"%exit {status}")
        settings = settings.changed(EXIT, status)
    if not observation.output and not settings[JSON]:
        directives.append("%silent")
        settings = settings.changed(SILENT, True)
    return tuple(directives), settings


def _refuse_losses(old: Block, new: Block) -> None:
    kept = Counter(part.source for part in new if not isinstance(part, str))
    for part in old:
        if isinstance(part, Capture):
            kept[part.source] -= 1
            if kept[part.source] < 0:
                raise Refused(f"the capture {part.source} would be lost")
        elif isinstance(part, Reference) and not (kept[part.source] or is_temporary(part)):
            raise Refused(f"the reference {part.source} would be lost")


def _without_escapes(block: Block) -> str:
    """The text as it reads back. What this module puts around a secret must not disguise it."""
    texts = (part.text if isinstance(part, Quoted) else part for part in block)
    text = "".join(part if isinstance(part, str) else part.source for part in texts)
    return text.replace("\\u007b", "{").replace("\\u003c", "<")


def _refuse_by_kind(
    case: Case, observation: Observation, judgement: Judgement, is_silent: bool
) -> None:
    settings = case.settings
    if observation.exit_status == CLOSED_PIPE and settings[EXIT] is None:
        raise Refused(why_not_to_expect(CLOSED_PIPE))
    reasons = {
        "it did not fail on its text alone": [m.cause for m in judgement.misses] != [Cause.TEXT],
        "it is a table case, whose rows share one block": case.row is not None,
        "it is a service": not case.action.ends,
        "it waited for a state that never came": settings[WAIT],
        "it expects no output": not is_silent and (settings[SILENT] or not case.block),
        f"the command exited {observation.exit_status}, and no %exit says that it should": (
            observation.exit_status and settings[EXIT] is None
        ),
        why_too_early(observation): observation.stopped_early,
        "the server answered with an error": observation.is_server_error,
        "there is no output, and a blank block would check none": not (
            is_silent or observation.output.strip()
        ),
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


def _revised_lines(case: Case, observation: Observation, context: Context, hide: Hide) -> list[str]:
    if case.settings[JSON]:
        return revised_json(case, observation, context, hide)
    reviser = TextReviser(case.block, context, case.text.delimiter, hide)
    output = observation.output if is_todo(case.block) else compared_text(case, observation)
    actual = output.split("\n")
    if case.settings[UNORDERED]:
        written = list(reviser.in_any_order(actual, has_head=bool(observation.head)))
    else:
        written = list(reviser.in_order(actual))
    if not written[-1].strip():
        written[-1] = quoted(written[-1])
    if observation.head and len(written) == 1 and "\n" in case.text.expected:
        raise Refused("there is no body, and a block of one line would check none")
    return written
