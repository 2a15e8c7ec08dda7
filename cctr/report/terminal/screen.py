"""Lines that scroll up, above a few lines of progress that are drawn over and over."""

import atexit
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TextIO

from rich.console import Console
from rich.control import Control
from rich.live_render import LiveRender
from rich.segment import Segments
from rich.text import Text

_FRAME_SECONDS = 0.1
_BATCH_LINES = 1000

# Given the columns and rows that there are, lines that fit them.
Frame = Callable[[int, int], list[Text]]


class Screen:
    """It neither hides the cursor nor changes a mode, so even SIGKILL leaves nothing to restore.

    `rich.live.Live` does hide it, redraws for every line printed, and writes from a thread that
    nobody watches. Here a write that fails is kept in `error`, and is the last one.
    """

    def __init__(self, out: TextIO, color: bool) -> None:
        self._console = Console(
            file=out, force_terminal=True, color_system="auto" if color else None, soft_wrap=True
        )
        self.error: OSError | None = None
        self._lock = threading.RLock()
        self._pending: list[Text] = []
        self._frame: Frame | None = None
        self._is_paused = False
        self._eraser = Control()
        self._stopped = threading.Event()

    @property
    def width(self) -> int:
        return self._console.width

    @property
    def can_redraw(self) -> bool:
        return not self._console.is_dumb_terminal

    def start(self, frame: Frame) -> None:
        self._frame = frame
        atexit.register(self.stop)
        threading.Thread(target=self._animate, daemon=True).start()

    def stop(self) -> None:
        """Take the progress away, for good."""
        with self._lock:
            self._frame = None
            self._stopped.set()
            self._draw(None)
        atexit.unregister(self.stop)

    def pause(self) -> None:
        """Take the progress away and print what is pending, since the person is about to type."""
        with self._lock:
            self._is_paused = True
            self._draw(None)

    def resume(self) -> None:
        self._is_paused = False

    def print(self, lines: Iterable[Text]) -> None:
        """While there is progress to draw, lines wait for its next frame."""
        rest = iter(lines)
        with self._lock:
            while batch := list(islice(rest, _BATCH_LINES)):
                self._pending += batch
                if self._frame is None or len(self._pending) >= _BATCH_LINES:
                    self._draw(self._frame)

    @contextmanager
    def cleared(self) -> Iterator[None]:
        """For whole lines that reach the terminal by another way, such as standard error."""
        with self._lock:
            self._draw(None)
            yield

    def _animate(self) -> None:
        while not self._stopped.wait(_FRAME_SECONDS):
            with self._lock:
                if self._frame and not self._is_paused:
                    self._draw(self._frame)

    def _draw(self, frame: Frame | None) -> None:
        console, lines, self._pending = self._console, self._pending, []
        if self.error:
            return
        try:
            # One write, so that nothing flickers.
            with console:
                console.control(self._eraser)
                self._eraser = Control()
                console.print(Segments(s for line in lines for s in line.render(console, "\n")))
                if frame:
                    progress = LiveRender(Text("\n").join(frame(*console.size)))
                    console.print(progress)
                    self._eraser = progress.position_cursor()
        except OSError as error:
            self.error = error
