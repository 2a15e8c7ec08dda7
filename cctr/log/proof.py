"""Which results of a part of a run stand for the result that a whole run would have."""

from collections.abc import Iterator, Mapping

from cctr.directives.choosing import REQUIRE
from cctr.directives.shells import ONE_SHELL
from cctr.model.plan import Case, CaseKey, File, Role, Suite
from cctr.model.result import PASSING, CaseResult, Reason

# A case's results, by the path of their log.
Results = dict[str, CaseResult]


def proofs(suite: Suite, logged: Mapping[CaseKey, Results]) -> Iterator[tuple[Case, Results]]:
    """Each case with its results, less those that came of the way in which the run was split."""
    from_setup: set[str] = set()
    captured: set[str] = set()
    for shared in filter(None, (outer.setup for outer in reversed(suite.outers()))):
        _in_file(shared, logged, from_setup, captured)
    for file in suite.all_files():
        lost = from_setup if file is suite.setup else set(from_setup)
        yield from _in_file(file, logged, lost, captured)


def _in_file(
    file: File, logged: Mapping[CaseKey, Results], lost: set[str], captured: set[str]
) -> list[tuple[Case, Results]]:
    """It keeps up `lost`, the names that a whole run would lack here, and `captured`."""
    proved = []
    lacks_a_required_case = False
    # The logs in which the file's one shell has missed a case.
    astray: set[str] = set()
    # The objects that lack a member in a log, since the case that adds it was left out.
    partial: set[tuple[str, str]] = set()
    for case in file.cases:
        if case.info.role is Role.TEARDOWN:
            lacks_a_value = not case.uses <= captured.union(case.constants)
        else:
            lacks_a_value = lacks_a_required_case or not lost.isdisjoint(case.uses)
        results = {}
        for log, result in logged.get(case.info.key, {}).items():
            if result.why is Reason.LEFT_OUT and not case.left_out:
                astray.update([log] if case.settings[ONE_SHELL] else ())
                partial.update((log, name) for name in case.extends)
            elif log in astray or any((log, name) in partial for name in case.uses):
                continue
            elif result.why is not Reason.NO_VALUE or lacks_a_value:
                results[log] = result
                partial -= {(log, name) for name in case.defines - case.extends}
        # A `%for` without items passes with no attempt, and captures nothing.
        if any(result.status in PASSING and result.attempt for result in results.values()):
            lost -= case.defines
            captured |= case.defines
        else:
            lost |= case.defines - (case.extends & captured)
            lacks_a_required_case |= lacks_a_value and case.settings[REQUIRE]
        proved.append((case, results))
    return proved
