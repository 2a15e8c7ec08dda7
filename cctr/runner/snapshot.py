"""The state of the files that are watched."""

import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress

from watchfiles import DefaultFilter

from cctr.cache import cache_directory
from cctr.plan.discover import FIXTURE, discover, split_line
from cctr.runner.destinations import identity
from cctr.runner.invocation import Invocation
from cctr.sources import SETUPS_AND_TEARDOWNS

# What tools and editors leave beside the sources, and the work directories of runs.
_LITTER = re.compile(
    "|".join(
        [
            *(f"^{re.escape(name)}$" for name in (*DefaultFilter.ignore_dirs, ".ruff_cache")),
            *DefaultFilter.ignore_entity_patterns,
            r"^cctr-[0-9a-f]{12}$",
        ]
    )
)
# The key of the files under `--watch-path`, among those of suites' directories.
EVERYTHING = ""

# By path, what tells one version of a file from the next.
Stamps = dict[str, tuple[int, ...]]


class Snapshot:
    """The versions of the files of the selected suites, and of the `others`, at one moment.

    `inputs` are the files that each suite reads beside its corpus, by the suite's directory.
    """

    def __init__(
        self, invocation: Invocation, others: Iterable[str], inputs: dict[str, set[str]]
    ) -> None:
        self._folders: set[str] = set()
        self._entries: set[str] = set()
        self._written = _written_by_runs(invocation)
        self._outputs = {identity(stream) for stream in (1, 2)}
        self._own = {EVERYTHING: self._stamps(others)}
        paths = invocation.selection.paths
        for path in paths:
            self._note(split_line(path)[0])
            self._note_where_suites_may_appear(path)
        for found in discover(paths)[0]:
            names = (*found.files, *SETUPS_AND_TEARDOWNS, FIXTURE)
            self._own[found.directory] = self._stamps(map(found.path, names))
        self._read: dict[str, Stamps] = {}
        self.set_inputs(inputs)

    @property
    def directories(self) -> set[str]:
        return self._own.keys() - {EVERYTHING}

    @property
    def folders(self) -> set[str]:
        """Any change is a change to an entry of one of these."""
        return self._folders | set(map(os.path.dirname, self._entries))

    def may_concern(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return path in self._entries or (folder in self._folders and not _LITTER.search(name))

    def set_inputs(self, inputs: dict[str, set[str]]) -> None:
        """A file that is known already keeps the stamp that it had then."""
        earlier, self._read = self._read, {}
        for directory, paths in inputs.items():
            known = earlier.get(directory, {})
            stamps = self._stamps(paths).items()
            self._read[directory] = {path: known.get(path, stamp) for path, stamp in stamps}

    def changes_since(self, before: "Snapshot") -> dict[str, set[str]]:
        """The paths that differ, by suite directory or under EVERYTHING."""
        changes: dict[str, set[str]] = {}
        for old, new in ((before._own, self._own), (before._read, self._read)):
            for key in old.keys() | new.keys():
                for path, _ in old.get(key, {}).items() ^ new.get(key, {}).items():
                    changes.setdefault(key, set()).add(path)
        return changes

    def _stamps(self, paths: Iterable[str]) -> Stamps:
        """Of every file at or below the paths, through links."""
        stamps: Stamps = {}
        seen: set[str] = set()
        pending = sorted(paths)
        for path in pending:
            self._note(path)
        while pending:
            path = pending.pop()
            with suppress(OSError):
                about = os.lstat(path)
                if stat.S_ISLNK(about.st_mode):
                    self._note(path)
                    about = os.stat(path)
                if (about.st_dev, about.st_ino) in self._outputs:
                    continue
                if not stat.S_ISDIR(about.st_mode):
                    stamps[path] = (about.st_ino, about.st_mode, about.st_size, about.st_mtime_ns)
                elif (real := os.path.realpath(path)) not in seen:
                    seen.add(real)
                    self._folders.add(real)
                    pending += (
                        os.path.join(path, name)
                        for name in sorted(os.listdir(path))
                        if not _LITTER.search(name) and f"{real}/{name}" not in self._written
                    )
        return stamps

    def _note(self, path: str) -> None:
        """Editors replace a file, and links lead elsewhere. It may also be yet to be made."""
        parent, name = os.path.split(os.path.abspath(path))
        for entry in (os.path.join(os.path.realpath(parent), name), os.path.realpath(path)):
            while not os.path.isdir(os.path.dirname(entry)):
                entry = os.path.dirname(entry)
            self._entries.add(entry)

    def _note_where_suites_may_appear(self, root: str) -> None:
        seen = set()
        for folder, names, _ in os.walk(root, followlinks=True):
            real = os.path.realpath(folder)
            names[:] = [
                name
                for name in names
                if real not in seen and name not in (FIXTURE, "node_modules") and name[0] != "."
            ]
            seen.add(real)
        self._folders |= seen


def _written_by_runs(invocation: Invocation) -> set[str]:
    paths = (*invocation.files.values(), invocation.options.artifacts, cache_directory())
    return {os.path.realpath(path) for path in paths if path}
