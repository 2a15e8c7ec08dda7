"""Work out the block, or the cells, with which a case that failed would have passed."""

import re
from collections import Counter
from importlib import import_module

from cctr.authoring.update.revise_json import revised_json
from cctr.authoring.update.revise_row import revised_row
from cctr.authoring.update.revise_text import (
    TextReviser,
    holds_part_of_a_directory,
    is_temporary,
    quoted,
    refuse_to_delete_a_command,
)
from cctr.check.context import Context, Hide
from cctr.check.matching.in_order import compared_text
from cctr.check.verdict import (
    CLOSED_PIPE,
    Judged,
    Judgement,
    Remarks,
    judge,
    why_not_to_expect,
    why_too_early,
)
from cctr.directives.families.comparing import JSON, UNORDERED
from cctr.directives.families.timing import WAIT
from cctr.directives.families.verdicts import EXIT, EXPLICIT, SILENT
from cctr.model.document import Block, Capture, Quoted, Reference
from cctr.model.observation import Cause, Observation, Refused
from cctr.model.plan import STDIN_PATH, Case
from cctr.model.result import Revision, Status
from cctr.model.settings import Settings
from cctr.model.source import Diagnostic, Severity
from cctr.sources.plain import swallowed_header
from cctr.sources.strays import is_directive, stray_in_block
from cctr.syntax.block import is_todo, parse_block, seems_to_hold_a_case

_NO_OUTPUT = '<<"">>'
_NOT_TEXT_ALONE = "it did not fail on its text alone"


def inspect(judged: Judged) -> Remarks | None:
    """The revision of a case that failed, or a note of why there is none."""
    case = judged.case
    if judged.status is not Status.FAILED or not judged.judgement.misses:
        return None
    try:
        if case.info.file == STDIN_PATH:
            raise Refused("it came from standard input")
        if case.item:
            raise Refused("it has a %for, whose items share one block")
        if judged.is_withheld:
            raise Refused("the output may hold a secret")
        revision, mended = _revised(
            case, judged.observation, judged.judgement, judged.context, judged.hide
        )
    except Refused as refused:
        message = f"not updated: {refused}"
        return Remarks((Diagnostic(Severity.NOTE, "not-updated", message, case.info.span),))
    # A case that captures nothing for others may be a guard, and then it must still stop them.
    is_link = any(name in judged.used for name in (*mended.captures, *mended.members))
    return Remarks(revision=revision, mended=mended if is_link else None)


def revise(
    case: Case, observation: Observation, judgement: Judgement, context: Context, hide: Hide
) -> Revision:
    """The change that makes a case pass. Raises Refused, with the reason, if it must stay."""
    return _revised(case, observation, judgement, context, hide)[0]


def _revised(
    case: Case, observation: Observation, judgement: Judgement, context: Context, hide: Hide
) -> tuple[Revision, Judgement]:
    """The revision, and the judgement of the revised case on the same observation."""
    if foreign := case.action.foreign:
        reviser = import_module(f"{__name__}_{foreign}")
        return reviser.revise(case, observation, context, hide), Judgement((), {})
    if is_directive(case.text.command.lstrip()):
        raise Refused("its command begins with a directive, which belongs in the header")
    directives: tuple[str, ...] = ()
    if is_todo(case.block) and case.row is None and not observation.cut_short:
        directives, settings = _needs(case.settings, observation)
        case = case._replace(settings=settings)
        judgement = judge(case, observation, context)
    is_silent = bool(directives) and case.settings[SILENT]
    _refuse_by_kind(case, observation, judgement, is_silent)
    if case.row is None:
        case = _with_new_block(case, observation, context, hide, is_silent)
        # A transcript has no sign for silence, and `%explicit` takes no command without lines.
        needs_line = is_silent and case.text.is_transcript and case.settings[EXPLICIT]
        revision = Revision(case.info, _NO_OUTPUT if needs_line else case.text.expected, directives)
    else:
        cells, context = revised_row(case, observation, context, hide)
        revision = Revision(case.info, case.text.expected, cells=cells)
    judgement = judge(case, observation, context)
    if misses := judgement.misses:
        raise Refused(f"it would still fail: {misses[0].explain(hide).message or 'on its text'}")
    return revision, judgement


def _with_new_block(
    case: Case, observation: Observation, context: Context, hide: Hide, is_silent: bool
) -> Case:
    expected = "" if is_silent else "\n".join(_revised_lines(case, observation, context, hide))
    block, _ = parse_block(expected, case.info.span, case.constants, context.bindings)
    if any(hide(text) != text for text in (expected, _without_escapes(block))):
        raise Refused("the output holds a secret")
    if holds_part_of_a_directory(expected, context.environment):
        raise Refused("the output holds a part of a temporary path, which no other run has")
    _refuse_losses(case.block, block)
    old, new = (Counter(text.split("\n")) for text in (case.text.expected, expected))
    refuse_to_delete_a_command(old - new, hide)
    if stray := stray_in_block(list((old - new).elements()), list((new - old).elements())):
        raise Refused(f"{hide(stray)}; move it or delete it")
    return case._replace(block=block, text=case.text._replace(expected=expected))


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
    causes, status = [miss.cause for miss in judgement.misses], observation.exit_status
    if (
        Cause.EXIT in causes
        and status
        and not (why_not_to_expect(status) or observation.stopped_early)
    ):
        way = f"a last line [{status}]" if case.text.is_transcript else f"%exit {status}"
        raise Refused(f"{_NOT_TEXT_ALONE}; if its exit status is right, first write {way}")
    reasons = {
        _NOT_TEXT_ALONE: causes != [Cause.TEXT],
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
            _holds_a_case(case.text.expected) and not _holds_a_case(observation.output)
        ),
    }
    for reason, applies in reasons.items():
        if applies:
            raise Refused(reason)


def _holds_a_case(text: str) -> bool:
    return seems_to_hold_a_case(text) or bool(swallowed_header(text) and "\n--" in text)


def _revised_lines(case: Case, observation: Observation, context: Context, hide: Hide) -> list[str]:
    if case.settings[JSON]:
        return revised_json(case, observation, context, hide)
    reviser = TextReviser(case.block, context, case.text.delimiter, hide)
    output = observation.output if is_todo(case.block) else compared_text(case, observation)
    actual = output.split("\n")
    if case.settings[UNORDERED]:
        written = list(reviser.in_any_order(actual, fixed=len(observation.status_lines)))
    else:
        written = list(reviser.in_order(actual))
    if not written[-1].strip():
        written[-1] = quoted(written[-1])
    if len(written) == len(observation.status_lines) and "\n" in case.text.expected:
        raise Refused("there is no body, and a block of one line would check none")
    return written
