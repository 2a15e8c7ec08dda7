"""The journal that a run keeps of what it owes, and the stored runs that recovery works from.

A journal is an event log with only what recovery needs. Its first line also has a `Heading`.
Its run holds a lock on it, which the system takes away when the run dies.
"""

import fcntl
import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO, NamedTuple

from cctr.cache import journal_directory
from cctr.log.codec import EVENTS, FORMAT, JOURNAL_EVENTS, RECOVERY_EVENTS, Misfit, decoder, encode
from cctr.log.inputs import Inputs, SuiteInputs, pair_up
from cctr.log.storage import CUT, Log, json_line, read_log
from cctr.model import events
from cctr.model.plan import Plan, Role, Suite, path_to_run
from cctr.model.result import CaseResult, Status
from cctr.recovery import orphans
from cctr.recovery.ledger import follows, owed_by
from cctr.report.left_behind import give_up_command, recover_command
from cctr.report.wording import located

VERSION = 1
_SUFFIX = ".jsonl"
_NAMES = {kind: name for name, kind in (EVENTS | JOURNAL_EVENTS).items()}
_KEPT = {
    events.SuiteStarted, events.SuiteFinished, events.CaseStarted, events.CommandStarted,
    events.CaseFinished, events.StepDone, events.Captured, events.DebtOwed, events.ServiceStarted,
}  # fmt: skip
_NOTED_RUNS = 5
_LOCK_TRIES = 10
_WAIT = "Let it end, and then recover again."


class Heading(NamedTuple):
    """`directory` is where the run was started, and `log` the event log that it also wrote."""

    version: int
    directory: str
    log: str | None = None


def _record(event: events.Event) -> dict[str, Any]:
    """What a journal holds of an event. It never holds a command's output."""
    if isinstance(event, events.CaseFinished):
        result = event.result
        event = events.CaseFinished(CaseResult(result.case, result.status, why=result.why))
    return {"event": _NAMES[type(event)], **encode(event)}


def _is_plain_pass(result: CaseResult) -> bool:
    return result.status is Status.PASSED and result.case.role is Role.TEST


