"""The names of a suite, and which of them each case can see."""

import re
from collections.abc import Container, Iterator
from functools import cached_property

from cctr.directives.resolver import names_defined
from cctr.directives.scopes import LET, SHARED
from cctr.model.plan import Case, Role, Suite
from cctr.model.spelling import Spellings, closest

# Among more names than this, only those one slip away are found, which takes no search.
_SEARCHED = 200


class Names:
    """What a suite defines and uses. Each part is worked out when it is first needed."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite

    @cached_property
    def homes(self) -> dict[str, Case]:
        """For each name that a case binds, one such case."""
        return {
            name: case
            for case in (*_of_outers(self._suite), *self._suite.cases())
            for name in case.defines
        }

    @cached_property
    def used(self) -> set[str]:
        return set().union(*{case.uses for case in self._suite.cases()})

    @cached_property
    def _last_uses(self) -> dict[tuple[str, str], int]:
        cases = self._suite.cases()
        return {(case.info.file, name): case.text.line for case in cases for name in case.uses}

    def is_used_after(self, name: str, case: Case) -> bool:
        """Whether its own cleanup, or a case that can see its captures, uses the name."""
        suite, line = self._suite, self._last_uses.get((case.info.file, name), 0)
        if line > case.text.line or any(name in debt.uses for debt in case.debts):
            return True
        if case.info.role is Role.SETUP:
            # The suites below a shared setup are planned later.
            return name in self.used or bool(suite.setup and suite.setup.settings[SHARED])
        later = suite.teardown if case.info.role is Role.TEST else None
        return bool(later and (later.path, name) in self._last_uses)

    @cached_property
    def everywhere(self) -> set[str]:
        return self.used.union(self.homes, *{case.constants for case in self._suite.cases()})

    @cached_property
    def unparsed(self) -> set[str]:
        """The names of each `%let` with an error, which is all that needs saying about them."""
        suites = (self._suite, *self._suite.outers())
        files = [file for suite in suites for file in suite.all_files()]
        headers = [file.directives for file in files]
        headers += (c.text.inherited + c.text.directives for file in files for c in file.cases)
        lets = {item for header in headers for item in header if item.name == LET.name}
        broken = (let for let in lets if not names_defined((let,), constant=True))
        return {name for let in broken for name in re.findall(r"^\w+", let.arguments)}

    @cached_property
    def columns(self) -> set[str]:
        return {name for case in self._suite.cases() for name in case.row or ()}

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self.everywhere)

    def one_slip_from(self, name: str) -> list[str]:
        return self._spellings.near(name)

    def near(self, name: str) -> list[str]:
        """The names that are close to this one, the closest first."""
        found = self.one_slip_from(name)
        if not found and len(self.everywhere) <= _SEARCHED:
            return [other for other in [closest(name, self.everywhere - {name})] if other]
        return found


class Visible(Container[str]):
    """The names that the case at hand can see. `earlier` holds the last case to bind each."""

    def __init__(self, earlier: dict[str, Case], case: Case) -> None:
        self.earlier = earlier
        self.case = case

    def __contains__(self, name: object) -> bool:
        return name in self.earlier or name in self.case.constants or name in self.case.uses


def _of_outers(suite: Suite) -> Iterator[Case]:
    return (case for outer in suite.outers() if outer.setup for case in outer.setup.cases)


def with_names(suite: Suite) -> Iterator[tuple[Case, Visible]]:
    """Each case as it is written, so a table once. What it sees holds until the next is taken."""
    of_setup = {name: case for case in _of_outers(suite) for name in case.defines}
    of_all = dict(of_setup)
    for file in (file for file in suite.all_files() if file.cases):
        role, line = file.cases[0].info.role, 0
        earlier = {Role.SETUP: of_setup, Role.TEARDOWN: of_all}.get(role)
        visible = Visible(dict(of_setup) if earlier is None else earlier, file.cases[0])
        for case in file.cases:
            if case.text.line != line:
                line, visible.case = case.text.line, case
                yield case, visible
                for name in case.defines:
                    visible.earlier[name] = case
        of_all |= visible.earlier
