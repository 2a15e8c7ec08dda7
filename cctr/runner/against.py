"""`--against`: plan the contracts of a git revision, to run them on today's program."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from importlib import import_module

from cctr.model.observation import Exhibit
from cctr.model.plan import CaseInfo, Plan, Suite
from cctr.model.source import Diagnostic, Span, warning
from cctr.plan.discover import STDIN, is_searched, path_error, split_line
from cctr.runner.invocation import UsageError
from cctr.runner.revision import GitRevision, git_revision

_FLAG = "--against"


def promised_plan(arguments: tuple[str, ...], name: str, tree: str | None = None) -> Plan:
    """`tree` is the id that the name had in an earlier run, since a branch may have moved on."""
    if STDIN in arguments:
        raise UsageError("standard input has no revision; give the cases as a path", _FLAG)
    with git_revision(tree or name, arguments, _FLAG) as revision:
        paths = [split_line(argument)[0] for argument in arguments]
        plan = revision.plan(list(filter(revision.has, paths)))
        problems = list(_unrun(paths, plan, revision, name))
    promise = _Promise(revision, name, plan, paths)

    def promised(suite: Suite) -> Suite:
        return suite._replace(promise=promise, outer=suite.outer and promised(suite.outer))

    diagnostics = (*(found for found in plan.diagnostics if found.code != "no-tests"), *problems)
    return Plan(tuple(map(promised, plan.suites)), diagnostics, tuple(map(promised, plan.broken)))


def _unrun(paths: list[str], plan: Plan, revision: GitRevision, name: str) -> Iterator[Diagnostic]:
    """What to say of the paths that lead to no contracts, or not to all that there were."""
    suites = (*plan.suites, *plan.broken)
    places = [revision.entered(file.path) for suite in suites for file in suite.all_files()]
    places += map(revision.real, places[:])
    for path in paths:
        starts = (f"{revision.entered(path).rstrip('/')}/", f"{revision.real(path)}/")
        if not any(f"{place}/".startswith(starts) for place in places):
            yield path_error(f"there were no contracts here at {name}", path)
        for folder in revision.out_of_reach(path):
            if all(map(is_searched, folder.split("/"))):
                message = f"any contracts that this folder had at {name} were not run"
                hint = (
                    "it is a link out of the repository, or a submodule whose commit is not fetched"
                )
                yield warning("out-of-reach", message, Span(os.path.join(path, folder)), hint)


class _Promise:
    """The revision that the suites of a run come from. It is their `Promise`."""

    def __init__(self, revision: GitRevision, name: str, plan: Plan, paths: list[str]) -> None:
        self.name, self.tree = name, revision.tree
        self._revision = revision
        self._plan = plan
        self._paths = paths
        self._lock = threading.Lock()

    def content(self, path: str) -> bytes | None:
        return self._revision.content(path)

    def to_source(self, path: str, scratch: str) -> str:
        """The revision's text, among links to today's files.

        A script that looks for the program beside itself must find today's, and not the old one.
        """
        content, place = self.content(path), self._revision.entered(path)
        with suppress(OSError), open(path, "rb") as file:
            content = None if file.read() == content else content
        if content is None:
            return path
        if not self._revision.is_inside(place):
            place = self._revision.real(path)
        today, copy = self._revision.root, os.path.join(scratch, "promised")
        with self._lock:
            for step in os.path.relpath(place, today).split("/"):
                _link_entries(today, copy)
                today, copy = os.path.join(today, step), os.path.join(copy, step)
            if os.path.islink(copy):
                os.unlink(copy)
            with suppress(FileExistsError), open(copy, "xb") as file:
                file.write(content)
        return copy

    def exhibit(self, case: CaseInfo) -> Exhibit:
        with self._lock:
            text = self._edits_of(case)
        return Exhibit(f"{self.name} promised this. In the working tree", text)

    @cached_property
    def _edits_of(self) -> Callable[[CaseInfo], str]:
        """Today's contracts are read only once a case has failed."""
        diff = import_module("cctr.runner.diff")
        edits: Callable[[CaseInfo], str] = diff.edits_by_case(
            self._revision, self._plan, self._paths
        )
        return edits


def _link_entries(folder: str, copy: str) -> None:
    """Make `copy` a real folder that holds a link to each entry of `folder`, if it is not yet."""
    if os.path.islink(copy):
        os.unlink(copy)
    if not os.path.isdir(copy):
        os.makedirs(copy)
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            os.symlink(os.path.join(folder, name), os.path.join(copy, name))
