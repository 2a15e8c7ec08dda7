"""The files of a git revision, and the plan of the contracts among them."""

import os
import shutil
import subprocess
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager, suppress
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from cctr.engine.crew import Crew
from cctr.model.observation import Refused
from cctr.model.plan import Plan
from cctr.model.source import Diagnostic
from cctr.plan.build import Planner
from cctr.plan.discover import FIXTURE, discover, shown_path
from cctr.plan.drafts import Drafts
from cctr.runner.invocation import UsageError
from cctr.sources import SETUPS_AND_TEARDOWNS, is_source

_LINK, _SUBMODULE, _EXECUTABLE = "120000", "160000", "100755"
_MOST_LINKS = 40
_REMOVED_AT_ONCE = 8
# With these, git would write into the repository though its index is elsewhere.
_READ_ONLY = ("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false")
_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")


class _GitError(Refused):
    """Git could not be run, or has failed."""


def _environment() -> dict[str, str]:
    """The caller's variables, without those by which a hook would mislead git in another folder.

    A hook is given GIT_DIR alone, which makes any current directory the top of the working tree.
    """
    variables = {k: v for k, v in os.environ.items() if k not in (*_PLACES, "GIT_INDEX_FILE")}
    if "GIT_WORK_TREE" in os.environ:
        variables |= {k: os.path.abspath(v) for k, v in os.environ.items() if k in _PLACES}
    return variables


def _output(folder: str, *arguments: str, paths: Iterable[str] = (), index: str = "") -> bytes:
    try:
        done = subprocess.run(
            ["git", *_READ_ONLY, *arguments],
            cwd=folder,
            env=_environment() | ({"GIT_INDEX_FILE": index} if index else {}),
            input=b"".join(os.fsencode(path) + b"\0" for path in paths),
            capture_output=True,
            # A shared setup is not trusted in a folder that others may write to.
            umask=0o077,
        )
    except OSError as error:
        raise _GitError(f"cannot run git: {error.strerror}") from None
    # A query that finds nothing ends with 1, and says nothing.
    if done.returncode and done.stderr:
        raise _GitError(os.fsdecode(done.stderr).strip().removeprefix("fatal: "))
    return done.stdout


def _git(folder: str, *arguments: str, paths: Iterable[str] = (), index: str = "") -> list[str]:
    """The items that git prints."""
    text = os.fsdecode(_output(folder, *arguments, paths=paths, index=index))
    return list(filter(None, text.removesuffix("\n").split("\0")))


def _root_of(path: str) -> str:
    folder = os.path.abspath(path)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    try:
        return os.path.realpath(_git(folder, "rev-parse", "--show-toplevel")[0])
    except _GitError as error:
        remedy = "it needs the history, which 'git clone' fetches and an archive lacks"
        raise _GitError(f"{error}; {remedy}") from None


def _tree_of(root: str, name: str) -> str:
    if tree := _git(root, "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{tree}}"):
        return tree[0]
    remedy = "fetch it with 'git fetch origin BRANCH:BRANCH', or 'git fetch --tags'"
    if _git(root, "rev-parse", "--is-shallow-repository") == ["true"]:
        remedy = f"this clone is shallow, so run 'git fetch --unshallow', or {remedy}"
    raise _GitError(f"git knows no revision '{name}'; {remedy}")


class _Repository(NamedTuple):
    """The repository or one of its submodules, with a private index that holds the revision."""

    root: str
    tree: str
    index_file: str


class _IndexEntry(NamedTuple):
    mode: str
    repository: _Repository


