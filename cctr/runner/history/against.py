"""`--against`: plan the contracts of a git revision, to run them on today's program.

A suite that is gone runs too. Its `CCTR_TEST_PATH` is then an empty folder among links to today's
tree, so that a relative path still finds the program.
"""

import fcntl
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from cctr.model.observation import Exhibit
from cctr.model.plan import CaseInfo, Cleanup, Plan, Suite
from cctr.model.source import Diagnostic, Span, warning
from cctr.plan.discover import STDIN, is_searched, path_error, split_line
from cctr.process import workspace
from cctr.runner.history.differences import edits_by_case
from cctr.runner.history.revision import GitRevision, git_revision, remove_innermost_folders
from cctr.runner.invocation import UsageError

_FLAG = "--against"
_LINKS_PREFIX = "cctr-against-"


def promised_plan(arguments: tuple[str, ...], name: str, tree: str | None = None) -> Plan:
    """The plan of the contracts at the revision `name`.

    `tree` is the id that the name had in an earlier run, since a branch may have moved on.
    """
    if STDIN in arguments:
        raise UsageError("standard input has no revision; give the cases as a path", _FLAG)
    with git_revision(tree or name, arguments, _FLAG) as revision:
        paths = [split_line(argument)[0] for argument in arguments]
        plan = revision.plan(list(filter(revision.has, paths)))
        problems = list(_paths_not_run(paths, plan, revision, name))
    _remove_abandoned_folders()
    promise = _Promise(revision, name, plan, paths)

    def promised(suite: Suite) -> Suite:
        return suite._replace(promise=promise, outer=suite.outer and promised(suite.outer))

    diagnostics = (*(found for found in plan.diagnostics if found.code != "no-tests"), *problems)
    return Plan(tuple(map(promised, plan.suites)), diagnostics, tuple(map(promised, plan.broken)))


def _paths_not_run(
    paths: list[str], plan: Plan, revision: GitRevision, name: str
) -> Iterator[Diagnostic]:
    """Diagnostics for paths that had no contracts at the revision, or some out of reach."""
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
        self._links = _LinkedTree(revision.root)
        # Where the old version of each changed sourced file has been written.
        self._written: dict[str, str] = {}
        self._lock = threading.Lock()

    def content(self, path: str) -> bytes | None:
        return self._revision.content(self._links.stands_for(path))

    def to_source(self, path: str, run: Cleanup) -> str:
        if os.path.isfile(written := self._written.get(path, "")):
            return written
        content, today = self.content(path), self._links.stands_for(path)
        with suppress(OSError), open(today, "rb") as file:
            content = None if file.read() == content else content
        if content is None:
            return path
        with self._lock:
            self._written[path] = self._links.with_file(self._in_repository(today), content, run)
        return self._written[path]

    def directory(self, path: str, run: Cleanup) -> str:
        if os.path.isdir(path):
            return path
        with self._lock:
            return self._links.with_folder(self._in_repository(path), run)

    def _in_repository(self, path: str) -> str:
        entered = self._revision.entered(path)
        return entered if self._revision.is_inside(entered) else self._revision.real(path)

    def exhibit(self, case: CaseInfo) -> Exhibit:
        with self._lock:
            text = self._edits_of(case)
        return Exhibit(f"{self.name} promised this. In the working tree", text)

    @cached_property
    def _edits_of(self) -> Callable[[CaseInfo], str]:
        """A function that says how the working tree changed a case. Only a failure needs it."""
        return edits_by_case(self._revision, self._plan, self._paths)


class _LinkedTree:
    """A temporary likeness of the working tree, made of links to its files.

    It holds the old sourced files and the folders that are gone. Whatever looks for the program
    from there, as by `../bin`, finds today's and not the old one.
    """

    def __init__(self, root: str) -> None:
        self._root = root
        self._top = ""

    def stands_for(self, path: str) -> str:
        is_within = self._top and path.startswith(f"{self._top}/")
        return self._root + path.removeprefix(self._top) if is_within else path

    def with_folder(self, path: str, run: Cleanup) -> str:
        """Make the likeness of this folder a real one, which holds a link for each entry."""
        if path != self._root:
            above = self.with_folder(os.path.dirname(path), run)
            likeness = os.path.join(above, os.path.basename(path))
        else:
            likeness = self._top = self._top or os.path.join(_locked_folder(run), "tree")
        if os.path.islink(likeness):
            os.unlink(likeness)
        if not os.path.isdir(likeness):
            os.makedirs(likeness)
            for name in os.listdir(path) if os.path.isdir(path) else ():
                os.symlink(os.path.join(path, name), os.path.join(likeness, name))
        return likeness

    def with_file(self, path: str, content: bytes, run: Cleanup) -> str:
        folder, name = os.path.split(path)
        likeness = os.path.join(self.with_folder(folder, run), name)
        if os.path.islink(likeness):
            os.unlink(likeness)
        with suppress(FileExistsError), open(likeness, "xb") as file:
            file.write(content)
        return likeness


def _locked_folder(run: Cleanup) -> str:
    """A temporary folder that goes when the run ends. The lock tells others that it is in use."""
    folder = tempfile.mkdtemp(prefix=_LINKS_PREFIX)
    run.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
    run.callback(workspace.remove, folder)
    run.callback(remove_innermost_folders, folder)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return folder


def _remove_abandoned_folders() -> None:
    """Remove those that a killed run has left. One without a tree is not locked yet."""
    for tree in Path(tempfile.gettempdir()).glob(f"{_LINKS_PREFIX}*/tree"):
        with suppress(OSError), ExitStack() as undo:
            undo.callback(os.close, folder := os.open(tree.parent, os.O_RDONLY | os.O_NOFOLLOW))
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(folder).st_uid == os.geteuid():
                workspace.remove(str(tree.parent))
