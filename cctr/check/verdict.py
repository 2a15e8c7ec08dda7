"""Decide whether one observation passes one case."""

from typing import NamedTuple

from cctr.check.context import Context, Miss, layered, miss
from cctr.check.text import Compared, compare
from cctr.model.observation import Cause, Observation, Refused
from cctr.model.plan import Binding, Case
from cctr.model.source import Diagnostic, warning

_CANNOT_RUN = {126: "a command could not be executed", 127: "a command was not found"}


class Judgement(NamedTuple):
    """The case passes if there are no `misses`. `captures` may be there even if it does not."""

    misses: tuple[Miss, ...]
    captures: dict[str, Binding]
    warnings: tuple[Diagnostic, ...] = ()


def judge(case: Case, observation: Observation, context: Context) -> Judgement:
    try:
        compared = compare(case, observation, context)
    except Refused as refused:
        compared = Compared({}, miss(Cause.ERROR, str(refused)))
    if observation.cut_short:
        return Judgement((miss(observation.cut_short, observation.problem),), compared.captures)
    found = (_check_ending(case, observation), _check_silence(case, observation), compared.miss)
    misses = tuple(filter(None, found))
    if not misses and case.text.constraints:
        misses = _check_constraints(case, observation, context, compared.captures)
    warnings = () if misses else _warnings(case, observation, compared)
    return Judgement(misses, compared.captures, warnings)


def _check_ending(case: Case, observation: Observation) -> Miss | None:
    status, wanted = observation.exit_status, case.settings.exit
    if observation.response:
        code = observation.response.status
        if case.block or 200 <= code < 300:
            return None
        return miss(Cause.EXIT, f"expected a 2xx status, got {code}")
    if status is None or status == wanted:
        return None
    if status in _CANNOT_RUN:
        return miss(Cause.EXIT, f"{_CANNOT_RUN[status]} (exit status {status})")
    if wanted is None:
        return None if case.block or status == 0 else miss(Cause.EXIT)
    if wanted == "any" or (wanted == "nonzero" and status != 0):
        return None
    return miss(Cause.EXIT, f"expected exit status {wanted}, got {status}")


def _check_silence(case: Case, observation: Observation) -> Miss | None:
    output = observation.response.text if observation.response else observation.output
    return miss(Cause.TEXT, "expected no output") if case.settings.silent and output else None


def _check_constraints(
    case: Case, observation: Observation, context: Context, captures: dict[str, Binding]
) -> tuple[Miss, ...]:
    from cctr.check.constraints import Names, check_constraint

    # What the case itself calls `response` is what its author means by that.
    is_taken = "response" in captures or "response" in (case.row or ())
    context = context._replace(bindings=layered(captures, context.bindings))
    names = Names(context, None if is_taken else observation.response)
    for constraint in case.text.constraints:
        if found := check_constraint(constraint, names):
            return (found,)
    return ()


def _warnings(case: Case, observation: Observation, compared: Compared) -> tuple[Diagnostic, ...]:
    found = []
    if observation.exit_status and case.settings.exit is None:
        message = f"the output matched, but the command exited {observation.exit_status}"
        hint = "if that is intended, say so with %exit"
        found.append(warning("nonzero-exit", message, case.info.span, hint))
    if compared.without_tabs:
        message = "the output matches only once its tabs are deleted"
        found.append(warning("tabs", message, case.info.span, "put the tabs into the block"))
    return tuple(found)
