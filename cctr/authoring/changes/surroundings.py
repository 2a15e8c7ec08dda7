"""How what comes before a case differs: its folder and setup, and the cases that run earlier."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from itertools import groupby, pairwise

from cctr.authoring.changes.written_cases import GUARD, Contract, Older
from cctr.directives.families.choosing import REQUIRE
from cctr.directives.families.shells import ONE_SHELL
from cctr.directives.families.verdicts import XFAIL
from cctr.model.change import Change, Impact
from cctr.model.document import shape_of
from cctr.model.plan import Role
from cctr.model.source import Span
from cctr.plan.discover import shown_path
from cctr.syntax.shell import Script, read

_WORD = r"[\w.:+-]+"
# These may bear on any later command, whatever it names.
_STATEFUL = (
    ".", "source", "eval", "exec", "export", "unset", "unalias", "cd", "pushd", "popd", "set",
    "shopt", "setopt", "trap", "hash",
)  # fmt: skip
# Whether a file that a case reads may print a guard's line.
ReadsGuard = Callable[[Contract], bool]
# The nearest gate of each sort that stands before a case.
_Gates = dict[str, Contract]


def setting_changes(before: Contract, after: Contract, older: Older) -> Iterator[Change]:
    """The changes of the suite that a case runs in, and of the cases that give it its values."""
    was, now = ([scope.directory for scope in item.scopes()] for item in (before, after))
    if was != now:
        what = "the suite of the case" if was[0] != now[0] else "the shared setups above the case"
        sides = (was[:1], now[:1]) if was[0] != now[0] else (was[1:], now[1:])
        texts = (", ".join(map(shown_path, side)) or "(none)" for side in sides)
        yield Change(Impact.CHANGED, Span(after.path, 1), what, *texts)
    for name in sorted(before.case.uses & after.case.uses):
        giver, new_giver = before.givers.get(name), after.givers.get(name)
        if giver is not (new_giver and older.get(new_giver, new_giver)):
            origins = (item.name if item else "a directive" for item in (giver, new_giver))
            span = (new_giver or after).span
            yield Change(Impact.CHANGED, span, f"where '{name}' comes from", *origins)


def order_changes(
    old: list[Contract], new: list[Contract], older: Older
) -> Iterator[tuple[Change, Contract]]:
    """The cases that now run after one which they came before, or in other company.

    Cases share a work directory, and those of a file much more, so any of them may need another.
    """
    ranks = {contract: rank for rank, contract in enumerate(old)}
    stayed = [
        item
        for item in new
        if item in older and older[item].suite.directory == item.suite.directory
    ]
    for _, of_suite in groupby(stayed, lambda item: item.suite.directory):
        ordered = _independent_in_old_order(list(of_suite), lambda item: ranks[older[item]])
        for first, second in pairwise(ordered):
            if ranks[older[first]] > ranks[older[second]]:
                what = f"the case now runs after '{first.name}'"
            elif (first.path == second.path) != (older[first].path == older[second].path):
                state = "now" if first.path == second.path else "no longer"
                what = f"the case is {state} in one file with '{first.name}'"
            else:
                continue
            yield Change(Impact.CHANGED, second.span, what), second


def _independent_in_old_order(
    contracts: list[Contract], rank: Callable[[Contract], int]
) -> list[Contract]:
    """Neighbours that run at once have no order, so they are put back into the old one."""
    files = []
    for _, of_file in groupby(contracts, lambda item: item.path):
        groups = groupby(of_file, lambda item: item.case.info.independent)
        files.append(
            [
                one
                for is_free, group in groups
                for one in (sorted(group, key=rank) if is_free else group)
            ]
        )
    ordered = []
    for is_free, neighbours in groupby(files, lambda file: file[0].file.independent):
        for file in sorted(neighbours, key=lambda file: rank(file[0])) if is_free else neighbours:
            ordered += file
    return ordered


def gate_changes(
    new: list[Contract], older: Older, was: ReadsGuard, now: ReadsGuard
) -> Iterator[tuple[Change, Contract]]:
    """The cases of setup and of `%require` that now stand before older cases, with those."""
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
    """The gates in the nearest setup. Teardown has none, since it runs whatever became of setup."""
    scopes = () if contract.case.info.role is Role.TEARDOWN else contract.scopes()
    paths = (scope.setup.path for scope in scopes if scope.setup)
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


def shell_changes(
    new: list[Contract], added: Iterable[Contract], lasting: Container[Contract]
) -> Iterator[tuple[Change, Contract]]:
    """What new cases leave in a shared shell, with each older case that it may bear on."""
    fresh = {contract for contract in added if contract.case.settings[ONE_SHELL]}
    # The nearest new case that defines each name, or with "" that does something to all.
    left: dict[str, Contract] = {}
    for contract in new if fresh else ():
        if not contract.case.settings[ONE_SHELL]:
            continue
        left, command = left if contract.follows else {}, contract.case.text.command
        if contract in fresh:
            left |= dict.fromkeys(_left_by(read(shape_of(contract.case.command))), contract)
        elif left and contract in lasting:
            # A name may also be used from within quotes, as by `eval` or `xargs`.
            names = {"", *re.findall(_WORD, command), *re.findall(r"\w+", command)}
            for name in sorted(names & left.keys()):
                does = f"defines '{name}'" if name else "alters the shell"
                what = f"a new case {does} for later ones"
                yield Change(Impact.CHANGED, left[name].span, what), contract


def _left_by(script: Script) -> list[str]:
    """The names that it defines, or only "" if it may bear on every later command."""
    variables = [assignment.name for assignment in script.assignments]
    if script.calls_of(*_STATEFUL) or "PATH" in variables:
        return [""]
    words = (word for call in script.calls_of("alias") for word in call.arguments)
    aliases = (word.text.lstrip("\"'").partition("=")[0] for word in words)
    return [*script.functions, *aliases, *variables]
