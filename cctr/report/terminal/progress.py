"""The live progress of a run: its rows, and the area of the terminal where they are redrawn."""

import atexit
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate, islice
from typing import NamedTuple, TextIO

from rich.cells import cell_len
from rich.console import Console
from rich.control import Control
from rich.live_render import LiveRender
from rich.segment import Segments
from rich.text import Text

from cctr.model import events
from cctr.model.plan import CaseInfo, CaseKey, Role
from cctr.model.result import CaseResult, Status
from cctr.report.classic import clock, last_line, time_left
from cctr.report.run_record import STATUS_DISPLAY
from cctr.report.terminal.drawing import fitted

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_MOST_ROWS = 16
_RECENT_FAILURES = 3
_COUNTED = (Status.FAILED, Status.BLOCKED, Status.SKIPPED)
# The cursor rests after the last row, and the terminal's echo of ^C must not wrap there.
_ECHO_COLUMNS = 5
_STOPPING = "Interrupted. Teardown is running; Ctrl-C again abandons it."
_FRAME_SECONDS = 0.1
_BATCH_LINES = 1000
# Given the columns and rows that there are, lines that fit them.
Frame = Callable[[int, int], list[Text]]


class _RunningCase(NamedTuple):
    """A running case, with what it waits for and the last line that it saw meanwhile."""

    case: CaseInfo
    since: float
    awaited: str = ""
    deadline: float = 0.0
    seen: str = ""

    @property
    def height(self) -> int:
        return 2 + bool(self.seen) if self.awaited else 1


