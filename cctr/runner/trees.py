"""The files that `--diff` compares: those of a revision, and those of the working tree."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress

from cctr.runner.revision import Revision


def _content(path: str) -> bytes | None:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read()
    return None


def _files_below(
    root: str, starts: list[str], passed_over: Callable[[list[str]], set[str]]
) -> Iterator[str]:
    """Links are followed, and each folder is listed once. One question serves a whole level."""
    level = list(filter(os.path.lexists, starts)) if os.path.isdir(root) else []
    seen = set() if root in starts else {os.path.realpath(root)}
    while level:
        unwanted, below = passed_over(level), []
        for path in (path for path in level if path not in unwanted):
            if not os.path.isdir(path):
                yield os.path.relpath(path, root)
            elif (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                with suppress(OSError):
                    below += [
                        f"{path}/{name}" for name in sorted(os.listdir(path)) if name != ".git"
                    ]
        level = below


class OldTree:
    """A file that git does not keep counts as it is today."""

    def __init__(self, revision: Revision) -> None:
        self.revision = revision

    def content(self, path: str) -> bytes | None:
        old = self.revision.old(path)
        if not os.path.exists(old):
            self.revision.fetch([path], wanted=lambda _: False)
        if not os.path.exists(old) and os.path.isfile(path) and self.revision.unversioned([path]):
            return _content(path)
        return _content(old)

    def files_below(self, path: str, is_moved: bool) -> list[str]:
        starts, old = [path] if is_moved else self.revision.suspects(path), self.revision.old
        self.revision.fetch(starts)
        return list(_files_below(old(path), list(map(old, starts)), lambda _: set()))


class WorkingTree:
    """A folder's files are only those that git would keep."""

    def __init__(self, revision: Revision) -> None:
        self.revision = revision

    def content(self, path: str) -> bytes | None:
        return _content(path)

    def files_below(self, path: str, is_moved: bool) -> list[str]:
        starts = [path] if is_moved else self.revision.suspects(path)
        return list(_files_below(path, starts, self.revision.unversioned))
