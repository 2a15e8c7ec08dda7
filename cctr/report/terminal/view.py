"""The subscriber that shows a run on a terminal."""

import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple, TextIO

from rich.text import Text

from cctr.model.events import (
    CaseFinished,
    Event,
    FileUpdated,
    Held,
    Output,
    RunFinished,
    RunStarted,
)
from cctr.model.result import CaseResult
from cctr.report.classic import Console, EarlyFailures, streamed_text, verbose_lines
from cctr.report.failure import lines_of, sections
from cctr.report.grids import matrices
from cctr.report.left_behind import left_behind_lines
from cctr.report.run_record import Run
from cctr.report.summary import closing_blocks, closing_line, failure_groups, opening_lines
from cctr.report.terminal.drawing import drawn, matrix_lines, plain, safe, with_coloured_lead
from cctr.report.terminal.progress import LiveArea, Progress
from cctr.report.terminal.rerun import Rerun
from cctr.report.wording import Style, signed

_CLOSING_STYLES = {0: "bold green", 2: "bold yellow"}


class ViewOptions(NamedTuple):
    """The flags that shape the view. With `reviewed`, written changes were shown already."""

    color: bool
    verbose: bool
    slowest: int
    reviewed: bool


class TerminalView:
    """A subscriber that shows live progress, and then the summary in colour."""

    def __init__(
        self,
        run: Run,
        out: TextIO,
        look: ViewOptions,
        rerun: Rerun,
        is_stopping: Callable[[], bool],
    ) -> None:
        self._run = run
        self._look = look
        self._rerun = rerun
        self._is_stopping = is_stopping
        self._screen = LiveArea(out, look.color)
        self._progress = Progress(is_stopping, lists_failures=not look.verbose)
        # A terminal that cannot move its cursor follows the run in the classic dots and lines.
        self._dumb = Console(run, out, look.verbose, inert=_safe_lines, is_terminal=True)
        self._early = EarlyFailures(run, self._show_early)
        self._follow = self._follow_live if self._screen.can_redraw else self._dumb

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunFinished):
            self.make_way()
            self._screen.print(self._summary(event))
        else:
            self._follow(event)
        if self._screen.error:
            # As with a closed pipe, the engine drops this subscriber and goes on to teardown.
            raise self._screen.error

    def make_way(self) -> None:
        self._screen.stop()
        self._dumb.end_dots()

    def notice(self, line: str) -> None:
        with self._screen.cleared():
            self._dumb.end_dots()
            print(safe(line), file=sys.stderr, flush=True)

    def show_change(self, result: CaseResult) -> None:
        self._screen.print(self._failure(Style.UPDATED, result, verbose=True))

    def _follow_live(self, event: Event) -> None:
        self._progress(event)
        if not isinstance(event, FileUpdated):
            self._screen.resume()
        match event:
            case Held(result) if result.attempt:
                self._screen.print([Text(), *self._failure(Style.FAILED, result, verbose=True)])
                self._screen.pause()
            case Held(result):
                self._screen.print(map(with_coloured_lead, verbose_lines(result)))
                self._screen.pause()
            case CaseFinished(result) if self._look.verbose:
                lines = verbose_lines(result, result.case.key in self._run.proposed)
                self._screen.print(map(with_coloured_lead, lines))
            case Output():
                self._screen.print(plain(line, "dim") for line in streamed_text(event).split("\n"))
            case RunStarted():
                self._screen.start(self._progress.frame)
        if self._look.verbose:
            self._early(event)

    def _show_early(self, result: CaseResult) -> None:
        """Print a failure without its title, since the line of its case stands just above."""
        self._screen.print([*self._failure(Style.FAILED, result, verbose=True)[1:], Text()])

    def _summary(self, end: RunFinished) -> Iterator[Text]:
        run, look, width = self._run, self._look, self._screen.width
        if (look.verbose or look.reviewed) and run.suites:
            yield Text()
        # Matrices are long, so they come first and push nothing else off the screen.
        for matrix in matrices(run):
            if any(cell and cell.attempt for row in matrix.rows for cell in row.cells):
                yield from (*matrix_lines(matrix, look.verbose, width), Text())
        yield from drawn(opening_lines(run), width)
        for heading, style, results in failure_groups(run):
            yield from (Text(), with_coloured_lead(heading))
            for index, result in enumerate(results):
                # Thousands take a while to show, and Ctrl-C must not wait for them.
                if not end.interrupt and self._is_stopping():
                    yield from (Text(), plain(f"… {len(results) - index} more not shown", "dim"))
                    break
                yield from self._shown(style, result)
        yield from (*drawn(closing_blocks(run, look.verbose, look.slowest), width), Text())
        yield plain(closing_line(run), _CLOSING_STYLES.get(end.exit_code, "bold red"))
        yield from drawn(left_behind_lines(run, look.verbose), width)

    def _failure(self, style: Style, result: CaseResult, verbose: bool) -> list[Text]:
        found = (s for s in sections(result, verbose=verbose, least_status=0) if s.lines)
        return [_title(style, result), *drawn(lines_of(found), self._screen.width)]

    def _shown(self, style: Style, result: CaseResult) -> Iterator[Text]:
        if style is Style.UPDATED and self._look.reviewed:
            yield _title(style, result)
            return
        yield from (Text(), *self._failure(style, result, self._look.verbose))
        if style is not Style.UPDATED and (rerun := self._rerun(result)):
            # Never folded, so that it can be copied in one piece.
            yield from (Text(), Text.assemble((f"  {rerun[0]}: ", "dim"), plain(rerun[1], "cyan")))


def _title(style: Style, result: CaseResult) -> Text:
    return Text.assemble(with_coloured_lead(signed(style, result.case.label)), style="bold")


def _safe_lines(text: str) -> str:
    return "\n".join(map(safe, text.split("\n")))
