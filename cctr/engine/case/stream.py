"""Pass on a command's output as it arrives, but never half of a secret."""

import threading
from collections.abc import Callable
from queue import SimpleQueue

from cctr.drivers.output import clean
from cctr.process.control import Alarm
from cctr.redact import Redactor, StreamRedactor

# With more pieces than this still to be shown, an interrupt does not wait for them.
_BACKLOG = 64


class LineStream:
    """A stream that gives `send` whole lines without secrets; with `hold`, only at the end.

    It does so on a thread of its own, so that a slow reader cannot make a command time out.
    """

    def __init__(
        self, redactor: Redactor, send: Callable[[str], None], alarm: Alarm, hold: bool
    ) -> None:
        self._send = send
        self._alarm = alarm
        self._hold = hold
        self._is_cut = False
        self._pieces: SimpleQueue[tuple[int, bytes] | None] = SimpleQueue()
        self._streams = [(bytearray(), StreamRedactor(redactor)) for _ in ("stdout", "stderr")]
        self._thread = threading.Thread(target=self._pass_on, daemon=True)
        if not hold:
            self._thread.start()

    def feed(self, stream: int, piece: bytes) -> None:
        self._pieces.put((stream, piece))

    def finish(self, is_cut: bool, release: bool) -> None:
        """End the stream. Lines that were held back are sent only with `release`."""
        self._is_cut = is_cut
        self._pieces.put(None)
        if not self._hold:
            self._thread.join()
        elif release:
            self._pass_on()

    def _pass_on(self) -> None:
        for stream, piece in iter(self._pieces.get, None):
            if self._alarm.is_set and self._pieces.qsize() > _BACKLOG:
                return
            unfinished, sieve = self._streams[stream]
            lines, newline, rest = piece.rpartition(b"\n")
            if newline:
                self._say(sieve.feed_lines(clean(unfinished + lines + newline)))
                unfinished.clear()
            unfinished += rest
        for unfinished, sieve in self._streams:
            self._say(sieve.finish(clean(unfinished), self._is_cut))

    def _say(self, text: str) -> None:
        if text:
            self._send(text.removesuffix("\n"))