class GitRevision:
    """The files of a revision, by the paths that they would have in the working tree.

    They are checked out below `mirror` as they are asked for. Once that is removed, only
    `has`, `content` and `is_executable` still work.
    """

    def __init__(self, name: str, paths: Iterable[str], folder: str) -> None:
        roots = set(map(_root_of, paths))
        if len(roots) > 1:
            raise _GitError("the paths are in more than one repository")
        self.root, self.mirror = roots.pop(), os.path.join(folder, "tree")
        self.tree = _tree_of(self.root, name)
        self._entries: dict[str, _IndexEntry] = {}
        self._add(_Repository(self.root, self.tree, os.path.join(folder, "index")))
        self._paths = sorted(self._entries)
        self._fetched: set[str] = set()
        self._contents: dict[str, bytes] = {}
        self._real: dict[str, str] = {}
        os.makedirs(self.old(os.getcwd()), exist_ok=True)
        for made, _, _ in os.walk(self.mirror):
            os.chmod(made, 0o700)
        self._links = self._link_up()

    def _add(self, repository: _Repository) -> None:
        root, tree, index = repository
        _git(root, "read-tree", tree, index=index)
        # The search for a shared setup stops at a repository's root.
        os.makedirs(self.old(f"{root}/.git"))
        for line in _git(root, "ls-files", "--stage", "-z", index=index):
            facts, _, name = line.partition("\t")
            (mode, commit, _), path = facts.split(), os.path.join(root, name)
            if mode == _SUBMODULE and os.path.exists(f"{path}/.git"):
                with suppress(_GitError):
                    self._add(_Repository(path, commit, f"{index}-{commit}"))
                    continue
            self._entries[path] = _IndexEntry(mode, repository)

    def _link_up(self) -> dict[str, str]:
        """Check out the links, point absolute ones into the mirror, and return their targets."""
        links = {path for path, entry in self._entries.items() if entry.mode == _LINK}
        self._check_out(links)
        targets = {p: os.readlink(self.old(p)) for p in links if os.path.islink(self.old(p))}
        for link, target in targets.items():
            if os.path.isabs(target):
                os.remove(self.old(link))
                os.symlink(self.old(self.entered(target)), self.old(link))
        return targets

    def is_inside(self, path: str) -> bool:
        return f"{path}/".startswith(os.path.join(self.root, ""))

    def entered(self, path: str) -> str:
        """The path without the links that lead into the repository, which no revision has."""
        place, steps = "/", os.path.abspath(path).split("/")
        while steps and not self.is_inside(place):
            place = os.path.realpath(os.path.join(place, steps.pop(0)))
        return os.path.join(place, *steps)

    def real(self, path: str, links_followed: int = 0) -> str:
        """Like `os.path.realpath`, but through the links of the revision."""
        if path not in self._real:
            folder, name = os.path.split(os.path.join(os.getcwd(), path))
            if folder.strip("/"):
                folder = self.real(folder, links_followed)
            place = os.path.normpath(os.path.join(folder, name))
            target = self._links.get(place)
            if not self.is_inside(place) and os.path.islink(place):
                target = os.readlink(place)
            if target and links_followed < _MOST_LINKS:
                place = self.real(os.path.join(folder, target), links_followed + 1)
            self._real[path] = place
        return self._real[path]

    def old(self, path: str) -> str:
        """Where the revision's version of a path of the working tree is checked out."""
        return self.mirror + os.path.join(os.getcwd(), path)

    def has(self, path: str) -> bool:
        return self.real(path) in self._entries or any(self._below(self.real(path)))

    def is_executable(self, path: str) -> bool:
        entry = self._entries.get(self.real(path))
        return bool(entry and entry.mode == _EXECUTABLE)

    def content(self, path: str) -> bytes | None:
        """The bytes of a file at the revision, or None if it has no such file."""
        real = self.real(path)
        entry = self._entries.get(real)
        if not entry or entry.mode == _SUBMODULE or real in self._links:
            return None
        if real not in self._contents:
            root, tree, _ = entry.repository
            if real in self._fetched and os.path.isdir(self.mirror):
                with open(self.old(real), "rb") as file:
                    self._contents[real] = file.read()
            else:
                blob = f"{tree}:{os.path.relpath(real, root)}"
                self._contents[real] = _output(root, "cat-file", "--filters", blob)
        return self._contents[real]

    def fetch(self, paths: Iterable[str], wanted: Callable[[str], bool] = bool) -> None:
        """Check out these files, and the `wanted` ones in these folders, through any links."""
        files: set[str] = set()
        pending, seen = [(path, True) for path in paths], set[str]()
        while pending:
            path, is_named = pending.pop()
            real = self.real(path)
            if real in self._entries and (is_named or wanted(path)):
                files.add(real)
            elif real not in seen and real not in self._entries:
                seen.add(real)
                for inner in self._below(real):
                    if inner in self._links:
                        pending.append((inner, False))
                    elif wanted(inner):
                        files.add(inner)
        self._check_out(files)

    def out_of_reach(self, folder: str) -> Iterator[str]:
        """The folders in it whose files of that time are unknown, by their paths from it.

        They are submodules that lack the commit, and links that lead out of the repository.
        """
        real = self.real(folder)
        for path in self._below(real):
            leads_out = path in self._links and not self.is_inside(self.real(path))
            if self._entries[path].mode == _SUBMODULE or (
                leads_out and os.path.isdir(self.real(path))
            ):
                yield os.path.relpath(path, real)

    def unversioned(self, paths: Iterable[str]) -> set[str]:
        """The paths that no commit can hold, since they are outside, in a submodule or ignored."""
        real = {path: os.path.realpath(path) for path in paths if not self.has(path)}
        inside = set(filter(self.is_inside, real.values()))
        if inside := {place for place in inside if not place.startswith(self._submodules)}:
            inside -= set(_git(self.root, "check-ignore", "--stdin", "-z", paths=inside))
        return {path for path, place in real.items() if place not in inside}

    @cached_property
    def _submodules(self) -> tuple[str, ...]:
        """The submodules of the working tree, each with a slash at its end."""
        lines = _git(self.root, "ls-files", "--stage", "-z")
        names = (line.partition("\t")[2] for line in lines if line.startswith(_SUBMODULE))
        return tuple(os.path.join(self.root, name, "") for name in names)

    def suspects(self, folder: str) -> list[str]:
        """The files and folders in it that may differ, so that the rest need not be read."""
        real = os.path.realpath(folder)
        if real != self.real(folder):
            return [folder]
        if not (os.path.isdir(folder) or self.has(folder)):
            return []
        prefix = os.path.join(real, "")
        if prefix.startswith(self._submodules):
            return [folder]
        inside = (path for path in self._touched if path.startswith(prefix))
        return [f"{folder}/{path.removeprefix(prefix)}" for path in inside]

    @cached_property
    def _touched(self) -> list[str]:
        """Paths that may differ from the revision. Git skips flagged files and links' targets."""
        listed = _git(self.root, "ls-files", "-vz", "--cached", "--others", "--exclude-standard")
        names = [entry[2:] for entry in listed if entry[0] != "H"]
        names += _git(self.root, "diff-index", "--name-only", "-z", self.tree, "--")
        return sorted({*self._links, *(os.path.join(self.root, n.rstrip("/")) for n in names)})

    def _below(self, folder: str) -> Iterator[str]:
        prefix = os.path.join(folder, "")
        indexes = range(bisect_left(self._paths, prefix), len(self._paths))
        return takewhile(lambda p: p.startswith(prefix), map(self._paths.__getitem__, indexes))

    def _check_out(self, paths: set[str]) -> None:
        names: dict[_Repository, list[str]] = {}
        for path in paths - self._fetched:
            repository = self._entries[path].repository
            names.setdefault(repository, []).append(path[len(repository.root) :].lstrip("/"))
        self._fetched |= paths
        for (root, _, index), own in names.items():
            options = ("--force", "--stdin", "-z", f"--prefix={self.old(root)}/")
            _git(root, "checkout-index", *options, paths=own, index=index)

    def plan(self, paths: list[str]) -> Plan:
        """The contracts that these paths led to, with today's directories and fixtures."""
        folders = {
            os.path.dirname(os.path.abspath(p)) for p in paths if self.real(p) in self._entries
        }
        self.fetch([*_with_setups(paths), *folders], is_source)
        mirrored = [self.old(self.entered(path)) for path in paths]
        with chdir(self.old(".")):
            suites, diagnostics = discover(mirrored)
        drafts, every = _Drafts(self), list(suites)
        for found in every:
            every += [found.outer] if found.outer and found.outer not in every else []
        for found in every:
            found.drafts, found.name = drafts, found.name.removeprefix(self.mirror)
            found.directory = found.directory.removeprefix(self.mirror)
            found.passed_over = list(map(self._placed, found.passed_over))
        # Tables and sourced files mostly lie beside their cases, and one call of git gets them all.
        homes = {self.real(found.directory) for found in every}
        beside = (p for home in homes for p in self._below(home) if os.path.dirname(p) == home)
        self._check_out(set(beside))
        return Planner().plan(suites, list(map(self._placed, diagnostics)))

    def _placed(self, found: Diagnostic) -> Diagnostic:
        path = shown_path(found.span.path.removeprefix(self.mirror))
        return found._replace(span=found.span._replace(path=path))


