"""Store events as they happen, one JSON object a line."""

import hashlib
import json
from typing import Any, BinaryIO

from cctr.log.codec import CLOSING, EVENTS, FORMAT, encode
from cctr.log.inputs import Inputs
from cctr.model.events import Event, RunFinished, RunStarted

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def json_line(record: dict[str, Any]) -> bytes:
    return f"{_to_json(record)}\n".encode()


class LogWriter:
    """A subscriber. Each event reaches the system at once, so a killed runner loses none."""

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
