"""The cases of setup and of `%require` that have come to stand before older cases."""

from collections.abc import Callable, Iterator, Mapping

from cctr.authoring.changes.contracts import GUARD, Contract
from cctr.directives.choosing import REQUIRE
from cctr.directives.verdicts import XFAIL
from cctr.model.change import Change, Impact
from cctr.model.plan import Role

# Whether a file that a case reads may print a guard's line.
ReadsGuard = Callable[[Contract], bool]
# The nearest gate of each sort that stands before a case.
_Gates = dict[str, Contract]


def gate_changes(
    new: list[Contract], older: Mapping[Contract, Contract], was: ReadsGuard, now: ReadsGuard
) -> Iterator[tuple[Change, Contract]]:
    """Each change with a case that it touches. `was` and `now` look into the two revisions."""
    by_file: dict[str, _Gates] = {}
    for contract in new:
        if contract.path not in by_file:
            by_file[contract.path] = _of_setups(contract, by_file)
        gates, before = by_file[contract.path], older.get(contract)
        for sort, gate in gates.items() if before else ():
            if sort == "new":
                yield Change(Impact.CHANGED, gate.span, "a new case must pass first"), contract
            elif sort == "new guard" or (before and not _stood_before(older[gate], before)):
                what = "a case can now skip others"
                yield Change(Impact.WEAKENED, gate.span, what, new=gate.name), contract
        if _can_skip(contract, now):
            gates["old guard" if before and _can_skip(before, was) else "new guard"] = contract
        elif not before and _is_gate(contract):
            gates["new"] = contract


def _of_setups(contract: Contract, by_file: Mapping[str, _Gates]) -> _Gates:
    """Teardown runs whatever became of setup."""
    scopes = () if contract.case.info.role is Role.TEARDOWN else contract.scopes()
    paths = (contract.place(scope.setup.path) for scope in scopes if scope.setup)
    return next((dict(by_file[path]) for path in paths if path in by_file), {})


def _is_gate(contract: Contract) -> bool:
    role = contract.case.info.role
    return role is Role.SETUP or (role is Role.TEST and contract.case.settings[REQUIRE])


def _can_skip(contract: Contract, reads_guard: ReadsGuard) -> bool:
    case = contract.case
    return _is_gate(contract) and (
        GUARD in case.text.command or bool(case.settings[XFAIL]) or reads_guard(contract)
    )


def _stood_before(gate: Contract, contract: Contract) -> bool:
    if gate.path == contract.path:
        return gate.span < contract.span
    names = (scope.name for scope in contract.scopes())
    return gate.case.info.role is Role.SETUP and gate.suite.name in names
