"""Tell a flaw of an API's description once, with the actions of an overlay that excuse it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from cctr.model.result import Breach, CaseResult, Failure
from cctr.model.units import counted

EXCUSING = "Overlay that would excuse this"
_HEAD = ("overlay: 1.0.0", "info: {title: Known flaws, version: '1'}", "actions:")


def _failures(result: CaseResult) -> tuple[Failure, ...]:
    return result.attempt.failures if result.attempt else ()


def _flaw(breach: Breach) -> tuple[str, str]:
    return breach.description, breach.action or breach.place


def told_once(results: Iterable[CaseResult]) -> list[CaseResult]:
    """The failed cases, less each that only repeats flaws. It is named under the one that tells.

    Their actions are left out too, since `excusing_lines` gives those of all cases together.
    """
    tellers: dict[tuple[str, str], list[str]] = {}
    kept: list[tuple[CaseResult, list[str]]] = []
    for result in results:
        failures, others = _failures(result), list[str]()
        flaws = [_flaw(breach) for failure in failures for breach in failure.breaches]
        if flaws and all(f.breaches for f in failures) and all(f in tellers for f in flaws):
            case = result.case
            tellers[flaws[0]].append(f"the same flaw fails {case.label} ({case.file}:{case.line})")
            continue
        kept.append((result, others))
        tellers |= {flaw: others for flaw in flaws if flaw not in tellers}
    return [_naming(result, others) for result, others in kept]


def _naming(result: CaseResult, others: list[str]) -> CaseResult:
    if not (result.attempt and any(failure.breaches for failure in _failures(result))):
        return result
    *first, last = (failure._replace(breaches=()) for failure in _failures(result))
    failures = (*first, last._replace(details=(*last.details, *others)))
    return result._replace(attempt=result.attempt._replace(failures=failures))


def excusing_lines(cases: Iterable[Iterable[Failure]]) -> Iterator[str]:
    """For each description, the YAML that excuses the failures of these cases."""
    counts: Counter[Breach] = Counter()
    for failures in cases:
        found = (one._replace(place="") for failure in failures for one in failure.breaches)
        counts.update(dict.fromkeys((one for one in found if one.action), 1))
    ordered = sorted(counts, key=lambda one: (one.description, one.overlay, one.turn))
    for (top, overlay), breaches in groupby(ordered, lambda one: (one.description, one.overlay)):
        if overlay:
            yield f"# If {top} is at fault, add these to the actions of {overlay}"
        else:
            yield f"# If {top} is at fault, save this as known.yaml,"
            yield "# and add 'with known.yaml' to its %openapi"
            yield from _HEAD
        margin = "" if overlay else "  "
        for breach in breaches:
            if counts[breach] > 1:
                yield f"{margin}# fails {counted(counts[breach], 'case')}"
            yield from (margin + line for line in breach.action.split("\n"))
