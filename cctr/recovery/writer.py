"""Store the events of a recovery."""

import os
from typing import BinaryIO

from cctr.log.codec import EVENTS, RECOVERY_EVENTS, encode
from cctr.log.writer import json_line
from cctr.model.events import Event


class RecoveryWriter:
    """A subscriber that adds to the log of a killed run, and changes nothing that is in it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._names = {kind: name for name, kind in (EVENTS | RECOVERY_EVENTS).items()}
        file.seek(-1, os.SEEK_END)
        self._line_end = b"" if file.read(1) == b"\n" else b"\n"

    def __call__(self, event: Event) -> None:
        if name := self._names.get(type(event)):
            self._file.write(self._line_end + json_line({"event": name, **encode(event)}))
            self._file.flush()
            self._line_end = b""
