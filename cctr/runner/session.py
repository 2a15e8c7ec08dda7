"""A run with its display and its reports."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from cctr.cache import failures_path
from cctr.engine.emitter import Emitter
from cctr.engine.run import Finale, run_plan
from cctr.model.events import Event, RunFinished, Subscriber
from cctr.model.plan import Plan
from cctr.model.result import CaseResult, Revision
from cctr.process.control import Control
from cctr.process.stall import drop_stalled_output
from cctr.report.run import Run
from cctr.report.stuck import StuckNotice
from cctr.runner.guards import owning_the_process
from cctr.runner.invocation import Invocation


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

    def display(self, session: "Session") -> Display: ...

    def reviewer(self, session: "Session") -> Callable[[list[Revision]], list[Revision]]: ...


class Session:
    """One run, live or stored, and its subscribers. `logs` are the event logs that it reads.

    Making one empties the files of its reports, or raises UsageError.
    """

    def __init__(
        self,
        invocation: Invocation,
        plan: Plan,
        user: User,
        logs: Sequence[str] = (),
        control: Control | None = None,
        is_live: bool = True,
    ) -> None:
        self.invocation = invocation
        self.plan = plan
        self.control = control or Control()
        self.control.while_stopping = drop_stalled_output
        self.run = Run()
        self.reports: list[Subscriber] = []
        if invocation.files or invocation.github or invocation.options.artifacts is not None:
            from cctr.runner.reports import report_subscribers

            self.reports = report_subscribers(invocation, plan, self.run, logs, is_live)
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
        plan, (selection, options, *_) = self.plan, self.invocation
        subscribers = self.subscribers(*others)
        with owning_the_process(self.control):
            code = run_plan(plan, selection, options, subscribers, self.control, finale)
            if code or any(os.path.exists(failures_path(s.directory)) for s in plan.suites):
                from cctr.runner.last_failed import remember

                remember(plan, self.run)
        return code

    def retell(self, events: Iterable[Event]) -> int:
        """Show stored events as a live run would, and return the exit code."""
        emit = Emitter(self.subscribers(), Control())
        for event in events:
            emit.send_hidden(event)
        assert self.run.finished
        return self.run.finished.exit_code or int(emit.lost_subscriber)
