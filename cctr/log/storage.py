"""Writing an event log, and reading one back as far as it is undamaged."""

import codecs
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from cctr._version import VERSION
from cctr.log.codec import (
    CLOSING,
    EVENTS,
    FORMAT,
    JOURNAL_EVENTS,
    RECOVERY_EVENTS,
    Misfit,
    decoder,
    encode,
)
from cctr.log.inputs import Inputs
from cctr.model.events import (
    CaseFinished,
    CaseStarted,
    Event,
    FileRead,
    Problem,
    ProcessMark,
    RunFinished,
    RunStarted,
)
from cctr.model.plan import CaseInfo, CaseKey, Selection
from cctr.model.result import CaseResult, Reason, Status
from cctr.model.source import Diagnostic, Invalid, Severity, Span

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
CUT = "log-cut"
_OPENING = b'{"event":"run_started"'
_KINDS = EVENTS | JOURNAL_EVENTS | RECOVERY_EVENTS
_NOT_A_LOG = "this is not an event log"
_WRITTEN_BY = "--events FILE writes one"
# Version 1.0 stored a reason only as these words, whatever is said today.
_SKIPPED = {
    "setup failed": Reason.SETUP_FAILED,
    "required test '.*' failed": Reason.REQUIRED_FAILED,
    r"<<\w+>> has no value: .*": Reason.NO_VALUE,
    "platform: .*": Reason.PLATFORM,
}
_LOST_SECRET = "needs a secret, which no log holds"
NO_RUN = RunStarted(VERSION, 0.0, Selection(), False, (), ProcessMark(0, ""))


def json_line(record: dict[str, Any]) -> bytes:
    return f"{_to_json(record)}\n".encode()


class LogWriter:
    """A subscriber that stores each event at once as a line of JSON, so a kill loses none."""

    def __init__(self, file: BinaryIO, inputs: Inputs) -> None:
        self._file = file
        self._inputs = inputs
        self._names = {kind: name for name, kind in EVENTS.items()}
        self._digest = hashlib.sha256()

    def __call__(self, event: Event) -> None:
        if not (name := self._names.get(type(event))):
            return
        fields = encode(event)
        if isinstance(event, RunStarted):
            fields = {"format": FORMAT, **fields, "inputs": encode(self._inputs)}
        self._write({"event": name, **fields})
        if isinstance(event, RunFinished):
            with self._file:
                self._write({"event": CLOSING, "sha256": self._digest.hexdigest()})

    def _write(self, record: dict[str, Any]) -> None:
        line = json_line(record)
        self._digest.update(line)
        self._file.write(line)
        self._file.flush()


