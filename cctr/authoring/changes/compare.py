"""Compare the contracts of two revisions, and gather each cause with the cases that it touches."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import chain

from cctr.authoring.changes.blocks import block_changes, block_form
from cctr.authoring.changes.constraints import constraint_changes, constraint_forms, loosens
from cctr.authoring.changes.contracts import GUARD, Contract
from cctr.authoring.changes.directives import (
    directive_changes,
    directive_forms,
    idle_changes,
    weakened_by,
)
from cctr.authoring.changes.files import Files
from cctr.authoring.changes.gates import gate_changes
from cctr.authoring.changes.hunks import differing_lines
from cctr.authoring.changes.names import hidden_names
from cctr.authoring.changes.pairing import Pairing, pair_up
from cctr.authoring.changes.rows import row_changes
from cctr.authoring.changes.shells import shell_changes
from cctr.directives.environment import SECRET
from cctr.model.change import Change, Finding, Impact
from cctr.model.document import Reference
from cctr.model.source import Span

# The older self of each contract that has one.
Older = Mapping[Contract, Contract]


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


def compare(old: list[Contract], new: list[Contract], files: Files) -> list[Finding]:
    pairing = pair_up(old, new, _KEYS)
    older = {after: before for before, after in pairing.pairs}
    counts: Counter[Change] = Counter()
    names: dict[Change, set[str]] = defaultdict(set)
    gated = gate_changes(new, older, files.old_reads_guard, files.new_reads_guard)
    indirect = chain(gated, shell_changes(new, pairing.added, older))
    touched = chain(_touched(pairing, older, files), ((*it, len(it[1].rows)) for it in indirect))
    for change, contract, count in touched:
        counts[change] += count
        names[change].add(contract.name)
    findings = [
        Finding(change, count, "" if len(names[change]) > 1 else names[change].pop())
        for change, count in counts.items()
    ]
    of_no_case = chain(idle_changes(old, new), files.others(old, new))
    findings += (Finding(change, 0, "") for change in of_no_case)
    order = list(Impact)
    return sorted(findings, key=lambda found: (order.index(found.change.impact), found.change.span))


def _touched(
    pairing: Pairing[Contract], older: Older, files: Files
) -> Iterator[tuple[Change, Contract, int]]:
    for before, after in pairing.pairs:
        for change in dict.fromkeys(
            (*_changes(before, after, older), *files.changes(before, after))
        ):
            yield change, after, len(after.rows)
        if before.case.row or after.case.row:
            yield from ((change, after, 1) for change in row_changes(before, after))
    yield from _unpaired(pairing.gone, older.values(), Impact.WEAKENED, "gone")
    yield from _unpaired(pairing.added, older, Impact.ADDED, "new")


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


def _changes(before: Contract, after: Contract, older: Older) -> Iterator[Change]:
    old, new = before.case, after.case
    if old.info.role is not new.info.role:
        yield Change(Impact.CHANGED, after.span, "its role", old.info.role, new.info.role)
    if old.command != new.command or old.text.command != new.text.command:
        yield from _command_changes(before, after)
    if old.block != new.block:
        yield from block_changes(old, new)
    if old.text.constraints or new.text.constraints:
        yield from constraint_changes(old, new)
        if old.channels != new.channels:
            yield from hidden_names(before, after)
    for change in directive_changes(before, after):
        is_weaker = change.old and (_is_laxer_let(change, after) or _bares(change, before, after))
        yield change._replace(impact=Impact.WEAKENED) if is_weaker else change
    yield from _past_changes(before, after, older)
    if before.shown or after.shown:
        yield from _shown_changes(before, after)


def _is_laxer_let(change: Change, contract: Contract) -> bool:
    """A `%let` weakens a case through a constraint or a directive that uses its value."""
    was, now = (re.fullmatch(r"%let (\w+) *= *(.+)", text) for text in (change.old, change.new))
    if not (was and now and was[1] == now[1]):
        return False
    values = ({now[1]: found[2].strip('"')} for found in (was, now))
    directives = contract.directives()
    return loosens(contract.case, now[1], was[2], now[2]) or any(
        weakened_by(directives, directives, *values)
    )


def _bares(change: Change, before: Contract, after: Contract) -> bool:
    """Whether a `%secret` named something that no other in the suite names now."""
    if not change.old.startswith(f"%{SECRET.name} "):
        return False
    named = set(re.findall(r"\w+", change.old)).intersection(before.case.settings[SECRET])
    return not named.issubset(after.secrets())


def _command_changes(before: Contract, after: Contract) -> Iterator[Change]:
    old, new = before.case.text, after.case.text
    impact, what = Impact.CHANGED, "the command"
    if new.command.count(GUARD) > old.command.count(GUARD):
        impact, what = Impact.WEAKENED, "the command can now skip the case"
    for offset, was, now in differing_lines(old.command, new.command):
        yield Change(impact, Span(after.path, new.command_line + offset), what, was, now)
    if old.command == new.command:
        # The text is the same, but a name in it has lost or gained its value.
        earlier, later = (
            " ".join(part.source for part in item.case.command if isinstance(part, Reference))
            for item in (before, after)
        )
        span = Span(after.path, new.command_line)
        yield Change(impact, span, "the references of the command", earlier, later)


def _shown_changes(before: Contract, after: Contract) -> Iterator[Change]:
    old, new = ({file.path: file for file in item.shown} for item in (before, after))
    for path in sorted({*old, *new}):
        was, now = (side[path].text if path in side else "" for side in (old, new))
        line = (new if path in new else old)[path].line
        found = list(differing_lines(was, now)) or [(0, "", "")] * ((path in old) != (path in new))
        for offset, *texts in found:
            span = Span(after.path, line + 1 + offset)
            yield Change(Impact.CHANGED, span, f"the file {path}", *texts)


def _past_changes(before: Contract, after: Contract, older: Older) -> Iterator[Change]:
    """A case that reads as it did may rest on other cases than it did."""
    for name in sorted(before.case.uses & after.case.uses):
        was, now = before.givers.get(name), after.givers.get(name)
        if was is not (now and older.get(now, now)):
            origins = (item.name if item else "a directive" for item in (was, now))
            yield Change(
                Impact.CHANGED, (now or after).span, f"where '{name}' comes from", *origins
            )
    previous = after.follows
    if previous and previous in older and _is_later(older[previous], before):
        yield Change(Impact.CHANGED, after.span, "the order of cases in one shell")


def _is_later(first: Contract, second: Contract) -> bool:
    return first.path != second.path or first.span > second.span
