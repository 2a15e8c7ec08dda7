"""Find the cases whose shared shell was not in the state that their author meant."""

from collections.abc import Container, Iterable, Iterator

from cctr.model.plan import CaseKey
from cctr.model.result import GREEN, CaseResult, Reason

_NEW_SHELL = "new-shell"
_KEPT_FROM_RUNNING = (Reason.NO_VALUE, Reason.REQUIRED_FAILED)


def in_doubt(
    results: Iterable[CaseResult], mended: Container[CaseKey]
) -> Iterator[tuple[CaseKey, str]]:
    """Each such case with the reason. `results` are those of the cases under `%one-shell`."""
    reasons: dict[str, str] = {}
    for result in sorted(results, key=lambda result: result.case.key):
        case = result.case
        if any(found.kind == _NEW_SHELL for found in result.diagnostics):
            reasons.setdefault(case.file, f"its shared shell had ended before line {case.line}")
        if case.file in reasons:
            yield case.key, f"{reasons[case.file]}, so the output may come from the wrong state"
        elif result.why in _KEPT_FROM_RUNNING or not (result.status in GREEN or case.key in mended):
            reasons[case.file] = f"the case at line {case.line} of the same shell did not pass"
