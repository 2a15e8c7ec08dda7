"""`--audit`: would a passing case notice a bug? It is judged again, and nothing is run again."""

from collections.abc import Container, Iterator

from cctr.authoring.audit.falsify import can_fail
from cctr.authoring.audit.findings import Findings
from cctr.authoring.audit.outputs import Outputs
from cctr.check.context import Context, Hide
from cctr.check.inspection import Judged, Remarks
from cctr.directives.environment import SECRET
from cctr.model.document import Capture, Kind
from cctr.model.observation import Observation
from cctr.model.plan import Case
from cctr.model.result import PASSING, AuditScore
from cctr.model.source import Diagnostic


def inspect(judged: Judged) -> Remarks | None:
    if judged.status not in PASSING:
        return None
    return Remarks(
        *audit(judged.case, judged.observation, judged.context, judged.used, judged.hide)
    )


def audit(
    case: Case, observation: Observation, context: Context, used: Container[str], hide: Hide
) -> tuple[tuple[Diagnostic, ...], AuditScore | None]:
    """`used` are the names that some case of the suite needs. An exit check has no score."""
    outputs = Outputs(case, observation, context)
    findings = Findings(outputs, hide)
    found = [
        findings.cannot_fail(constraint)
        for constraint in case.text.constraints
        if not can_fail(constraint, outputs.names, outputs.placeholders)
    ]
    if error := outputs.accepted_error():
        found.insert(0, findings.accepts_error(error))
    else:
        found += map(findings.unchecked, _unchecked(outputs, used))
    return tuple(found), outputs.score()


def _unchecked(outputs: Outputs, used: Container[str]) -> Iterator[Capture]:
    """A pattern is a check in itself, and a capture under `%secret` serves to hide its value."""
    for name, capture in outputs.placeholders.items():
        has_a_use = name in outputs.read or name in used or name in outputs.case.settings[SECRET]
        if not (has_a_use or name.startswith("_") or capture.kind is Kind.REGEX):
            yield capture
