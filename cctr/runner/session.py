"""A run with its display and its reports."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Protocol

from cctr.cache import failures_path
from cctr.check.context import Hide
from cctr.engine.emitter import Emitter
from cctr.engine.run import Finale, run_plan
from cctr.model.coverage import shortfall
from cctr.model.events import Event, Problem, RunFinished, Subscriber
from cctr.model.result import CaseResult, Revision
from cctr.model.source import Diagnostic, Severity, Span, note
from cctr.process.control import Control, drop_stalled_output
from cctr.report.classic import StuckNotice
from cctr.report.run_record import Run
from cctr.runner.guards import keeping_a_journal, owning_the_process
from cctr.runner.invocation import Invocation
from cctr.runner.planning import Planned


class Display(Protocol):
    """The subscriber that shows a run to a person. It shares standard output with others."""

    def __call__(self, event: Event) -> None: ...

    def make_way(self) -> None:
        """Stop showing progress, since something else is about to print."""

    def notice(self, line: str) -> None:
        """Say something on standard error in the middle of a run."""

    def show_change(self, result: CaseResult) -> None:
        """Show a case that could be updated, at the start of a line."""


class User(Protocol):
    """The person at the command line."""

    def say(self, text: str, err: bool = False) -> None: ...

    def tell(self, text: str) -> None:
        """Print text that may quote a corpus or output, with control characters made harmless."""

    def ask(
        self, question: str, choices: Mapping[str, str], control: Control, seconds: float
    ) -> str | None:
        """The choice, or None if none can come any more. It raises TimeoutError after `seconds`."""

    def display(self, session: "Session") -> Display: ...

    def reviewer(self, session: "Session") -> Callable[[list[Revision]], list[Revision]]: ...


class Session:
    """One run, live or stored, and its subscribers. `logs` are the event logs that it reads.

    Making one empties the files of its reports, or raises UsageError.
    """

    def __init__(
        self,
        invocation: Invocation,
        planned: Planned,
        user: User,
        logs: Sequence[str] = (),
        control: Control | None = None,
        is_live: bool = True,
    ) -> None:
        self.plan = plan = planned.plan
        tree = next((suite.promise.tree for suite in plan.suites if suite.promise), None)
        self.selection = invocation.selection._replace(against_tree=tree)
        log = None if invocation.events == "-" else invocation.events
        self.options = invocation.options._replace(redactor=planned.secrets, log=log)
        self.control = control or Control()
        self.control.while_stopping = drop_stalled_output
        self.run = Run()
        self._min_coverage = invocation.min_coverage
        self.reports: list[Subscriber] = []
        if invocation.files or invocation.github or invocation.options.artifacts is not None:
            from cctr.runner.reports import report_subscribers

            self.reports = report_subscribers(
                invocation, plan, self.run, logs, is_live, self.control
            )
        self.display = user.display(self)

    def subscribers(self, *others: Subscriber) -> list[Subscriber]:
        def make_way(event: Event) -> None:
            # A report may go to standard output.
            if isinstance(event, RunFinished):
                self.display.make_way()

        stuck = StuckNotice(self.display.notice)
        return [self.run, *others, make_way, *self.reports, stuck, self.display]

    def execute(self, *others: Subscriber, finale: Finale | None = None) -> int:
        """Run the plan, and return the exit code."""

        def finish(emit: Subscriber, hide: Hide) -> None:
            if finale:
                finale(emit, hide)
            for problem in filter(None, [self._coverage_as_share(), self._too_little_coverage()]):
                emit(problem)

        plan, subscribers = self.plan, self.subscribers(*others)
        journaling = keeping_a_journal(plan, self.selection.paths, self.options, self._note)
        with owning_the_process(self.control), journaling as (options, journal):
            subscribers = [*journal, *subscribers]
            code = run_plan(plan, self.selection, options, subscribers, self.control, finish)
            if code or any(os.path.exists(failures_path(s.identity)) for s in plan.suites):
                from cctr.runner.last_failed import remember

                remember(plan, self.run)
        return code

    def _note(self, text: str) -> None:
        first, *others = text.split("\n")
        with suppress(OSError):
            for line in (f"Note: {first}", *(f"  {other}" for other in others)):
                self.display.notice(line)

    def emitter(self, subscribers: Iterable[Subscriber]) -> Emitter:
        """An emitter for events that come from a log, or from several runs of the engine."""
        return Emitter(subscribers, self.control, self.options.redactor)

    def retell(self, events: Iterable[Event]) -> int:
        """Show stored events as a live run would, and return the exit code."""
        emit = self.emitter(self.subscribers())
        for event in events:
            if isinstance(event, RunFinished) and (doubt := self._coverage_as_share()):
                emit(doubt)
            match event:
                case RunFinished(time, _, None) if problem := self._too_little_coverage():
                    emit(problem)
                    event = RunFinished(time, exit_code=1)
            emit(event)
        assert self.run.finished
        return self.run.finished.exit_code or int(emit.lost_subscriber)

    def _coverage_as_share(self) -> Problem | None:
        """A note on a `--min-coverage` that was likely meant as a share of 1."""
        if not (least := self._min_coverage) or least > 1:
            return None
        message = f"--min-coverage {least:g} means {least:g} percent"
        hint = f"for {least * 100:g} percent, write --min-coverage {least * 100:g}"
        return Problem(note("coverage", message, Span(""), hint))

    def _too_little_coverage(self) -> Problem | None:
        least = self._min_coverage
        if least is not None and (message := shortfall(self.run.coverage(), least)):
            return Problem(Diagnostic(Severity.ERROR, "coverage", message, Span("")))
        return None
