"""The files that planning sees: those on disk, and unsaved text in the place of any of them."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from cctr.model.limits import FILE_BYTES


class Drafts:
    """Unsaved contents by path. A draft may stand for a file that is not on disk yet."""

    def __init__(self, contents: Mapping[str, bytes] | None = None) -> None:
        self._contents = {os.path.realpath(path): text for path, text in (contents or {}).items()}
        self._names = {"", ".", "..", *map(os.path.basename, self._contents)}

    def get(self, path: str) -> bytes | None:
        if not self._contents or "\0" in path:
            return None
        # To follow all links of a path is slow, and only a link at its end can change its name.
        name = os.path.basename(path)
        if name not in self._names and not os.path.islink(path):
            return None
        return self._contents.get(os.path.realpath(path))

    def is_unsaved(self, path: str) -> bool:
        return bool(self._contents) and self.get(path) is not None

    def read(self, path: str) -> bytes:
        """The draft or the regular file at a path, or nothing if there is none to read."""
        if (content := self.get(path)) is None and os.path.isfile(path):
            with suppress(OSError), open(path, "rb") as file:
                content = file.read(FILE_BYTES + 1)
        return content or b""

    def is_file(self, path: str) -> bool:
        return self.get(path) is not None or os.path.isfile(path)

    def has(self, path: str) -> bool:
        """Whether anything has that name, even a link that leads nowhere."""
        return self.get(path) is not None or os.path.lexists(path)

    def names_in(self, directory: str) -> set[str]:
        """The names of the drafts in a directory."""
        real = os.path.realpath(directory) if self._contents else ""
        return {name for folder, name in map(os.path.split, self._contents) if folder == real}

    def all_names_in(self, directory: str) -> set[str]:
        """Also the names on disk, if the directory can be read."""
        names = self.names_in(directory)
        with suppress(OSError):
            names.update(os.listdir(directory))
        return names

    def paths_in(self, directory: str, is_entered: Callable[[str], bool]) -> Iterator[str]:
        """The paths in a directory, and in those below it whose names `is_entered` accepts."""
        seen = set()
        for folder, below, names in os.walk(directory, followlinks=True):
            real = os.path.realpath(folder)
            below[:] = filter(is_entered, () if real in seen else below)
            seen.add(real)
            yield from (os.path.join(folder, name) for name in {*names, *self.names_in(folder)})


NO_DRAFTS = Drafts()
