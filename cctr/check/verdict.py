"""Decide whether one observation passes one case."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from cctr.check.constraints import Names, check_constraint
from cctr.check.context import Context, Miss, layered, miss
from cctr.check.text import Compared, compare
from cctr.directives.verdicts import EXIT, SILENT
from cctr.model.observation import Cause, Observation, Refused
from cctr.model.plan import Binding, Case
from cctr.model.source import Diagnostic, warning

_CANNOT_RUN = {126: "a command could not be executed", 127: "a command was not found"}


class Judgement(NamedTuple):
    """The verdict on one observation, which passes without `misses`. Any may have captures."""

    misses: tuple[Miss, ...]
    captures: dict[str, Binding]
    warnings: tuple[Diagnostic, ...] = ()
    # What each `let name[key]` adds, and the names of the lets that could not be worked out.
    members: Mapping[str, Mapping[str, Binding]] = MappingProxyType({})
    unbound: frozenset[str] = frozenset()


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
    status, wanted = observation.exit_status, case.settings[EXIT]
    if code := observation.head:
        # What a debt should delete may be gone already.
        if case.block or 200 <= code < 300 or (case.info.debt and code in (404, 410)):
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
    return (
        miss(Cause.TEXT, "expected no output")
        if case.settings[SILENT] and observation.written
        else None
    )


def _check_constraints(
    case: Case, observation: Observation, context: Context, captures: dict[str, Binding]
) -> tuple[Miss, ...]:
    context = context._replace(bindings=layered(captures, context.bindings))
    names = Names(context, observation, case.channels)
    for constraint in case.text.constraints:
        if found := check_constraint(constraint, names):
            return (found,)
    return ()


def _warnings(case: Case, observation: Observation, compared: Compared) -> tuple[Diagnostic, ...]:
    found = []
    if observation.exit_status and case.settings[EXIT] is None:
        message = f"the output matched, but the command exited {observation.exit_status}"
        hint = "if that is intended, say so with %exit"
        found.append(warning("nonzero-exit", message, case.info.span, hint))
    if compared.without_tabs:
        message = "the output matches only once its tabs are deleted"
        found.append(warning("tabs", message, case.info.span, "put the tabs into the block"))
    return tuple(found)
