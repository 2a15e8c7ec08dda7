"""The files that `--diff` compares: those of a revision, and those of the working tree."""

import os
from collections.abc import Iterator
from contextlib import suppress

from cctr.runner.revision import Revision


def _content(path: str) -> bytes | None:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read()
    return None


def _files_below(root: str) -> Iterator[str]:
    """Links are followed, and each folder is listed once."""
    seen = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        folders[:] = [] if real in seen else sorted(name for name in folders if name != ".git")
        if real not in seen:
            seen.add(real)
            yield from (os.path.relpath(os.path.join(folder, name), root) for name in names)


class OldTree:
    """A file that git does not keep counts as it is today."""

    def __init__(self, revision: Revision) -> None:
        self.revision = revision

    def content(self, path: str) -> bytes | None:
        old = self.revision.old(path)
        if not os.path.exists(old):
            self.revision.fetch([path])
        if not os.path.exists(old) and os.path.isfile(path) and self.revision.unversioned([path]):
            return _content(path)
        return _content(old)

    def files_below(self, path: str) -> list[str]:
        self.revision.fetch([path])
        return list(_files_below(self.revision.old(path)))


class WorkingTree:
    """A folder's files are only those that git would keep."""

    def __init__(self, revision: Revision) -> None:
        self.revision = revision

    def content(self, path: str) -> bytes | None:
        return _content(path)

    def files_below(self, path: str) -> list[str]:
        names = {os.path.join(path, name): name for name in _files_below(path)}
        unversioned = self.revision.unversioned(names)
        return [name for file, name in names.items() if file not in unversioned]
