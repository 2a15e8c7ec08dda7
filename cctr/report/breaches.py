"""Breaches of an API's description, each shown once, and the overlay that would excuse them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from cctr.model.limits import counted
from cctr.model.plan import CaseInfo
from cctr.model.result import Breach, CaseResult, Failure

EXCUSING = "Overlay that would excuse this"
_HEAD = ("overlay: 1.0.0", "info: {title: Known flaws, version: '1'}", "actions:")


def _failures(result: CaseResult) -> tuple[Failure, ...]:
    return result.attempt.failures if result.attempt else ()


def _flaws(failure: Failure) -> list[tuple[str, str]]:
    return [(one.description, one.action or one.place) for one in failure.breaches]


class SeenFlaws:
    """Remembers which case was the first to show each flaw."""

    def __init__(self) -> None:
        self._first: dict[tuple[str, str], CaseInfo] = {}

    def of(self, result: CaseResult) -> list[CaseInfo | None]:
        """For each failure of this case, the earlier case that showed its flaws, or None if new."""
        found = [_flaws(failure) for failure in _failures(result)]
        tellers = [
            self._first[flaws[0]] if flaws and all(one in self._first for one in flaws) else None
            for flaws in found
        ]
        for flaw in chain.from_iterable(found):
            self._first.setdefault(flaw, result.case)
        return tellers


def without_repeated_flaws(results: Iterable[CaseResult]) -> list[CaseResult]:
    """The failed cases, with each flaw described only by the first case that showed it.

    A case with no flaw of its own is only named there. Actions are left out, since `excusing_lines`
    gives those of all cases together.
    """
    flaws, kept = SeenFlaws(), []
    others = defaultdict(list)
    for result in results:
        case, tellers = result.case, flaws.of(result)
        if all(tellers) and (first := next(iter(tellers), None)):
            others[first.key].append(f"the same flaw fails {case.label} ({case.file}:{case.line})")
        else:
            kept.append((result, tellers))
    return [_abridged(result, tellers, others[result.case.key]) for result, tellers in kept]


def _abridged(result: CaseResult, tellers: list[CaseInfo | None], others: list[str]) -> CaseResult:
    if not (result.attempt and any(failure.breaches for failure in _failures(result))):
        return result
    *first, last = (
        failure._replace(
            details=(f"it is the flaw of {teller.label}",) if teller else failure.details,
            breaches=(),
        )
        for failure, teller in zip(_failures(result), tellers, strict=True)
    )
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
