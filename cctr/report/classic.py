"""What is printed while a run goes on without a terminal: the classic text, and notices."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO

from cctr.check.context import shorten
from cctr.model import events
from cctr.model.events import (
    CaseEnded,
    CaseFinished,
    CaseStarted,
    Event,
    Held,
    RunFinished,
    RunStarted,
    Stopping,
)
from cctr.model.limits import show_duration
from cctr.model.plan import CaseInfo, CaseKey
from cctr.model.result import Attempt, CaseResult, Reason, Status
from cctr.report.breaches import SeenFlaws
from cctr.report.failure import command_warnings, failure_lines
from cctr.report.run_record import STATUS_DISPLAY, Run
from cctr.report.summary import summary_lines
from cctr.report.wording import Style, StyledLine, printable, signed

Escape = Callable[[str], str]
_FIRST_NEWS_SECONDS = 0.9
_NEWS_SECONDS = 10.0
# Through a pipe, a run that is over sooner prints nothing but the classic text.
LONG_RUN_SECONDS = 10.0


def verbose_lines(result: CaseResult, proposed: bool = False) -> list[StyledLine]:
    remark = {
        Status.FLAKY: "flaky",
        Status.XFAILED: f"failed as expected: {result.reason}",
        Status.BLOCKED: f"blocked: {result.reason}",
        Status.NOT_RUN: f"not run: {result.reason}",
    }.get(result.status, result.reason)
    took = f" {result.seconds:.2f}s" if result.attempt else ""
    text = result.case.label + took + (f" ({remark})" if remark else "")
    warnings = (StyledLine("  ⚠ Warning: ", message) for message in command_warnings(result))
    return [
        signed(Style.UPDATED if proposed else STATUS_DISPLAY[result.status].style, text),
        *warnings,
    ]


def streamed_text(event: events.Output) -> str:
    prefix = f"[{event.case.suite}/{event.case.stem}:{event.case.name}] "
    return prefix + event.text.replace("\n", f"\n{prefix}")


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def time_left(seconds: float) -> str:
    return f"{clock(max(0, round(seconds)))} left"


def last_line(attempt: Attempt) -> str:
    """The last line that an attempt printed or, if it printed none, why it failed."""
    texts = [attempt.output, *(text for _, text in attempt.exhibits[:1])]
    if attempt.exit_status is None:
        texts.insert(1, attempt.failures[0].message if attempt.failures else "")
    text = next(filter(None, map(str.strip, texts)), "")
    return shorten(printable(text.rpartition("\n")[2].strip()), 200)


def _in_full(result: CaseResult) -> list[str]:
    title = verbose_lines(result)[0] if not result.attempt else f"✗ {result.case.label}"
    return [str(title), *failure_lines(result, verbose=True)]


class EarlyFailures:
    """A subscriber that picks the failures which `-v` shows in full before the summary."""

    def __init__(self, run: Run, show: Callable[[CaseResult], object]) -> None:
        self._run = run
        self._show = show
        self._held: CaseKey | None = None
        self._flaws = SeenFlaws()

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.Held(result):
                self._held = result.case.key
            case events.CaseFinished(result) if result.status is Status.FAILED:
                key, is_new = result.case.key, not all(self._flaws.of(result) or [None])
                if is_new and key != self._held and key not in self._run.proposed:
                    self._show(result)


class Console:
    """A subscriber that prints the classic runner's text, each line passed through `inert`.

    Once a verbose run is long, failures and what a `%wait` sees also go to standard error.
    """

    def __init__(
        self,
        run: Run,
        out: TextIO,
        verbose: bool,
        slowest: int = 0,
        inert: Escape = str,
        is_terminal: bool = False,
    ) -> None:
        self._run = run
        self._out = out
        self._verbose = verbose
        self._slowest = slowest
        self._escape = inert
        self._in_dots = False
        self._next_news: dict[CaseKey, float] = {}
        self._seen: dict[CaseKey, Attempt] = {}
        self._early = EarlyFailures(run, self._tell_failure)
        self._is_long = is_terminal
        self._untold: list[CaseResult] = []
        self._lock = threading.RLock()
        self._timer = threading.Timer(LONG_RUN_SECONDS, self._become_long)
        self._timer.daemon = True

    def __call__(self, event: events.Event) -> None:
        with self._lock:
            self._follow(event)
            if self._verbose:
                self._early(event)

    def _follow(self, event: events.Event) -> None:
        match event:
            case events.RunStarted() if self._verbose:
                self._timer.start()
            case events.AttemptFailed(case, attempt) if self._verbose:
                self._seen[case.key] = attempt
            case events.Held(result):
                self.end_dots()
                self._say(["", *_in_full(result)])
            case events.CaseStarted(case) if self._verbose:
                self._next_news[case.key] = time.monotonic() + _FIRST_NEWS_SECONDS
                self._say([f"starting {case.label}"])
            case events.CaseFinished(result):
                self._finished(result)
            case events.Output():
                self._say([streamed_text(event)])
            case events.Waiting(case, what, left) if self._verbose:
                if time.monotonic() >= self._next_news.get(case.key, 0):
                    self._next_news[case.key] = time.monotonic() + _NEWS_SECONDS
                    self._say([f"waiting {case.label}: for {what}, {time_left(left)}"])
                    seen = self._seen.get(case.key)
                    if self._is_long and seen and (line := last_line(seen)):
                        self.notice(f"last seen by {case.label}: {line}")
            case events.Problem(diagnostic) if self._run.finished:
                # A report that is written at the very end can still fail the run.
                self._say([f"✗ {diagnostic.message}"])
            case events.RunFinished():
                self._timer.cancel()
                self._untold.clear()
                lines = list(map(str, summary_lines(self._run, self._verbose, self._slowest)))
                opening = ["", ""] if self._in_dots else [""] if self._run.suites else []
                self._say([*opening, *lines] if opening else lines[1:])

    def make_way(self) -> None:
        """Do nothing, since the classic text has no progress to take off the screen."""

    def end_dots(self) -> None:
        if self._in_dots:
            self._in_dots = False
            self._write("\n")

    def notice(self, line: str) -> None:
        print(self._escape(line), file=sys.stderr, flush=True)

    def show_change(self, result: CaseResult) -> None:
        self.end_dots()
        self._say([f"↺ {result.case.label}", *failure_lines(result, verbose=True)])

    def _finished(self, result: CaseResult) -> None:
        proposed = result.case.key in self._run.proposed
        if self._verbose:
            self._next_news.pop(result.case.key, None)
            self._seen.pop(result.case.key, None)
            self._say(list(map(str, verbose_lines(result, proposed))))
        elif result.why is not Reason.SETUP_FAILED and (dot := STATUS_DISPLAY[result.status].dot):
            self._in_dots = True
            self._write("U" if proposed else dot)

    def _tell_failure(self, result: CaseResult) -> None:
        if not self._is_long:
            self._untold.append(result)
            return
        with suppress(OSError):
            for line in _in_full(result):
                self.notice(line)

    def _become_long(self) -> None:
        with self._lock:
            self._is_long = True
            for result in self._untold:
                self._tell_failure(result)
            self._untold.clear()

    def _say(self, lines: list[str]) -> None:
        self._write("".join(f"{self._escape(line)}\n" for line in lines))

    def _write(self, text: str) -> None:
        try:
            self._out.write(text)
            self._out.flush()
        except OSError as error:
            if not isinstance(error, BrokenPipeError):
                with suppress(OSError):
                    print(f"cctr: cannot write the output: {error.strerror}", file=sys.stderr)
            raise


class StuckNotice:
    """A subscriber that names each case which has run for `seconds`, once, for a silent CI job."""

    def __init__(self, say: Callable[[str], object], seconds: float = 60.0) -> None:
        self._say = say
        self._seconds = seconds
        self._running: dict[CaseKey, tuple[float, CaseInfo]] = {}
        self._over = threading.Event()

    def __call__(self, event: Event) -> None:
        match event:
            case CaseStarted(case):
                self._running[case.key] = (time.monotonic(), case)
            case CaseEnded(result) | CaseFinished(result) | Held(result):
                self._running.pop(result.case.key, None)
            case Stopping(what, left):
                with suppress(OSError):
                    self._say(
                        f"waiting up to {show_duration(10 * round(left / 10))} for {what} to end;"
                        " a second interrupt ends the wait"
                    )
            case RunStarted():
                threading.Thread(target=self._watch, daemon=True).start()
            case RunFinished():
                self._over.set()

    def _watch(self) -> None:
        told: set[CaseInfo] = set()
        while not self._over.wait(self._seconds / 60):
            for since, case in self._running.copy().values():
                if time.monotonic() - since >= self._seconds and case not in told:
                    told.add(case)
                    with suppress(OSError):
                        self._say(
                            f"still running after {show_duration(self._seconds)}:"
                            f" {case.label} ({case.file}:{case.line})"
                        )