class Progress:
    """A subscriber that keeps a row for each running case, and one for the whole run.

    `frame` runs on another thread, and only reads.
    """

    def __init__(self, is_stopping: Callable[[], bool], lists_failures: bool) -> None:
        self._is_stopping = is_stopping
        self._since = time.monotonic()
        self._totals: dict[str, int] = {}
        self._total = 0
        self._done: Counter[str] = Counter()
        self._statuses = dict.fromkeys(Status, 0)
        self._suites: list[str] = []
        self._running: dict[CaseKey, _RunningCase] = {}
        # Cases that are over and counted, while their results wait for those before them.
        self._ended: set[CaseKey] = set()
        self._suites_done = 0
        self._failures: deque[CaseInfo] = deque(maxlen=_RECENT_FAILURES if lists_failures else 0)

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.CaseStarted(case):
                self._running[case.key] = _RunningCase(case, time.monotonic())
            case events.CaseEnded(result):
                self._count(result)
                self._ended.add(result.case.key)
            case events.CaseFinished(result) if result.case.key in self._ended:
                self._ended.remove(result.case.key)
            case events.CaseFinished(result):
                self._count(result)
            case events.DebtOwed(step):
                self._totals[step.suite] = self._totals.get(step.suite, 0) + 1
                self._total += 1
            case events.Waiting(case, what, left) if doing := self._running.get(case.key):
                deadline = time.monotonic() + left
                self._running[case.key] = doing._replace(awaited=what, deadline=deadline)
            case events.AttemptFailed(case, attempt) if doing := self._running.get(case.key):
                self._running[case.key] = doing._replace(seen=last_line(attempt))
            case events.Held(result) if doing := self._running.get(result.case.key):
                self._running[result.case.key] = doing._replace(awaited="")
            case events.SuiteStarted():
                self._suites = [*self._suites, event.suite]
            case events.SuiteFinished():
                self._suites = [name for name in self._suites if name != event.suite]
                self._suites_done += 1
            case events.RunStarted():
                self._totals = {suite.name: suite.cases for suite in event.suites}
                self._total = sum(self._totals.values())

    def _count(self, result: CaseResult) -> None:
        self._done[result.case.suite] += 1
        self._statuses[result.status] += 1
        if result.status is Status.FAILED:
            self._failures.append(result.case)
        self._running.pop(result.case.key, None)

    def frame(self, columns: int, rows: int) -> list[Text]:
        now, width = time.monotonic(), columns - 1
        room = max(1, min(rows - 1, _MOST_ROWS))
        running = list(self._running.copy().values())
        foot = [self._whole(now, columns - _ECHO_COLUMNS)]
        if self._is_stopping():
            tearing_down = any(doing.case.role is Role.TEARDOWN for doing in running)
            news = _STOPPING if tearing_down else "Interrupted. Stopping what is running."
            foot.insert(0, fitted(news, width, "bold yellow"))
        head = [
            Text.assemble(("✗ ", "bold red"), fitted(case.label, width - 2))
            for case in self._failures.copy()
        ]
        body = self._rows(running, now, width, room - len(head) - len(foot))
        return [*head, *body, *foot][-room:]

    def _rows(self, running: list[_RunningCase], now: float, width: int, room: int) -> list[Text]:
        """The rows of the running cases that fit. The oldest lead, since one may be stuck."""
        by_suite: dict[str, list[_RunningCase | None]] = {name: [] for name in self._suites}
        for each in running:
            by_suite.setdefault(each.case.suite, []).append(each)
        every = [(name, doing) for name, cases in by_suite.items() for doing in cases or [None]]
        heights = accumulate(doing.height if doing else 1 for _, doing in every)
        shown = every[: sum(h + (n < len(every)) <= room for n, h in enumerate(heights, 1))]
        totals = {name: self._totals.get(name, 0) for name, _ in shown}
        names = min(max(map(cell_len, totals), default=0), width // 4)
        digits = len(str(max(totals.values(), default=0)))
        lines = []
        for name, doing in shown:
            line = Text.assemble(
                (f"{_SPINNER[int(now * 10) % len(_SPINNER)]} ", "cyan"),
                fitted(name, names, "bold", pad=True),
                (f"  {self._done[name]:>{digits}}/{totals[name]:<{digits}}  ", "dim"),
            )
            lines += _with_case(line, doing, now, width) if doing else [line]
        if len(shown) < len(every):
            lines.append(Text(f"  … and {len(every) - len(shown)} more running", "dim"))
        for line in lines:
            line.truncate(width, overflow="ellipsis")
        return lines

    def _whole(self, now: float, width: int) -> Text:
        done, failed = sum(self._statuses.values()), self._statuses[Status.FAILED]
        words = Text(f"{done}/{self._total} cases")
        for status in _COUNTED:
            if self._statuses[status]:
                words += Text.assemble(
                    ", ", (f"{self._statuses[status]} {status}", STATUS_DISPLAY[status].colour)
                )
        if len(self._totals) > 1:
            words.append(f" · {self._suites_done}/{len(self._totals)} suites")
        words.append(f" · {clock(now - self._since)}")
        length = min(20, width - len(words) - 1)
        if length >= 5:
            full = min(length, length * done // max(self._total, 1))
            bar = ("━" * full, "red" if failed else "green"), ("─" * (length - full), "dim")
            words = Text.assemble(*bar, " ", words)
        words.truncate(max(width, 1), overflow="ellipsis")
        return words


def _with_case(start: Text, doing: _RunningCase, now: float, width: int) -> list[Text]:
    case, seconds = doing.case, now - doing.since
    took = f"  {clock(seconds)}" if seconds >= 1 else ""
    place = f"{case.stem if case.role is Role.TEST else case.role}: "
    name = fitted(place + case.name, width - start.cell_len - len(took))
    name.stylize("dim" if case.role is Role.TEST else "magenta", 0, len(place))
    lines = [Text.assemble(start, name, (took, "dim"))]
    if doing.awaited:
        left = f", {time_left(doing.deadline - now)}"
        awaited = fitted(f"    waiting for {doing.awaited}", width - len(left), "yellow")
        lines.append(Text.assemble(awaited, (left, "yellow")))
        if doing.seen:
            lines.append(fitted(f"    last seen: {doing.seen}", width, "dim"))
    return lines


class LiveArea:
    """Lines that scroll up, above a few rows of progress that are drawn over and over.

    It neither hides the cursor nor changes a mode, so even SIGKILL leaves nothing to restore.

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
        """Print lines above the progress, with its next frame if there is one to come."""
        rest = iter(lines)
        with self._lock:
            while batch := list(islice(rest, _BATCH_LINES)):
                self._pending += batch
                if self._frame is None or len(self._pending) >= _BATCH_LINES:
                    self._draw(self._frame)

    @contextmanager
    def cleared(self) -> Iterator[None]:
        """Take the progress away while lines are written another way, as to standard error."""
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
