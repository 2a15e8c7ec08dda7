"""`--audit`: would a passing case notice a bug? It is judged again, and nothing is run again."""

from collections.abc import Container

from cctr.authoring.audit.falsify import can_fail, written_out
from cctr.authoring.audit.outputs import Outputs
from cctr.authoring.audit.weaknesses import Findings, empty_loops, swallowing, unchecked
from cctr.check.context import Context, Hide
from cctr.check.verdict import Judged, Remarks
from cctr.model.observation import Observation
from cctr.model.plan import Case
from cctr.model.result import PASSING, AuditScore
from cctr.model.source import Diagnostic


def inspect(judged: Judged) -> Remarks | None:
    """The audit's remarks on a case that passed."""
    if judged.status not in PASSING or judged.case.action.foreign:
        return None
    return Remarks(
        *audit(judged.case, judged.observation, judged.context, judged.used, judged.hide)
    )


def audit(
    case: Case, observation: Observation, context: Context, used: Container[str], hide: Hide
) -> tuple[tuple[Diagnostic, ...], AuditScore | None]:
    """What weakens a case, and its score if it checks any output.

    `used` are the names that some case of the suite needs.
    """
    outputs = Outputs(case, observation, context)
    findings = Findings(outputs, hide)
    found, sound = [], []
    for line, plain in written_out(case.text.constraints):
        if plain and not can_fail(plain, outputs.given, outputs.placeholders):
            found.append(findings.cannot_fail(line))
        else:
            sound.append(line)
    found += (findings.empty_loop(c, items) for c in sound for items in empty_loops(outputs, c))
    if error := outputs.accepted_error():
        return (findings.accepts_error(error), *found), outputs.score(hide)
    greedy = dict(swallowing(outputs))
    found += (findings.swallows_error(*pair) for pair in greedy.items())
    found += (findings.unchecked(idle) for idle in unchecked(outputs, used) if idle not in greedy)
    return tuple(found), outputs.score(hide)
