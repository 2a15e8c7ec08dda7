"""Decide whether one observation passes one case."""

from collections.abc import Callable, Container, Mapping
from types import MappingProxyType
from typing import NamedTuple

from cctr.check.context import Context, Hide, Miss, layered, miss
from cctr.check.matching.in_order import Compared, compare
from cctr.directives.families.comparing import JSON
from cctr.directives.families.shells import ONE_SHELL
from cctr.directives.families.verdicts import EXIT, EXPLICIT, SILENT
from cctr.model.document import Capture
from cctr.model.observation import Cause, Observation, Refused
from cctr.model.plan import Binding, Case
from cctr.model.result import AuditScore, Revision, Status
from cctr.model.source import Diagnostic, warning

_CANNOT_RUN = {126: "a command could not be executed", 127: "a command was not found"}
# Whether a writer meets the closed pipe is a race, so this status is never one to expect.
CLOSED_PIPE = 141
_CLOSED_PIPE_HINT = (
    "141 means that a pipe was closed early, as by head, which fails the command under pipefail; "
    "use a reader that takes everything, such as sed -n 1p, or begin with set +o pipefail"
)


class Judgement(NamedTuple):
    """The verdict on one observation. It passes if there are no `misses`.

    A failed one may have captures too, since cleanup needs them.
    """

    misses: tuple[Miss, ...]
    # Those of the block, and plain lets.
    captures: dict[str, Binding]
    warnings: tuple[Diagnostic, ...] = ()
    # What each `let name[key]` adds, and the names of the lets that could not be worked out.
    members: Mapping[str, Mapping[str, Binding]] = MappingProxyType({})
    unbound: frozenset[str] = frozenset()


def judge(case: Case, observation: Observation, context: Context) -> Judgement:
    """Check how the command ended, its output against the block, and then the constraints."""
    try:
        compared = compare(case, observation, context)
    except Refused as refused:
        compared = Compared({}, miss(Cause.ERROR, str(refused)))
    if observation.cut_short:
        misses: tuple[Miss, ...] = (miss(observation.cut_short, observation.problem),)
    else:
        found = _check_ending(case, observation), _check_silence(case, observation), compared.miss
        misses = tuple(filter(None, found))
        if misses and observation.exit_status == CLOSED_PIPE != case.settings[EXIT]:
            misses += (miss(Cause.EXIT, _CLOSED_PIPE_HINT),)
    warnings = () if misses else _warnings(case, observation, compared)
    judgement = Judgement(misses, compared.captures, warnings)
    return (
        _with_where(case, observation, context, judgement) if case.text.constraints else judgement
    )


def salvaged(
    case: Case, observation: Observation, context: Context, judgement: Judgement
) -> Judgement:
    """A failed judgement, with the captures and lets that can still be had from the output."""
    if not judgement.misses or case.settings[JSON] or not _lacking(case, judgement.captures):
        return judgement
    from cctr.check.matching.salvage import salvage

    try:
        captures = salvage(case, observation, context)
    except Refused:
        return judgement
    return _with_where(case, observation, context, Judgement(judgement.misses, captures))


def _lacking(case: Case, captures: dict[str, Binding]) -> set[str]:
    """The names of the block's captures that have no value."""
    return {part.name for part in case.block if isinstance(part, Capture)} - captures.keys()


def _with_where(
    case: Case, observation: Observation, context: Context, judgement: Judgement
) -> Judgement:
    from cctr.check.expressions.constraints import NameValues, go_through

    misses, captures, warnings, *_ = judgement
    context = context._replace(bindings=layered(captures, context.bindings))
    names = NameValues(context, observation, case.channels)
    names.own = captures = dict(captures)
    names.unbound = _lacking(case, captures) if misses else set()
    if failed := go_through(case.text.constraints, names, bool(misses)):
        misses = (failed,)
    lets = {line.binds for line in case.text.constraints}
    idle = names.idle if case.settings[EXPLICIT] else ()
    return Judgement(
        misses,
        captures,
        () if misses else (*warnings, *names.warnings, *idle),
        names.members,
        frozenset(names.unbound & lets),
    )


def why_not_to_expect(status: int) -> str:
    """Why `-u` and `--record` must not write this status into `%exit`, or nothing if they may."""
    if status in _CANNOT_RUN:
        return f"{_CANNOT_RUN[status]} (exit status {status})"
    return _CLOSED_PIPE_HINT if status == CLOSED_PIPE else ""


def why_too_early(observation: Observation) -> str:
    """The message for a command that `set -e` ended before its last statement, or nothing."""
    place = observation.stopped_early
    return f"'set -e' stopped the command at line {place.line}, before its end" if place else ""


def _check_ending(case: Case, observation: Observation) -> Miss | None:
    status, wanted = observation.exit_status, case.settings[EXIT]
    if observation.objection and not case.block:
        return miss(Cause.EXIT, observation.objection)
    if status is None or status == wanted:
        return None
    if status in _CANNOT_RUN:
        return miss(Cause.EXIT, why_not_to_expect(status))
    if wanted is None:
        return None if case.block or status == 0 else miss(Cause.EXIT)
    if wanted == "any" or (wanted == "nonzero" and status != 0):
        return None
    return miss(Cause.EXIT, f"expected exit status {wanted}, got {status}")


def _check_silence(case: Case, observation: Observation) -> Miss | None:
    is_broken = case.settings[SILENT] and observation.content
    return miss(Cause.TEXT, "expected no output") if is_broken else None


def _warnings(case: Case, observation: Observation, compared: Compared) -> tuple[Diagnostic, ...]:
    found = []
    if observation.exit_status and case.settings[EXIT] is None:
        message = f"the output matched, but the command exited {observation.exit_status}"
        if observation.causes:
            message = f"the output matched, but {observation.causes[0].message}"
        hint = (
            why_not_to_expect(observation.exit_status) or "if that is intended, say so with %exit"
        )
        found.append(warning("nonzero-exit", message, case.info.span, hint))
    elif place := observation.stopped_early:
        message = f"{why_too_early(observation)}, so %exit checks that line and not the last"
        way = f"(exit {observation.exit_status})" if case.settings[ONE_SHELL] else "exit"
        hint = f"mend that line\nif it is meant to end the command, add '|| {way}' to it"
        found.append(warning("early-exit", message, place, hint))
    if compared.without_tabs:
        message = "the output matches only once its tabs are deleted"
        found.append(warning("tabs", message, case.info.span, "put the tabs into the block"))
    return tuple(found)


class Judged(NamedTuple):
    """The last attempt of a case, with its secrets, as `--audit` and `-u` are shown it."""

    case: Case
    status: Status
    observation: Observation
    context: Context
    judgement: Judgement
    hide: Hide
    # The names that some case of the suite needs.
    used: Container[str]
    # Whether the output may hold a secret that could not be made out.
    is_withheld: bool


class Remarks(NamedTuple):
    """What an inspector adds to a case's result."""

    diagnostics: tuple[Diagnostic, ...] = ()
    audit: AuditScore | None = None
    revision: Revision | None = None
    # The judgement of the revised case, if later cases are to go on with what that captures.
    mended: Judgement | None = None


Inspector = Callable[[Judged], Remarks | None]
