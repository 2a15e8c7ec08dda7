"""Read an event log as far as it makes sense, and say what is wrong with it."""

import codecs
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from cctr.log.codec import CLOSING, EVENTS, FORMAT, JOURNAL_EVENTS, RECOVERY_EVENTS, Misfit, decoder
from cctr.log.inputs import Inputs
from cctr.log.released import with_reason
from cctr.model.events import CaseFinished, Event, FileRead, RunFinished, RunStarted
from cctr.model.source import Diagnostic, Invalid, Severity, Span

CUT = "log-cut"
_OPENING = b'{"event":"run_started"'
_KINDS = EVENTS | JOURNAL_EVENTS | RECOVERY_EVENTS
_NOT_A_LOG = "this is not an event log"
_WRITTEN_BY = "--events FILE writes one"


class Log:
    """`events` are those of the run, and `recovery` those that `--recover` added.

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
    """A directory stands for the `.jsonl` files anywhere below it. No file comes twice."""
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
    reader = _Reader(Log(path))
    try:
        with open(path, "rb") as file:
            reader.read(file)
    except OSError as error:
        reader.damaged("log", f"cannot read the log: {error.strerror}", 0)
    except Invalid as invalid:
        reader.damaged("log", invalid.message, reader.torn or reader.number, invalid.hint)
    return reader.log


class _Reader:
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
    """What a checkout or an editor does to line ends is no alteration."""
    start = file.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
    # A large file of another kind need not be read to be refused.
    if start.strip()[:1] not in (b"", b"{"):
        yield start
        return
    for line in (start + file.readline()).splitlines():
        yield line.strip()
    yield from map(bytes.strip, file)
