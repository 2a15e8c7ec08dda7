"""Find all places of a name, and rename it only if the planner then sees the same cases."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from cctr._lsp.buffers import Buffer, Buffers, suites_of, target_of
from cctr._lsp.occurrences import Index
from cctr.directives.entry import NAME
from cctr.model.observation import Refused
from cctr.model.plan import Plan
from cctr.model.source import Diagnostic, Edit, Severity, Span
from cctr.plan.build import build_plan
from cctr.plan.discover import is_searched, is_shared
from cctr.plan.slips.linting import lint
from cctr.report.wording import located
from cctr.sources import SETUPS_AND_TEARDOWNS, is_source


class Namesakes:
    """The occurrences of the name at a place, in every file that can see it.

    `folders` are those of the editor's workspace, where any suite may read a CSV file.
    """

    def __init__(self, buffers: Buffers, buffer: Buffer, place: Span, folders: list[str]) -> None:
        self._buffers, self._place = buffers, place
        suites = suites_of(buffers.plan(target_of(buffer), {buffer.path}))
        homes = {each.directory for suite in suites for each in (suite, *suite.outers())}
        self._search([buffer.path] if buffer.is_source else [], homes, is_deep=False)
        paths = {buffer.path, *(item.span.path for item in self.found)}
        if not all(buffers.get(path).is_source for path in paths):
            self._search(self._paths, folders, is_deep=True)

    def _search(self, paths: list[str], folders: Iterable[str], is_deep: bool) -> None:
        drafts = self._buffers.drafts()
        for folder in folders:
            paths = [*paths, *self._sources_in(folder, is_deep or is_shared(folder, drafts))]
        self._paths = list(dict.fromkeys(paths))
        self._plan = build_plan(self._paths, drafts)
        self._index = Index(self._plan, self._buffers.get)
        self.at_cursor = self._index.at(self._place)
        self.found = self._index.groups()[self.at_cursor] if self.at_cursor else []

    def _sources_in(self, folder: str, is_deep: bool) -> Iterator[str]:
        """The files with cases, also those that run only when they are named."""
        drafts = self._buffers.drafts()
        for directory, below, _ in os.walk(folder):
            below[:] = sorted(filter(is_searched, below)) if is_deep else []
            for name in sorted(filter(is_source, drafts.all_names_in(directory))):
                path = os.path.join(directory, name)
                buffer = self._buffers.get(path)
                has_cases = any(line.case for line in buffer.layout.values())
                if name in SETUPS_AND_TEARDOWNS or has_cases:
                    yield path

    def renamed(self, name: str) -> dict[str, list[Edit]]:
        """The edits by path. Raises Refused if they could change what a case does."""
        if not self.found:
            raise Refused("there is no name here that a case or a table defines")
        if not re.fullmatch(NAME, name):
            raise Refused(f"'{name}' is not a name, which is a letter and then letters or digits")
        edits: dict[str, list[Edit]] = defaultdict(list)
        for item in self.found:
            edits[os.path.realpath(item.span.path)].append(Edit(item.span, name))
        before = lint(self._plan)
        for suite in self._plan.broken:
            inputs = {os.path.realpath(p) for each in (suite, *suite.outers()) for p in each.inputs}
            for found in before if not inputs.isdisjoint(edits) else ():
                if found.severity is Severity.ERROR and os.path.realpath(found.span.path) in inputs:
                    raise Refused(f"an error may hide a use of this name: {located(found)}")
        changed = {path: self._buffers.get(path).edited(own) for path, own in edits.items()}
        self._require_same_meaning(changed, before, name)
        return edits

    def _require_same_meaning(
        self, changed: dict[str, bytes], before: list[Diagnostic], name: str
    ) -> None:
        def buffer_of(path: str) -> Buffer:
            content = changed.get(os.path.realpath(path))
            if content is None:
                return self._buffers.get(path)
            return Buffer(path, content.decode("utf-8", "surrogatepass"), self._buffers.codec)

        plan = build_plan(self._paths, self._buffers.drafts(changed))
        known = Counter((found.span[:2], found.code) for found in before)
        for found in lint(plan):
            known[found.span[:2], found.code] -= 1
            if found.severity is not Severity.NOTE and known[found.span[:2], found.code] < 0:
                raise Refused(f"with the name '{name}', {located(found)}")
        if _meaning(plan, Index(plan, buffer_of)) != _meaning(self._plan, self._index):
            raise Refused(f"'{name}' already stands for something else where this name is in reach")


def _meaning(plan: Plan, index: Index) -> list[object]:
    """All that a plan says about names and values, without the names themselves."""
    groups = index.groups()
    numbers = {item: number for number, item in enumerate(index)}
    meaning: list[object] = [(item.span[:2], item.use, numbers[groups[item][0]]) for item in index]
    for case in (case for suite in suites_of(plan) for case in suite.cases()):
        parts = [part for part in (*case.command, *case.block) if isinstance(part, str)]
        cells = [cell for name, cell in (case.row or {}).items() if name not in case.cells]
        meaning.append((parts, cells, case.channels, len(case.uses), len(case.defines)))
    return meaning
