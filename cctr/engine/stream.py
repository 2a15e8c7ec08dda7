"""Pass on text as it arrives, but never half of a secret."""

from collections.abc import Callable

from cctr.drivers.output import clean
from cctr.redact import Redactor


class LineStream:
    """Gives `send` whole lines. With `hold`, it gives them only at the end."""

    def __init__(self, redactor: Redactor, send: Callable[[str], None], hold: bool) -> None:
        self._redactor = redactor
        self._send = send
        self._hold = hold
        self._pending = (bytearray(), bytearray())

    def feed(self, stream: int, piece: bytes) -> None:
        pending = self._pending[stream]
        pending.extend(piece)
        if self._hold or b"\n" not in piece:
            return
        end = pending.rindex(b"\n") + 1
        lines = clean(pending[:end])
        if not self._redactor.continues(lines):
            del pending[:end]
            self._send(lines[:-1])

    def finish(self) -> None:
        for pending in self._pending:
            if text := clean(pending):
                self._send(text.removesuffix("\n"))
