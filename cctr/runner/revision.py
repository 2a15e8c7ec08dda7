"""The files of a git revision, checked out in a temporary folder as they are asked for."""

import os
import shutil
import subprocess
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile

from cctr.runner.invocation import UsageError

_LINK, _SUBMODULE = "120000", "160000"
# With these, git would write into the repository though its index is elsewhere.
_READ_ONLY = ("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false")
_SHALLOW = "a shallow clone has it only once it is fetched"


def _git(folder: str, *arguments: str, paths: Iterable[str] = (), index: str = "") -> list[str]:
    """The items that it prints. If it fails, a UsageError gives its reason."""
    try:
        done = subprocess.run(
            ["git", *_READ_ONLY, *arguments],
            cwd=folder,
            env=os.environ | ({"GIT_INDEX_FILE": index} if index else {}),
            input=b"".join(os.fsencode(path) + b"\0" for path in paths),
            capture_output=True,
        )
    except OSError as error:
        raise UsageError(f"cannot run git: {error.strerror}", "--diff") from None
    # A query that finds nothing ends with 1, and says nothing.
    if done.returncode and done.stderr:
        raise UsageError(os.fsdecode(done.stderr).strip().removeprefix("fatal: "), "--diff")
    return list(filter(None, os.fsdecode(done.stdout).removesuffix("\n").split("\0")))


def _root_of(path: str) -> str:
    folder = os.path.abspath(path)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    return os.path.realpath(_git(folder, "rev-parse", "--show-toplevel")[0])


class Revision:
    """Below `mirror`, each file stands at the absolute path that it has in the working tree."""

    def __init__(self, name: str, paths: Iterable[str], folder: str) -> None:
        roots = set(map(_root_of, paths))
        if len(roots) > 1:
            raise UsageError("the paths are in more than one repository", "--diff")
        self.root, self.mirror = roots.pop(), os.path.join(folder, "tree")
        self._index = os.path.join(folder, "index")
        tree = _git(
            self.root, "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{tree}}"
        )
        if not tree:
            raise UsageError(f"git knows no revision '{name}'; {_SHALLOW}", "--diff")
        self._tree = tree[0]
        _git(self.root, "read-tree", self._tree, index=self._index)
        entries = _git(self.root, "ls-files", "--stage", "-z", index=self._index)
        self._modes = {os.path.join(self.root, e.partition("\t")[2]): e[:6] for e in entries}
        self._paths = sorted(self._modes)
        self._fetched: set[str] = set()
        # The search for a shared setup stops at a repository's root.
        os.makedirs(self.old(f"{self.root}/.git"))
        os.makedirs(self.old(os.getcwd()), exist_ok=True)
        self._link_up()

    def entered(self, path: str) -> str:
        """The path without the links that lead into the repository, which no revision has."""
        place, steps = "/", os.path.abspath(path).split("/")
        while steps and not f"{place}/".startswith(f"{self.root}/"):
            place = os.path.realpath(os.path.join(place, steps.pop(0)))
        return os.path.join(place, *steps)

    def old(self, path: str) -> str:
        """Where the revision's version of a path of the working tree is."""
        return self.mirror + os.path.join(os.getcwd(), path)

    def current(self, path: str) -> str:
        """The path of the working tree that one in the mirror stands for."""
        return path.removeprefix(self.mirror)

    def fetch(self, paths: Iterable[str], wanted: Callable[[str], bool] = bool) -> None:
        """Check out these files, and the `wanted` ones in these folders, through any links."""
        files: set[str] = set()
        pending, seen = [(path, True) for path in paths], set[str]()
        while pending:
            path, is_named = pending.pop()
            real = self.current(os.path.realpath(self.old(path)))
            if real in self._modes and (is_named or wanted(path)):
                files.add(real)
            elif real not in seen and real not in self._modes:
                seen.add(real)
                for inner in self._below(real):
                    if self._modes[inner] == _LINK:
                        pending.append((inner, False))
                    elif wanted(inner):
                        files.add(inner)
        self._check_out(files)

    def borrow(self, path: str) -> None:
        """Let today's file stand in for one that git does not keep."""
        target = os.path.realpath(self.old(path))
        if target.startswith(f"{self.mirror}/"):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            shutil.copyfile(path, target)

    def has(self, path: str) -> bool:
        real = self.current(os.path.realpath(self.old(path)))
        return real in self._modes or any(self._below(real))

    def unversioned(self, paths: Iterable[str]) -> set[str]:
        """Those that no revision can hold: outside the repository, in a submodule, or ignored."""
        submodules = tuple(f"{path}/" for path, mode in self._modes.items() if mode == _SUBMODULE)
        real = {path: os.path.realpath(path) for path in paths if not self.has(path)}
        inside = {
            place
            for place in real.values()
            if place.startswith(os.path.join(self.root, "")) and not place.startswith(submodules)
        }
        if inside:
            inside -= set(_git(self.root, "check-ignore", "--stdin", "-z", paths=inside))
        return {path for path, place in real.items() if place not in inside}

    def suspects(self, folder: str) -> list[str]:
        """The files and folders in it that may differ, so that the rest need not be read."""
        real = os.path.realpath(folder)
        if real != self.current(os.path.realpath(self.old(folder))):
            return [folder]
        if not (os.path.isdir(folder) or self.has(folder)):
            return []
        prefix = os.path.join(real, "")
        inside = (path for path in self._touched if path.startswith(prefix))
        return [f"{folder}/{path.removeprefix(prefix)}" for path in inside]

    @cached_property
    def _touched(self) -> list[str]:
        """What git does not vouch for. It neither follows links nor looks at a file with a flag."""
        listed = _git(self.root, "ls-files", "-vz", "--cached", "--others", "--exclude-standard")
        names = [entry[2:] for entry in listed if entry[0] != "H"]
        options = ("--name-only", "-z", "--ignore-submodules")
        names += _git(self.root, "diff-index", *options, self._tree, "--")
        links = (path for path, mode in self._modes.items() if mode == _LINK)
        return sorted({*links, *(os.path.join(self.root, name.rstrip("/")) for name in names)})

    def _below(self, folder: str) -> Iterator[str]:
        prefix = os.path.join(folder, "")
        indexes = range(bisect_left(self._paths, prefix), len(self._paths))
        return takewhile(lambda p: p.startswith(prefix), map(self._paths.__getitem__, indexes))

    def _check_out(self, paths: set[str]) -> None:
        if missing := paths - self._fetched:
            self._fetched |= missing
            names = [path.removeprefix(os.path.join(self.root, "")) for path in missing]
            options = ("--force", "--stdin", "-z", f"--prefix={self.old(self.root)}/")
            _git(self.root, "checkout-index", *options, paths=names, index=self._index)

    def _link_up(self) -> None:
        """An absolute link would lead to today's file, and so hide every change of it."""
        links = {path for path, mode in self._modes.items() if mode == _LINK}
        self._check_out(links)
        for link in filter(os.path.islink, map(self.old, links)):
            if os.path.isabs(target := os.readlink(link)):
                os.remove(link)
                os.symlink(self.old(self.entered(target)), link)


@contextmanager
def revision(name: str, paths: Iterable[str]) -> Iterator[Revision]:
    """Neither the working tree nor the index is touched."""
    with tempfile.TemporaryDirectory(prefix="cctr-diff-") as folder:
        yield Revision(name, paths, os.path.realpath(folder))
