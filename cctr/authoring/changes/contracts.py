"""A plan as the cases that its author wrote, each with all that its verdicts rest on."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby

from cctr.directives.choosing import PLATFORM, SKIP
from cctr.directives.environment import declared_secrets
from cctr.directives.resolver import GOVERNING
from cctr.directives.shells import ONE_SHELL
from cctr.directives.tables import EACH, GRID
from cctr.model.document import Directive, ShownFile
from cctr.model.plan import Case, File, Plan, Suite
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
    path: str
    # Gives a path of its revision as the working tree has it.
    place: Callable[[str], str]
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
    def folder(self) -> str:
        return os.path.dirname(self.path)

    @property
    def span(self) -> Span:
        return Span(self.path, self.case.text.line)

    def scopes(self) -> list[Suite]:
        """Its suite, and then each whose setup is shared with that."""
        return [self.suite, *self.suite.outers()]

    def directives(self) -> tuple[Directive, ...]:
        """Those that govern it, the farthest first. Its table is compared by its rows."""
        found = self.case.settings[GOVERNING]
        return found and tuple(item for item in found if item.name not in (EACH.name, GRID.name))

    def skippers(self) -> tuple[Directive, ...]:
        own = (item for item in self.directives() if item.name in (SKIP.name, PLATFORM.name))
        return tuple(dict.fromkeys((*self.upstream, *own)))


def contracts_of(plan: Plan, place: Callable[[str], str]) -> list[Contract]:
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
            found += _of_file(file, suite, givers, place, secrets)
            of_all |= givers
    return found


def _of_file(
    file: File, suite: Suite, earlier: Givers, place: Callable[[str], str], secrets: Secrets
) -> Iterator[Contract]:
    path, in_shell = place(file.path), None
    for _, group in groupby(file.cases, lambda case: case.text.line):
        rows = list(group)
        case = rows[0]
        givers = {name: earlier[name] for name in case.uses if name in earlier}
        upstream = tuple(item for name in sorted(givers) for item in givers[name].skippers())
        shares_shell = case.settings[ONE_SHELL]
        follows = in_shell if shares_shell else None
        shown = file.files and tuple(item for item in file.files if item.line < case.text.line)
        contract = Contract(rows, suite, path, place, givers, upstream, follows, shown, secrets)
        yield contract
        in_shell = contract if shares_shell else in_shell
        earlier.update(dict.fromkeys(case.defines, contract))
