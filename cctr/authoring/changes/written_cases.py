"""The cases of a plan as their author wrote them, and how two revisions' items are paired."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

from cctr.directives.families.environment import declared_secrets
from cctr.directives.families.shells import ONE_SHELL
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import GOVERNING
from cctr.model.change import Change, Impact
from cctr.model.document import Directive, ShownFile
from cctr.model.limits import counted
from cctr.model.plan import Case, File, Plan, Suite
from cctr.model.sequences import hunks
from cctr.model.source import Span

GUARD = "SKIP:"
# The case that last gave each name its value.
Givers = dict[str, "Contract"]
Secrets = Callable[[], tuple[str, ...]]


@dataclass(eq=False, slots=True)
class Contract:
    """A case as it is written. `rows` are the cases that are planned from it."""

    rows: list[Case]
    suite: Suite
    file: File
    # The earlier case that gives each name which it uses.
    givers: Givers
    # The directives that skip those givers, and so skip it too.
    upstream: tuple[Directive, ...]
    # The case before it in the same shell.
    follows: "Contract | None"
    # The files that its document has written for it.
    shown: tuple[ShownFile, ...]
    # Gives the names that are secret in its suite.
    secrets: Secrets

    @property
    def case(self) -> Case:
        return self.rows[0]

    @property
    def name(self) -> str:
        return self.case.text.name

    @property
    def path(self) -> str:
        return self.file.path

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)

    @property
    def span(self) -> Span:
        return Span(self.path, self.case.text.line)

    def scopes(self) -> list[Suite]:
        """Its suite, and then each whose setup is shared with that."""
        return [self.suite, *self.suite.outers()]

    def directives(self) -> tuple[Directive, ...]:
        """The directives that govern it, the farthest first, but for those that make its rows."""
        found = self.case.settings[GOVERNING]
        return found and tuple(item for item in found if not REGISTRY[item.name].makes_rows)

    def skippers(self) -> tuple[Directive, ...]:
        """The directives that may skip it, or a case whose value it needs."""
        own = (item for item in self.directives() if REGISTRY[item.name].skips)
        return tuple(dict.fromkeys((*self.upstream, *own)))


def contracts_of(plan: Plan) -> list[Contract]:
    """All contracts of the plan, each suite's in the order in which they run."""
    found: list[Contract] = []
    of_setups: dict[str, Givers] = {}
    for suite in plan._replace(suites=plan.suites + plan.broken).with_shared().suites:
        of_setup = of_setups[suite.name] = dict(of_setups[suite.outer.name] if suite.outer else {})
        of_all: Givers = {}
        secrets = cache(partial(declared_secrets, suite))
        for file in suite.all_files():
            givers = of_setup if file is suite.setup else dict(of_setup)
            if file is suite.teardown:
                givers |= of_all
            found += _of_file(file, suite, givers, secrets)
            of_all |= givers
    return found


def _of_file(file: File, suite: Suite, earlier: Givers, secrets: Secrets) -> Iterator[Contract]:
    in_shell = None
    for _, group in groupby(file.cases, lambda case: case.text.line):
        rows = list(group)
        case = rows[0]
        givers = {name: earlier[name] for name in case.uses if name in earlier}
        upstream = tuple(item for name in sorted(givers) for item in givers[name].skippers())
        shares_shell = case.settings[ONE_SHELL]
        follows = in_shell if shares_shell else None
        shown = file.files and tuple(item for item in file.files if item.line < case.text.line)
        contract = Contract(rows, suite, file, givers, upstream, follows, shown, secrets)
        yield contract
        in_shell = contract if shares_shell else in_shell
        earlier.update(dict.fromkeys(case.defines, contract))


# The earlier version of each contract that has one.
Older = Mapping[Contract, Contract]
# The names that have changed, from the old to the new.
Renames = Mapping[str, str]
Item = TypeVar("Item")


class Counterparts(NamedTuple, Generic[Item]):
    pairs: list[tuple[Item, Item]]
    gone: list[Item]
    added: list[Item]


def pair_up(
    old: Iterable[Item], new: Iterable[Item], keys: Iterable[Callable[[Item], Hashable]]
) -> Counterparts[Item]:
    """Pair the items that agree in the first key, then the rest by the next. None never agrees."""
    pairs, gone, added = [], list(old), list(new)
    for key in keys:
        if not (gone and added):
            break
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, item in enumerate(gone):
            waiting[key(item)].append(index)
        waiting.pop(None, None)
        taken, unpaired = set(), []
        for item in added:
            if queue := waiting.get(key(item)):
                taken.add(index := queue.popleft())
                pairs.append((gone[index], item))
            else:
                unpaired.append(item)
        gone, added = [item for index, item in enumerate(gone) if index not in taken], unpaired
    return Counterparts(pairs, gone, added)


def line_changes(old: str, new: str, start: Span, what: str) -> Iterator[Change]:
    """A change for each stretch of lines that differs. `start` is the first line of `new`."""
    first, second = (text.split("\n") if text else [] for text in (old, new))
    for was, now in hunks(first, second):
        span = Span(start.path, start.line + max(0, min(now.start, len(second) - 1)))
        yield replaced(span, what, first[was], second[now])


def replaced(span: Span, what: str, old: list[str], new: list[str]) -> Change:
    """The change of some lines for others. If either side has none, the words say which."""
    if not (old and new):
        what += f" has {'gained' if new else 'lost'} {counted(len(old or new), 'line')}"
    return Change(Impact.CHANGED, span, what, "\n".join(old), "\n".join(new))
