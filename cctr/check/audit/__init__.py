"""`--audit`: would a passing case notice a bug? It is judged again, and nothing is run again."""

from collections.abc import Container, Iterator

from cctr.check.audit.falsify import can_fail
from cctr.check.audit.findings import Findings
from cctr.check.audit.outputs import Outputs
from cctr.check.constraints import Names
from cctr.check.context import Context, Hide, layered
from cctr.check.text import compare
from cctr.model.document import Capture, Kind
from cctr.model.observation import Observation
from cctr.model.plan import Case
from cctr.model.result import AuditScore
from cctr.model.source import Diagnostic


def audit(
    case: Case, observation: Observation, context: Context, used: Container[str], hide: Hide
) -> tuple[tuple[Diagnostic, ...], AuditScore | None]:
    """`used` are the names that some case of the suite needs. An exit check has no score."""
    values = compare(case, observation, context).captures
    bindings = layered(values, context.bindings)
    names = Names(context._replace(bindings=bindings), observation.response)
    captures = {part.name: part for part in case.block if isinstance(part, Capture)}
    outputs = Outputs(case, observation, context, values)
    findings = Findings(outputs, names, hide)
    found = [
        findings.cannot_fail(constraint)
        for constraint in case.text.constraints
        if not can_fail(constraint, names, captures)
    ]
    if error := outputs.accepted_error(names):
        found.insert(0, findings.accepts_error(error))
    else:
        found += map(findings.unchecked, _unchecked(case, captures, used))
    return tuple(found), outputs.score()


def _unchecked(case: Case, captures: dict[str, Capture], used: Container[str]) -> Iterator[Capture]:
    """A pattern is a check in itself, and a capture under `%secret` serves to hide its value."""
    read = {name for constraint in case.text.constraints for name, _ in constraint.names}
    for name, capture in captures.items():
        has_a_use = name in read or name in used or name in case.settings.secrets
        if not (has_a_use or name.startswith("_") or capture.kind is Kind.REGEX):
            yield capture
