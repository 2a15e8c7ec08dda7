"""The classic console text, which scripts read through a pipe."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO

from cctr.model import events
from cctr.model.plan import CaseKey
from cctr.model.result import CaseResult, Reason, Status
from cctr.report.failure import command_warnings, failure_lines
from cctr.report.line import Line, Style, signed
from cctr.report.outcome import SHOWN
from cctr.report.run import Run
from cctr.report.summary import summary_lines

Escape = Callable[[str], str]
_FIRST_NEWS_SECONDS = 0.9
_NEWS_SECONDS = 10.0


def verbose_lines(result: CaseResult, proposed: bool = False) -> list[Line]:
    remark = {
        Status.FLAKY: "flaky",
        Status.XFAILED: f"failed as expected: {result.reason}",
        Status.BLOCKED: f"blocked: {result.reason}",
        Status.NOT_RUN: f"not run: {result.reason}",
    }.get(result.status, result.reason)
    took = f" {result.seconds:.2f}s" if result.attempt else ""
    text = result.case.label + took + (f" ({remark})" if remark else "")
    warnings = (Line("  ⚠ Warning: ", message) for message in command_warnings(result))
    return [signed(Style.UPDATED if proposed else SHOWN[result.status].style, text), *warnings]


def streamed_text(event: events.Output) -> str:
    prefix = f"[{event.case.suite}/{event.case.stem}:{event.case.name}] "
    return prefix + event.text.replace("\n", f"\n{prefix}")


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def time_left(seconds: float) -> str:
    return f"{clock(max(0, round(seconds)))} left"


class Console:
    """The subscriber that prints the classic text. `inert` disarms what a reader would obey."""

    def __init__(
        self, run: Run, out: TextIO, verbose: bool, slowest: int = 0, inert: Escape = str
    ) -> None:
        self._run = run
        self._out = out
        self._verbose = verbose
        self._slowest = slowest
        self._escape = inert
        self._in_dots = False
        self._next_news: dict[CaseKey, float] = {}

    def __call__(self, event: events.Event) -> None:
        match event:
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
            case events.Problem(diagnostic) if self._run.finished:
                # A report that is written at the very end can still fail the run.
                self._say([f"✗ {diagnostic.message}"])
            case events.RunFinished():
                lines = list(map(str, summary_lines(self._run, self._verbose, self._slowest)))
                opening = ["", ""] if self._in_dots else [""] if self._run.suites else []
                self._say([*opening, *lines] if opening else lines[1:])

    def make_way(self) -> None:
        """The classic text ends its own line of dots."""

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
            self._say(list(map(str, verbose_lines(result, proposed))))
        elif result.why is not Reason.SETUP_FAILED and (dot := SHOWN[result.status].dot):
            self._in_dots = True
            self._write("U" if proposed else dot)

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