class Journal:
    """The subscriber that writes a run's journal, and removes it if nothing is owed at the end.

    Making one raises OSError. A later failure goes to `complain`, and the run goes on.
    """

    def __init__(self, plan: Plan, log: str | None, complain: Callable[[OSError], None]) -> None:
        directory = journal_directory()
        os.makedirs(directory, 0o700, exist_ok=True)
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(4).hex()}"
        self.path = f"{directory}/{name}{_SUFFIX}"
        # Nobody sees it under its own name before it is locked and has its first line.
        self._draft = f"{directory}/{name}.new"
        self._fd = os.open(self._draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        self._heading = Heading(VERSION, os.getcwd(), log and os.path.abspath(log))
        self._inputs = Inputs(None, tuple(map(_suite_inputs, plan.with_shared().suites)), {})
        self._complain = complain
        self._is_broken = self._is_owed = False
        self._unfinished: set[str] = set()
        self._passed: events.CaseFinished | None = None

    def __call__(self, event: events.Event) -> None:
        try:
            if isinstance(event, events.RunStarted):
                self._begin(event)
            elif not self._is_broken and type(event) in _KEPT:
                self._add(event)
        except OSError as error:
            self._is_broken = True
            self._complain(error)
        match event:
            case events.SuiteStarted():
                self._unfinished.add(event.suite)
            case events.SuiteFinished():
                self._unfinished.discard(event.suite)
            case events.LeftBehind() if event.owed:
                self._is_owed = True

    def _begin(self, started: events.RunStarted) -> None:
        fcntl.flock(self._fd, fcntl.LOCK_EX)
        more = {"journal": encode(self._heading), "inputs": encode(self._inputs)}
        self._write({"event": "run_started", "format": FORMAT, **encode(started), **more})
        os.rename(self._draft, self.path)

    def _add(self, event: events.Event) -> None:
        """That a test has passed goes without saying if the next of its file starts."""
        passed, self._passed = self._passed, None
        if passed and not (
            isinstance(event, events.CaseStarted) and follows(event.case, passed.result.case)
        ):
            self._write(_record(passed))
        if isinstance(event, events.CaseFinished) and _is_plain_pass(event.result):
            self._passed = event
        else:
            self._write(_record(event))

    def _write(self, record: dict[str, Any]) -> None:
        line = json_line(record)
        while line:
            line = line[os.write(self._fd, line) :]

    def close(self) -> None:
        for path in [self._draft] + [self.path] * (not self._is_owed and not self._unfinished):
            with suppress(OSError):
                os.remove(path)
        os.close(self._fd)


def _suite_inputs(suite: Suite) -> SuiteInputs:
    """Recovery need only know whether the teardown has changed, so no other file is hashed."""
    directory, file = os.path.realpath(suite.directory), suite.teardown
    files: dict[str, str | None] = {}
    if file:
        path = f"{directory}/{os.path.basename(file.path)}"
        files[path] = hashlib.sha256(file.content).hexdigest()
    return SuiteInputs(suite.name, directory, files)


class Unusable(Exception):
    """A stored run cannot be recovered, and is left as it is."""


class InUse(Unusable):
    """The run still goes on, or is being recovered."""


class StoredRun(ExitStack[None]):
    """The journal or event log of a run that is over, locked until this is closed.

    As a subscriber it adds a recovery's events to the file, and changes nothing that is in it.
    Making one raises Unusable. If it `only_looks`, others may look at the same time.
    """

    def __init__(self, path: str, only_looks: bool = False) -> None:
        super().__init__()
        self.path = path
        with ExitStack() as undo:
            try:
                self._file: BinaryIO = undo.enter_context(open(path, "r+b"))
                self.heading = _heading_of(path, self._file)
                self.log = self._read(only_looks)
            except OSError as error:
                raise Unusable(f"cannot add to '{path}': {error.strerror or error}") from None
            self.push(undo.pop_all())
        self.left = owed_by(self.log)
        self._line_end: bytes | None = None

    def _read(self, only_looks: bool) -> Log:
        is_free = _lock(self._file, only_looks)
        log = read_log(self.path)
        is_unfinished = log.started and not log.finished
        # A process that is still there may be a host of the Python API, whose run is long over.
        may_go_on = not is_free if self.heading else is_unfinished
        if log.started and may_go_on and orphans.is_alive(log.started.runner):
            pid = log.started.runner.pid
            raise InUse(f"the run of '{self.path}' still goes on, as process {pid}\n{_WAIT}")
        if not is_free or not os.fstat(self._file.fileno()).st_nlink:
            raise InUse(f"its run or another --recover is at work on '{self.path}'\n{_WAIT}")
        if log.damage and log.damage.kind != CUT:
            problem = located(log.damage)
            raise Unusable(_damaged(self.path, problem) if self.heading else problem)
        # A kill leaves half a line, and never one that is ended.
        if self.heading and log.ends_in_torn_line and self._ends_its_line():
            raise Unusable(_damaged(self.path, "its last line is not JSON"))
        return log

    def _ends_its_line(self) -> bool:
        self._file.seek(-1, os.SEEK_END)
        return self._file.read(1) == b"\n"

    def __call__(self, event: events.Event) -> None:
        record = _record(event) if self.heading and type(event) in _KEPT else None
        for name, kind in (RECOVERY_EVENTS if self.heading else EVENTS | RECOVERY_EVENTS).items():
            if type(event) is kind:
                record = {"event": name, **encode(event)}
        if record:
            if self._line_end is None:
                self._line_end = b"" if self._ends_its_line() else b"\n"
            self._file.write(self._line_end + json_line(record))
            self._file.flush()
            self._line_end = b""

    def twin(self) -> "StoredRun | None":
        """The same run's other file, which must hear of the recovery too."""
        started = self.log.started
        paths = [self.heading.log] if self.heading else _journals()
        for path in filter(None, paths):
            with suppress(Unusable, OSError):
                if started and _opening(path).get("time") == started.time:
                    return self.enter_context(StoredRun(path))
        return None

    def directories(self) -> dict[str, str]:
        """Where each suite that is left was, by its name."""
        suites = self.log.inputs.suites
        return {suite.name: suite.directory for suite in suites if suite.name in self.left}

    def paired_with(self, suites: Iterable[Suite]) -> dict[str, Suite]:
        """Today's suite for each stored name. In a journal, a name decides only after a move."""
        if not self.heading:
            return pair_up(self.log.inputs.suites, suites)
        here = {os.path.realpath(suite.directory): suite for suite in suites}
        pairs = {}
        for name, directory, files, _ in self.log.inputs.suites:
            alike = (suite for suite in here.values() if _looks_like(suite, name, files.values()))
            if suite := here.get(directory) or (self._has_moved(directory) and next(alike, None)):
                pairs[name] = suite
        return pairs

    def _has_moved(self, directory: str) -> bool:
        """A revision's suite need not be in the working tree."""
        is_of_revision = self.log.started and self.log.started.selection.against
        return not (is_of_revision or os.path.isdir(directory))

    def moved(self) -> str:
        """What to say if a suite that is left is no longer in its place."""
        for name, directory in self.directories().items():
            if self._has_moved(directory):
                command = recover_command(["NEW-PATH"], self.path)
                return (
                    f"the suite '{name}' is not torn down, and is no longer at {directory}\n"
                    f"To recover: {command}\nTo give up: {self._give_up()}"
                )
        return ""

    def note(self) -> str:
        assert self.heading and self.log.started
        paths = list(self.directories().values())
        for debt in (debt for owed in self.left.values() for debt in owed.unpaid):
            paths.append(path_to_run(os.path.join(self.heading.directory, debt.step.file)))
        began = time.strftime("%Y-%m-%d %H:%M", time.localtime(self.log.started.time))
        return self.moved() or (
            f"the run of {began} has not torn down {', '.join(self.left)}\n"
            f"To recover: {recover_command(map(_short, paths))}\nTo give up: {self._give_up()}"
        )

    def _give_up(self) -> str:
        scratches = (path for owed in self.left.values() for path in owed.scratches)
        return give_up_command([self.path, *filter(orphans.is_scratch, scratches)])

    def remove_if_paid(self) -> None:
        if self.heading and not owed_by(read_log(self.path)):
            with suppress(OSError):
                os.remove(self.path)


def _short(path: str) -> str:
    relative = os.path.relpath(path)
    return path if relative.startswith("../") else relative


def _damaged(path: str, problem: str) -> str:
    return (
        f"the journal {path} is damaged, so nothing that it names is touched: {problem}\n"
        f"Clean up by hand, and then: {give_up_command([path])}"
    )


def _opening(path: str) -> dict[str, Any]:
    """The first line of a file, or nothing if that is no JSON object."""
    with suppress(OSError, ValueError, RecursionError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                record = json.loads(file.readline())
            return record if isinstance(record, dict) else {}
    return {}


def _heading_of(path: str, file: BinaryIO) -> Heading | None:
    """None for an event log."""
    stored = _opening(path).get("journal")
    is_among_journals = os.path.dirname(os.path.abspath(path)) == journal_directory()
    if stored is None and not is_among_journals:
        return None
    _require_own(path, os.fstat(file.fileno()))
    version = stored.get("version") if isinstance(stored, dict) else None
    if type(version) is int and version > VERSION:
        raise Unusable(
            f"the journal {path} has version {version}, and this cctr reads only version {VERSION}"
            "\nUpgrade cctr to recover it."
        )
    try:
        heading: Heading = decoder(Heading)(stored)
    except Misfit:
        raise Unusable(_damaged(path, "it does not begin as a journal does")) from None
    return heading


def _require_own(path: str, about: os.stat_result) -> None:
    """A journal says which processes to stop and which values commands get."""
    if about.st_uid != os.geteuid():
        raise Unusable(
            f"the journal {path} belongs to another user (id {about.st_uid}), so nothing that it"
            " names is touched\nRecover it as that user."
        )


def _lock(file: BinaryIO, is_shared: bool) -> bool:
    """Whether no run and no recovery holds the file. One that only looks lets go in a moment."""
    for _ in range(1 if is_shared else _LOCK_TRIES):
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            time.sleep(0 if is_shared else 0.02)
    return False


def _journals() -> list[str]:
    """The newest first."""
    directory = journal_directory()
    names = os.listdir(directory) if os.access(f"{directory}/", os.R_OK | os.X_OK) else []
    return [f"{directory}/{name}" for name in sorted(names, reverse=True) if name.endswith(_SUFFIX)]


def _looks_like(suite: Suite, name: str, digests: Iterable[str | None]) -> bool:
    return suite.name == name or not set(_suite_inputs(suite).files.values()).isdisjoint(digests)


def _concerns(suite: SuiteInputs, plan: Plan, paths: Iterable[str]) -> bool:
    """Whether a stored suite is among those asked for, or may be one of them that has moved."""
    suites = (*plan.with_shared().suites, *plan.broken)
    is_gone = not os.path.isdir(suite.directory)
    roots = [os.path.realpath(path) for path in (*paths, *["."] * is_gone)]
    return any(f"{suite.directory}/".startswith(f"{root.rstrip('/')}/") for root in roots) or any(
        _looks_like(other, suite.name, suite.files.values())
        if is_gone
        else os.path.realpath(other.directory) == suite.directory
        for other in suites
    )


def earlier_runs(
    plan: Plan, paths: Iterable[str], only_looks: bool = False
) -> Iterator[StoredRun | Unusable]:
    """The journals that still owe something for these paths, and those that cannot be read."""
    directory = journal_directory()
    if not only_looks and os.path.isdir(directory) and not os.access(directory, os.R_OK | os.X_OK):
        yield Unusable(f"the journals in {directory} cannot be read; they may be another user's")
    for path in _journals():
        with suppress(Misfit):
            stored: Inputs = decoder(Inputs)(_opening(path).get("inputs"))
            if not any(_concerns(suite, plan, paths) for suite in stored.suites):
                continue
        try:
            _require_own(path, os.stat(path))
            run = StoredRun(path, only_looks)
        except (Unusable, OSError) as problem:
            if os.path.exists(path):
                yield problem if isinstance(problem, Unusable) else Unusable(str(problem))
            continue
        if any(s.name in run.left and _concerns(s, plan, paths) for s in run.log.inputs.suites):
            yield run
        else:
            with run:
                run.remove_if_paid()


def notes_on_earlier_runs(plan: Plan, paths: Iterable[str]) -> list[str]:
    notes = []
    for run in earlier_runs(plan, paths, only_looks=True):
        if isinstance(run, StoredRun):
            with run:
                notes.append(run.note())
        elif not isinstance(run, InUse):
            notes.append(str(run))
    if len(notes) > _NOTED_RUNS:
        more = len(notes) - _NOTED_RUNS
        notes[_NOTED_RUNS:] = [f"{more} older runs are not torn down either; --recover does all"]
    return notes
