"""Run suites again when their files change.

What changed is told by comparing snapshots. Notifications only say when to look, so a
change during a run is not lost, and a file that came and went counts for nothing.

A run's own reports, `__pycache__`, `.git`, `.venv`, `node_modules` and swap files do not count.
Each run rewrites the reports with its own suites, `--last-failed` narrows only the first run, and
only a signal ends the watch.
"""

import gc
import os
import re
import signal
import stat
import time
from collections.abc import Container, Iterable
from contextlib import closing, suppress
from functools import partial
from itertools import filterfalse
from pathlib import Path

import watchfiles
from watchfiles import DefaultFilter

from cctr.cache import cache_directory
from cctr.directives.families.environment import ENV_FILE
from cctr.directives.families.shells import SOURCE
from cctr.log.inputs import digest_of
from cctr.model.events import Event, FileRead
from cctr.model.plan import Plan, Suite
from cctr.model.source import has_error
from cctr.plan.discover import FIXTURE, STDIN, discover, shown_path, split_line
from cctr.process.control import Control
from cctr.report.wording import quoted
from cctr.runner.guards import handling_signals
from cctr.runner.invocation import Invocation, UsageError
from cctr.runner.last_failed import stored_failures
from cctr.runner.planning import Planned, planned
from cctr.runner.reports import identity
from cctr.runner.session import Session, User
from cctr.sources import SETUPS_AND_TEARDOWNS