def _with_setups(paths: list[str]) -> Iterator[str]:
    """Each path, and the setup and teardown of each folder above it."""
    for path in paths:
        yield path
        folder = os.path.abspath(path)
        while folder != (folder := os.path.dirname(folder)):
            yield from (os.path.join(folder, name) for name in SETUPS_AND_TEARDOWNS)


class _Drafts(Drafts):
    """The files of a revision, for planning. One that it lacks comes from the working tree."""

    def __init__(self, revision: GitRevision) -> None:
        super().__init__()
        self._revision = revision

    def get(self, path: str) -> bytes | None:
        return None if "\0" in path else self._revision.content(path)

    def has(self, path: str) -> bool:
        is_fixture = os.path.basename(path) == FIXTURE
        return os.path.lexists(path if is_fixture else self._revision.old(path))

    def all_names_in(self, directory: str) -> set[str]:
        return set(os.listdir(self._revision.old(directory)))

    def paths_in(self, directory: str, is_entered: Callable[[str], bool]) -> Iterator[str]:
        self._revision.fetch([directory], is_source)
        found = super().paths_in(self._revision.old(directory), is_entered)
        return (path.removeprefix(self._revision.mirror) for path in found)


@contextmanager
def git_revision(name: str, paths: Iterable[str], flag: str) -> Iterator[GitRevision]:
    """Open a revision without touching the working tree or the index. Raises UsageError."""
    with tempfile.TemporaryDirectory(prefix="cctr-revision-") as folder:
        try:
            yield GitRevision(name, paths, os.path.realpath(folder))
        except _GitError as error:
            raise UsageError(str(error), flag) from None
        finally:
            remove_innermost_folders(folder)


def remove_innermost_folders(tree: str) -> None:
    """Remove the folders that hold no other. Several go at once, as each may wait for the disk."""
    folders = [folder for folder, _, _ in os.walk(tree)]
    innermost = list({*folders[1:]} - set(map(os.path.dirname, folders)))
    Crew(_REMOVED_AT_ONCE).run_all(
        len(innermost), lambda number: shutil.rmtree(innermost[number], ignore_errors=True)
    )
