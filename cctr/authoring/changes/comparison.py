"""Pair the contracts of two revisions, and gather each change with the cases that it touches."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import chain

from cctr.authoring.changes.block_changes import block_changes, block_form, renamed_captures
from cctr.authoring.changes.file_changes import Files
from cctr.authoring.changes.header_changes import (
    directive_changes,
    directive_forms,
    idle_changes,
    row_changes,
)
from cctr.authoring.changes.surroundings import (
    gate_changes,
    order_changes,
    setting_changes,
    shell_changes,
)
from cctr.authoring.changes.where_changes import (
    constraint_changes,
    constraint_forms,
    hidden_names,
    renamed_lets,
)
from cctr.authoring.changes.written_cases import (
    GUARD,
    Contract,
    Older,
    Renames,
    line_changes,
    pair_up,
)
from cctr.model.change import Change, Finding, Impact
from cctr.model.document import Reference
from cctr.model.source import Span


def _body(item: Contract) -> Hashable:
    return item.case.text.command, block_form(item.case), constraint_forms(item.case)


def _whole(item: Contract) -> Hashable:
    cells = tuple(tuple(case.row.values()) for case in item.rows if case.row)
    return _body(item), directive_forms(item.directives()), cells


# From the surest sign that two cases are the same one to the faintest.
_KEYS: tuple[Callable[[Contract], Hashable], ...] = (
    lambda item: (item.path, item.name, item.case.text.command, item.case.text.expected),
    lambda item: (item.path, _whole(item)),
    lambda item: (item.name, _whole(item)),
    _whole,
    lambda item: (item.path, item.name),
    _body,
    lambda item: (item.name, item.case.text.command),
    lambda item: (item.path, item.case.text.command),
    lambda item: (item.folder, item.name),
)


class Comparison:
    """The contracts of two revisions, each paired with its other version if it has one."""

    def __init__(self, old: list[Contract], new: list[Contract], files: Files) -> None:
        self._old, self._new, self._files = old, new, files
        self._pairing = pair_up(old, new, _KEYS)
        self._older = {after: before for before, after in self._pairing.pairs}

    def findings(self) -> list[Finding]:
        """All changes, the most serious first."""
        counts: Counter[Change] = Counter()
        names: dict[Change, set[str]] = defaultdict(set)
        for change, contract, count in self._touched():
            counts[change] += count
            names[change].add(contract.name)
        findings = [
            Finding(change, count, "" if len(names[change]) > 1 else names[change].pop())
            for change, count in counts.items()
        ]
        old, new = self._old, self._new
        of_no_case = chain(idle_changes(old, new), self._files.others(old, new))
        findings += (Finding(change, 0, "") for change in of_no_case)
        order = list(Impact)
        return sorted(
            findings, key=lambda found: (order.index(found.change.impact), found.change.span)
        )

    def changes_of(self, before: Contract) -> list[Change]:
        """What has become of one contract of the old revision."""
        if not (after := self._newer.get(before)):
            return [Change(Impact.WEAKENED, before.span, "the case is gone")]
        return list(dict.fromkeys(change for change, _ in self._between(before, after)))

    @cached_property
    def _newer(self) -> dict[Contract, Contract]:
        return dict(self._pairing.pairs)

    def _touched(self) -> Iterator[tuple[Change, Contract, int]]:
        """Each change, with a contract that it touches and the number of its cases."""
        pairing, older, new, files = self._pairing, self._older, self._new, self._files
        for before, after in pairing.pairs:
            yield from ((change, after, count) for change, count in self._between(before, after))
        yield from _unpaired(pairing.gone, older.values(), Impact.WEAKENED, "gone")
        yield from _unpaired(pairing.added, older, Impact.ADDED, "new")
        for change, contract in chain(
            gate_changes(new, older, files.old_reads_guard, files.new_reads_guard),
            shell_changes(new, pairing.added, older),
            order_changes(self._old, new, older),
        ):
            yield change, contract, len(contract.rows)

    def _between(self, before: Contract, after: Contract) -> Iterator[tuple[Change, int]]:
        own = _changes(before, after, self._older, self._renames(before, after))
        for change in dict.fromkeys((*own, *self._files.changes(before, after))):
            yield change, len(after.rows)
        if before.case.row or after.case.row:
            yield from ((change, 1) for change in row_changes(before, after))

    def _renames(self, before: Contract, after: Contract) -> Renames:
        """The captures and lets that have a new name, in this case or in those that it reads."""
        renames: dict[str, str] = {}
        for giver in (*before.givers.values(), before):
            newer = after if giver is before else self._newer.get(giver)
            if newer and giver.case.defines != newer.case.defines:
                renames |= renamed_captures(giver.case, newer.case)
                renames |= renamed_lets(giver.case, newer.case, renames)
        return renames


def _unpaired(
    contracts: list[Contract], paired: Iterable[Contract], impact: Impact, state: str
) -> Iterator[tuple[Change, Contract, int]]:
    lasting = {contract.path for contract in paired} if contracts else set()
    sizes = Counter(contract.path for contract in contracts)
    for contract in contracts:
        change = Change(impact, Span(contract.path, 1), f"all cases of this file are {state}")
        if contract.path in lasting or sizes[contract.path] == 1:
            command = contract.case.text.command
            texts = ("", command) if impact is Impact.ADDED else (command, "")
            change = Change(impact, contract.span, f"the case is {state}", *texts)
        yield change, contract, len(contract.rows)


def _changes(before: Contract, after: Contract, older: Older, renames: Renames) -> Iterator[Change]:
    old, new = before.case, after.case
    if old.info.role is not new.info.role:
        yield Change(Impact.CHANGED, after.span, "its role", old.info.role, new.info.role)
    if old.command != new.command or old.text.command != new.text.command:
        yield from _command_changes(before, after)
    if old.block != new.block:
        yield from block_changes(old, new)
    if old.text.constraints or new.text.constraints:
        yield from constraint_changes(old, new, renames)
        if old.channels != new.channels:
            yield from hidden_names(before, after)
    yield from directive_changes(before, after, renames)
    yield from setting_changes(before, after, older)
    if before.shown or after.shown:
        yield from _shown_changes(before, after)


def _command_changes(before: Contract, after: Contract) -> Iterator[Change]:
    old, new = before.case.text, after.case.text
    span = Span(after.path, new.command_line)
    for change in line_changes(old.command, new.command, span, "the command"):
        if new.command.count(GUARD) > old.command.count(GUARD):
            change = change._replace(
                impact=Impact.WEAKENED, what="the command can now skip the case"
            )
        yield change
    if old.command == new.command:
        # The text is the same, but a name in it has lost or gained its value.
        earlier, later = (
            " ".join(part.source for part in item.case.command if isinstance(part, Reference))
            or "(none)"
            for item in (before, after)
        )
        yield Change(Impact.CHANGED, span, "the references of the command", earlier, later)


def _shown_changes(before: Contract, after: Contract) -> Iterator[Change]:
    old, new = ({file.path: file for file in item.shown} for item in (before, after))
    for path in sorted({*old, *new}):
        was, now = (side[path].text if path in side else "" for side in (old, new))
        line = (new if path in new else old)[path].line
        span, what = Span(after.path, line + 1), f"the file {path}"
        yield from line_changes(was, now, span, what)
        if was == now and (path in old) != (path in new):
            yield Change(Impact.CHANGED, span, f"{what} is {'new' if path in new else 'gone'}")