_FIRST_LOOK_MS = 200
_RETRY_SECONDS = 0.5
_NAMED = 3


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
        """The folders to watch. Every change that counts is to an entry of one of them."""
        return self._folders | set(map(os.path.dirname, self._entries))

    def may_concern(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return path in self._entries or (folder in self._folders and not _LITTER.search(name))

    def set_inputs(self, inputs: dict[str, set[str]]) -> None:
        """Watch these files too. One that is known already keeps its earlier stamp."""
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
        """The stamp of every file at or below the paths, through links."""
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
        """Watch a path through its folder, since it may be replaced, a link, or not there yet."""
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


def main(invocation: Invocation, user: User, watch_path: tuple[str, ...], **_: bool) -> int:
    if STDIN in invocation.selection.paths:
        raise UsageError("--watch cannot read standard input again; give it a file")
    for path in filterfalse(os.path.exists, watch_path):
        raise UsageError(f"'{path}' does not exist", "--watch-path")
    return _Watch(invocation, user, watch_path).loop()


class _Watch:
    """Runs the selected suites as their files change, and all of them when one of `others` does."""

    def __init__(self, invocation: Invocation, user: User, others: tuple[str, ...]) -> None:
        self._first = invocation
        # Once the failures are mended, `--last-failed` would leave nothing to watch.
        selection = invocation.selection._replace(last_failed=False)
        self._invocation = invocation._replace(selection=selection)
        self._others = others
        self._user = user
        self._control = Control()
        # By a suite's directory: all files that it reads, and those that it named only as it ran.
        self._inputs: dict[str, set[str]] = {}
        self._read: dict[str, set[str]] = {}

    def loop(self) -> int:
        """Go on until a signal comes, and return its exit code."""
        with handling_signals(self._control):
            snapshot = self._snapshot()
            self._run(snapshot, None)
            while newer := self._next_change(snapshot):
                self._run(newer, newer.changes_since(snapshot))
                snapshot = newer
        return 128 + (self._control.signal or 0)

    def is_set(self) -> bool:
        """Whether to stop, under the name by which watchfiles asks."""
        return self._control.signal is not None

    def _snapshot(self) -> Snapshot:
        return Snapshot(self._invocation, self._others, self._inputs)

    def _run(self, snapshot: Snapshot, changes: dict[str, set[str]] | None) -> None:
        """Run the changed suites. The snapshot is older than the plan, so no edit is lost."""
        invocation = self._invocation
        plan, secrets = planned(invocation)
        candidates = snapshot.directories if invocation.selection.pattern else set()
        inputs = _inputs(plan, candidates)
        self._note_inputs(snapshot, inputs)
        if changes is None and self._first.selection.last_failed:
            invocation, plan = self._first, planned(self._first).plan
        if changes and EVERYTHING not in changes:
            plan = plan._replace(suites=tuple(s for s in plan.suites if s.directory in changes))
        if self.is_set() or (changes and not plan.suites and not has_error(plan.diagnostics)):
            return
        if changes:
            changed = _first_few(set().union(*changes.values()))
            self._say(f"\n── {time.strftime('%H:%M:%S')} changed: {changed}\n")
        self._control.halted = False
        session = Session(invocation, Planned(plan, secrets), self._user, control=self._control)
        digests: dict[str, str | None] = {}
        session.execute(partial(self._note_read, plan, digests))
        # The run may have written a file before it read it, and that is no change.
        self._note_inputs(snapshot, inputs, {p for p in digests if digests[p] == digest_of(p)})
        self._note_inputs(snapshot, inputs)
        others = snapshot.directories - {suite.directory for suite in (*plan.suites, *plan.broken)}
        red = set(filter(stored_failures, others))
        reminder = f"Failed in an earlier run: {_first_few(red)}\n" if red else ""
        self._say(f"\n{reminder}Watching for changes. Ctrl-C ends it.")

    def _note_read(self, plan: Plan, digests: dict[str, str | None], event: Event) -> None:
        if isinstance(event, FileRead):
            digests[event.path] = event.sha256
            for suite in plan.suites:
                if event.suite in (one.name for one in (suite, *suite.outers())):
                    self._read.setdefault(suite.directory, set()).add(event.path)

    def _note_inputs(
        self, snapshot: Snapshot, inputs: dict[str, set[str]], but: Container[str] = ()
    ) -> None:
        self._inputs = {
            key: paths.union(path for path in self._read.get(key, ()) if path not in but)
            for key, paths in inputs.items()
        }
        snapshot.set_inputs(self._inputs)

    def _say(self, text: str) -> None:
        try:
            if not self.is_set():
                self._user.say(text)
        except OSError:
            self._control.request_stop(signal.SIGPIPE)

    def _next_change(self, before: Snapshot) -> Snapshot | None:
        # A run freezes its plan, which the collector would otherwise keep for ever.
        gc.unfreeze()
        gc.collect()
        while not self.is_set():
            snapshot = self._snapshot()
            if snapshot.changes_since(before):
                return snapshot
            try:
                self._wait(snapshot)
            except (OSError, RuntimeError, UnicodeError):
                # A folder has gone, a name is not UTF-8, or the system has no watches left.
                self._control.interrupt.sleep(_RETRY_SECONDS)
        return None

    def _wait(self, snapshot: Snapshot) -> None:
        """Wait until the snapshot is out of date."""
        news = watchfiles.watch(
            *snapshot.folders,
            watch_filter=lambda _, path: snapshot.may_concern(path),
            recursive=False,
            stop_event=self,
            rust_timeout=_FIRST_LOOK_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        with closing(news):
            for count, events in enumerate(news):
                # The first look covers the time before the notifications began.
                if events or not count:
                    now = self._snapshot()
                    if now.changes_since(snapshot) or now.folders != snapshot.folders:
                        return


def _inputs(plan: Plan, candidates: set[str]) -> dict[str, set[str]]:
    """The files that each suite reads. `candidates` are suites that a new row might select."""
    # The table that such a suite or a broken one lacks may be any file in its directory.
    inputs = {directory: {shown_path(directory)} for directory in candidates}
    inputs |= {
        suite.directory: {shown_path(suite.directory), *_files_read_by(suite)}
        for suite in plan.broken
    }
    return inputs | {suite.directory: _files_read_by(suite) for suite in plan.suites}


def _files_read_by(suite: Suite) -> set[str]:
    named = {(*case.settings[ENV_FILE], *case.settings[SOURCE]) for case in suite.cases()}
    paths = set(suite.inputs).union(*named)
    # A setup above the suite may come to be shared.
    above = [outer.directory for outer in suite.outers()]
    above += map(str, Path(os.path.relpath(suite.directory)).parents)
    paths.update(shown_path(f"{place}/{name}") for place in above for name in SETUPS_AND_TEARDOWNS)
    if outer := suite.outer:
        paths.update(_files_read_by(outer), filter(None, [outer.fixture]))
    return paths


def _first_few(paths: set[str]) -> str:
    names = sorted(set(map(shown_path, paths)))
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(map(quoted, names[:_NAMED])) + more