class Log:
    """The content of an event log.

    `events` are those of the run, and `recovery` those that `--recover` added.

    Only a log without `damage` is complete and unaltered.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.inputs = Inputs(None, (), {})
        self.started: RunStarted | None = None
        self.finished: RunFinished | None = None
        self.events: list[Event] = []
        self.recovery: list[Event] = []
        # The `FileRead` events again, by suite.
        self.reads: dict[str, list[FileRead]] = {}
        self.damage: Diagnostic | None = None
        self.ends_in_torn_line = False


def log_paths(arguments: Iterable[str]) -> list[str]:
    """The log files that the arguments name, each once, with the `.jsonl` files of a directory."""
    found: dict[str, str] = {}
    for argument in arguments:
        for path in sorted(_below(argument)) if os.path.isdir(argument) else [argument]:
            found.setdefault(os.path.realpath(path), path)
    return list(found.values())


def _below(root: str) -> Iterator[str]:
    for directory, _, names in os.walk(root):
        logs = (name for name in names if name.endswith(".jsonl") and name[0] != ".")
        yield from (os.path.join(directory, name) for name in logs)


def read_log(path: str) -> Log:
    reader = _LogReader(Log(path))
    try:
        with open(path, "rb") as file:
            reader.read(file)
    except OSError as error:
        reader.damaged("log", f"cannot read the log: {error.strerror}", 0)
    except Invalid as invalid:
        reader.damaged("log", invalid.message, reader.torn or reader.number, invalid.hint)
    return reader.log


class _LogReader:
    """Fills a Log from the lines of its file, and checks their order and their digest."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.number = 0
        # The number of a line that is not JSON. A kill leaves one, at the end of what was written.
        self.torn = 0
        self.closed = False
        self.digest = hashlib.sha256()

    def damaged(self, kind: str, message: str, line: int, hint: str = "") -> None:
        span = Span(self.log.path, line)
        self.log.damage = Diagnostic(Severity.ERROR, kind, message, span, hint)

    def read(self, file: BinaryIO) -> None:
        for self.number, line in enumerate(_lines(file), 1):
            if line:
                self.line(line)
        if self.torn and self.closed and not self.log.recovery:
            raise Invalid("the log was altered: there is text after its end", code="damaged-log")
        self.log.ends_in_torn_line = bool(self.torn)
        if not self.closed:
            message = "the log is cut short" if self.log.started else "the log is empty"
            hint = "its run was killed or still goes on, or the file was not copied whole"
            self.damaged(CUT, message, self.number, hint)

    def line(self, line: bytes) -> None:
        try:
            record = json.loads(line.decode())
        except (ValueError, RecursionError):
            if not self.log.started and not _OPENING.startswith(line[: len(_OPENING)]):
                raise Invalid(_NOT_A_LOG, hint=_WRITTEN_BY, code="damaged-log") from None
            self.torn = self.torn or self.number
            return
        name = record.get("event") if isinstance(record, dict) else None
        if self.torn and name != "recovery_started":
            raise Invalid("this line of the log is not JSON", code="damaged-log")
        self.torn = 0
        try:
            self.record(name, record)
        except Misfit as misfit:
            raise Invalid(f"in this {name} event, {misfit}", code="damaged-log") from None
        self.digest.update(line + b"\n")

    def record(self, name: object, record: Any) -> None:
        log = self.log
        if log.started is None:
            self.opening(name, record)
        elif not isinstance(name, str):
            raise Invalid("this line of the log names no event", code="damaged-log")
        elif log.recovery or name == "recovery_started":
            if name in _KINDS:
                log.recovery.append(self.event(name, record))
        elif name == "run_started":
            raise Invalid(
                "a second run starts here",
                hint="keep each log in a file of its own",
                code="damaged-log",
            )
        elif name == CLOSING and log.finished and not self.closed:
            if record.get("sha256") != self.digest.hexdigest():
                raise Invalid(
                    "the log was altered: its lines do not match this digest", code="damaged-log"
                )
            self.closed = True
        elif self.closed or name == CLOSING or (log.finished and name in EVENTS):
            raise Invalid("the log was altered: this event is out of place", code="damaged-log")
        elif name in EVENTS or name in JOURNAL_EVENTS:
            log.events.append(event := self.event(name, record))
            if isinstance(event, RunFinished):
                log.finished = event
            elif isinstance(event, FileRead):
                log.reads.setdefault(event.suite, []).append(event)

    def event(self, name: str, record: Any) -> Event:
        event: Event = decoder(_KINDS[name])(record)
        if isinstance(event, CaseFinished) and self.log.started:
            return CaseFinished(with_reason(event.result, self.log.started))
        return event

    def opening(self, name: object, record: Any) -> None:
        version = record.get("format") if name else None
        if type(version) is int and version > FORMAT:
            message = f"the log has format {version}, and this cctr reads only format {FORMAT}"
            raise Invalid(message, hint="upgrade cctr to read it", code="damaged-log")
        if name != "run_started" or version != FORMAT:
            raise Invalid(_NOT_A_LOG, hint=_WRITTEN_BY, code="damaged-log")
        try:
            self.log.inputs = decoder(Inputs)(record.get("inputs"))
        except Misfit as misfit:
            misfit.place.insert(0, "inputs")
            raise
        self.log.started = started = decoder(RunStarted)(record)
        self.log.events.append(started)


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """The lines of a log, without the BOM and line ends that a checkout or an editor may change."""
    start = file.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
    # A large file of another kind need not be read to be refused.
    if start.strip()[:1] not in (b"", b"{"):
        yield start
        return
    for line in (start + file.readline()).splitlines():
        yield line.strip()
    yield from map(bytes.strip, file)


def is_of_version_1_0(started: RunStarted) -> bool:
    return started.version.startswith("1.0.")


def with_reason(result: CaseResult, started: RunStarted) -> CaseResult:
    """The result with a `Reason`, which is worked out from the words in a log of 1.0.

    There a `SKIP:` guard cannot be told from a `%skip`.
    """
    words = result.reason
    match result.status:
        case _ if result.why or not is_of_version_1_0(started):
            return result
        case Status.SKIPPED if words in (f"tagged {tag}" for tag in started.selection.skip_tags):
            why = Reason.LEFT_OUT
        case Status.SKIPPED:
            why = next((w for p, w in _SKIPPED.items() if re.fullmatch(p, words)), Reason.SKIP)
        case Status.BLOCKED:
            why = Reason.LOST_SECRET if words.startswith(_LOST_SECRET) else Reason.LACKING
        case Status.NOT_RUN | Status.INTERRUPTED:
            why = Reason.STOPPED
        case _:
            return result
    return result._replace(why=why)


def replayed_events(log: Log) -> Iterator[Event]:
    """The events of a log as a whole run. Those of a damaged log end as a run that failed."""
    if log.damage is None:
        yield from log.events
        return
    if log.started is None:
        yield NO_RUN
    yield from (event for event in log.events if not isinstance(event, RunFinished))
    for case in unfinished(log.events):
        yield CaseFinished(
            CaseResult(case, Status.INTERRUPTED, reason="the log ends here", why=Reason.STOPPED)
        )
    yield Problem(log.damage)
    yield RunFinished(max((getattr(event, "time", 0.0) for event in log.events), default=0.0), 1)


def unfinished(events: list[Event]) -> list[CaseInfo]:
    """The cases that were running when the events ended."""
    running: dict[CaseKey, CaseInfo] = {}
    for event in events:
        if isinstance(event, CaseStarted):
            running[event.case.key] = event.case
        elif isinstance(event, CaseFinished):
            running.pop(event.result.case.key, None)
    return list(running.values())
