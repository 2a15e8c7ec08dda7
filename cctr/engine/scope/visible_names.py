"""The values of the names that the cases of a file see."""

import re
from collections.abc import Iterator, Mapping

from cctr.check.expressions.bindings import reads_earlier_members, with_members
from cctr.directives.families.environment import ENV
from cctr.directives.families.scopes import LET
from cctr.directives.resolver import GOVERNING
from cctr.model.document import names_of, source_of
from cctr.model.observation import Refused
from cctr.model.plan import Binding, Case, File, Suite
from cctr.model.source import Span

# Where a case stands in its suite, which says whose value is the last however they ran.
Rank = tuple[int, ...]


def names_for_step(case: Case) -> set[str]:
    """The names that a step of teardown may read, including those that it can do without."""
    return {
        *case.uses,
        *(name for variable in case.settings[ENV] for name in names_of(variable.value)),
    }


def names_used(suite: Suite) -> set[str]:
    used = {name for file in suite.all_files() for name in _names_for_lets(file)}
    for case in suite.cases():
        used.update(case.uses, case.extends, *map(names_for_step, case.debts))
    return used | suite.all_uses


def _names_for_lets(file: File) -> Iterator[str]:
    return (name for let in file.settings[LET] for name, _ in let.names)


class ServiceValue(Binding):
    """The value of a service's name, which may change from one moment to the next."""


class Names:
    """The values of the names that the cases of one file, or one independent case, see."""

    def __init__(self, outer: "Names | None" = None) -> None:
        self.values: dict[str, Binding] = dict(outer.values) if outer else {}
        # The `%let`s that have had their turn, and why those without a value have none.
        self.evaluated: set[Span] = set(outer.evaluated) if outer else set()
        self.refusals: dict[str, Refused] = dict(outer.refusals) if outer else {}
        # For each name without a value, the case that should have given it one and what it did.
        self.lost: dict[str, str] = dict(outer.lost) if outer else {}
        # Joining an object anew for each row that adds to it would cost a square.
        self._unjoined: dict[str, dict[str, Binding]] = {}

    def bind(self, name: str, value: Binding) -> None:
        self.values[name] = value
        self._unjoined.pop(name, None)
        self.refusals.pop(name, None)

    def add(self, name: str, members: Mapping[str, Binding]) -> None:
        self._unjoined.setdefault(name, {}).update(members)

    def join(self, reader: Case | None = None) -> None:
        """Merge newly added members into the objects that this case reads, or into all."""
        for name in list(self._unjoined):
            if reader is None or _reads(reader, name):
                self.values[name] = with_members(self.values.get(name), self._unjoined.pop(name))


def _reads(case: Case, name: str) -> bool:
    if name not in case.extends:
        return name in case.uses
    return mentions(case, rf"\b{name}\b") or reads_earlier_members(case.text.constraints, name)


def mentions(case: Case, pattern: str) -> bool:
    """Whether the pattern is found in a case's command, block, cells or directives."""
    texts = [case.text.command, case.text.expected, *map(source_of, case.cells.values())]
    texts += (directive.arguments for directive in case.settings[GOVERNING])
    return any(re.search(pattern, text) for text in texts)
