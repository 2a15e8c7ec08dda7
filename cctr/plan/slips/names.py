"""The names that a suite defines, and which of them each case can see."""

import re
from collections.abc import Callable, Container, Iterator
from functools import cached_property

from cctr.directives.families.scopes import LET, SHARED
from cctr.directives.resolver import names_defined
from cctr.model.document import Directive
from cctr.model.plan import Case, File, Role, Suite
from cctr.model.source import Span
from cctr.model.spelling import Spellings, closest

# Among more names than this, only those one slip away are found, which takes no search.
_SEARCHED = 200
# Says where the part of some text between two offsets stands in its file.
Placer = Callable[[int, int], Span]


class SuiteNames:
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
        lets = {let for header in headers for let in LET.among(header)}
        broken = (let for let in lets if not names_defined((let,), constant=True))
        return {name for let in broken for name in re.findall(r"^\w+", let.arguments)}

    @cached_property
    def files(self) -> dict[str, File]:
        return {file.path: file for file in self._suite.all_files()}

    def directives_over(self, case: Case) -> Iterator[Directive]:
        """The directives of the case, its file and its setups, whether or not they apply to it."""
        yield from case.text.directives + case.text.inherited
        yield from self.files[case.info.file].directives
        for suite in (self._suite, *self._suite.outers()):
            yield from suite.setup.directives if suite.setup else ()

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

    def nearest_visible(self, name: str, visible: Container[str]) -> str:
        """The visible name that this one may be a misspelling of, or nothing."""
        # Any letter is one slip from any other, and `$((1<<n>>2))` is arithmetic.
        near = (other for other in self.near(name) if other in visible and len(other + name) > 2)
        return next(near, "")


class Visible(Container[str]):
    """The names that the case at hand can see. `earlier` holds the last case to bind each."""

    def __init__(self, earlier: dict[str, Case], case: Case) -> None:
        self.earlier = earlier
        self.case = case

    def __contains__(self, name: object) -> bool:
        return name in self.earlier or name in self.case.constants or name in self.case.uses


def _of_outers(suite: Suite) -> Iterator[Case]:
    return (case for outer in suite.outers() if outer.setup for case in outer.setup.cases)


def chosen_files(suite: Suite, paths: Container[str] | None) -> list[File]:
    """The suite's files with these paths, or all of them."""
    return [file for file in suite.all_files() if paths is None or file.path in paths]


def with_names(suite: Suite, paths: Container[str] | None = None) -> Iterator[tuple[Case, Visible]]:
    """Each written case with the names that it can see. A table counts as one case.

    With `paths`, only the cases of those files. The `Visible` changes when the next case is taken.
    """
    of_setup = {name: case for case in _of_outers(suite) for name in case.defines}
    of_all = dict(of_setup)
    files = suite.all_files()
    if paths is not None and not (suite.teardown and suite.teardown.path in paths):
        # Only teardown sees the names of other tests.
        files = [file for file in files if file is suite.setup or file.path in paths]
    for file in (file for file in files if file.cases):
        role, line = file.cases[0].info.role, 0
        earlier = {Role.SETUP: of_setup, Role.TEARDOWN: of_all}.get(role)
        visible = Visible(dict(of_setup) if earlier is None else earlier, file.cases[0])
        for case in file.cases:
            if case.text.line != line:
                line, visible.case = case.text.line, case
                if paths is None or file.path in paths:
                    yield case, visible
                for name in case.defines:
                    visible.earlier[name] = case
        of_all |= visible.earlier


def command_span(case: Case, start: int, end: int) -> Span:
    """Where this part of the case's command stands in its file."""
    text = case.text
    return text.shift.span(Span(case.info.file, text.command_line).part(text.command, start, end))


def block_span(case: Case, start: int, end: int) -> Span:
    """Where this part of the case's expected block stands in its file."""
    text = case.text
    return text.shift.span(Span(case.info.file, text.expected_line).part(text.expected, start, end))


def rest_of_line(case: Case, start: int) -> Span:
    """The span from this offset of the case's command to the end of that line."""
    return command_span(case, start, f"{case.text.command}\n".index("\n", start))
