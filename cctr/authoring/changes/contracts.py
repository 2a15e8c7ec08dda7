"""A plan as the cases that its author wrote, each with all that its verdicts rest on."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from cctr.directives.choosing import PLATFORM, REQUIRE, SKIP
from cctr.directives.resolver import GOVERNING
from cctr.directives.shells import ONE_SHELL
from cctr.directives.tables import EACH, GRID
from cctr.model.document import Directive, ShownFile
from cctr.model.plan import Case, File, Plan, Role, Suite
from cctr.model.source import Span

GUARD = "SKIP:"


@dataclass(eq=False, slots=True)
class Contract:
    """A case as it is written. `rows` are the cases that are planned from it."""

    rows: list[Case]
    suite: Suite
    path: str
    # Gives a path of its revision as the working tree has it.
    place: Callable[[str], str]
    # The earlier case that gives each name which it uses.
    givers: "Mapping[str, Contract]"
    # The earlier cases that skip it if they say `SKIP:`.
    guards: "tuple[Contract, ...]"
    # The directives that skip those givers, and so skip it too.
    upstream: tuple[Directive, ...]
    # The case before it in the same shell.
    follows: "Contract | None"
    # The files that its document has written for it.
    shown: tuple[ShownFile, ...]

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

    def directives(self) -> tuple[Directive, ...]:
        """Those that govern it, the farthest first. Its table is compared by its rows."""
        found = self.case.settings[GOVERNING]
        return found and tuple(item for item in found if item.name not in (EACH.name, GRID.name))

    def skippers(self) -> tuple[Directive, ...]:
        own = (item for item in self.directives() if item.name in (SKIP.name, PLATFORM.name))
        return tuple(dict.fromkeys((*self.upstream, *own)))


class _Past:
    """What the cases so far leave to the next one."""

    def __init__(self, outer: "_Past | None" = None) -> None:
        self.givers: dict[str, Contract] = dict(outer.givers) if outer else {}
        self.guards: tuple[Contract, ...] = outer.guards if outer else ()


def contracts_of(plan: Plan, place: Callable[[str], str]) -> list[Contract]:
    found: list[Contract] = []
    setups: dict[str, _Past] = {}
    for suite in plan._replace(suites=plan.suites + plan.broken).with_shared().suites:
        setup = setups[suite.name] = _Past(suite.outer and setups[suite.outer.name])
        everything = _Past()
        for file in suite.all_files():
            past = setup if file is suite.setup else _Past(setup)
            if file is suite.teardown:
                past.givers, past.guards = past.givers | everything.givers, ()
            found += _of_file(file, suite, past, place)
            everything.givers |= past.givers
    return found


def _of_file(
    file: File, suite: Suite, past: _Past, place: Callable[[str], str]
) -> Iterator[Contract]:
    path, in_shell = place(file.path), None
    for _, group in groupby(file.cases, lambda case: case.text.line):
        rows = list(group)
        case = rows[0]
        givers = {name: past.givers[name] for name in case.uses if name in past.givers}
        upstream = tuple(item for name in sorted(givers) for item in givers[name].skippers())
        shares_shell = case.settings[ONE_SHELL]
        follows = in_shell if shares_shell else None
        shown = file.files and tuple(item for item in file.files if item.line < case.text.line)
        contract = Contract(rows, suite, path, place, givers, past.guards, upstream, follows, shown)
        yield contract
        in_shell = contract if shares_shell else in_shell
        past.givers.update(dict.fromkeys(case.defines, contract))
        if GUARD in case.text.command and (case.settings[REQUIRE] or case.info.role is Role.SETUP):
            past.guards += (contract,)
