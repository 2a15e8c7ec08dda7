"""Run one case of unsaved text, and say what became of it at its lines."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import NamedTuple

from cctr._lsp.buffers import Buffer, Buffers, suites_of
from cctr.authoring.update import Updater
from cctr.check.context import Hide
from cctr.engine.options import Options
from cctr.engine.run import run_plan
from cctr.model.events import CaseFinished, CaseStarted, Event, Subscriber, Waiting
from cctr.model.observation import Refused
from cctr.model.plan import Case, Plan, Selection
from cctr.model.result import CaseResult, Status
from cctr.model.source import Diagnostic, Severity, Span
from cctr.plan.build import build_plan
from cctr.plan.load import Loader
from cctr.plan.select import select
from cctr.process.control import Control
from cctr.report.failure import failing_place, failure_text, gist
from cctr.report.left_behind import left_behind_lines
from cctr.report.run_record import Run, outcome_of
from cctr.report.wording import located
from cctr.runner.guards import keeping_a_journal
from cctr.runner.invocation import inspectors
from cctr.runner.planning import known_secrets


class Ran(NamedTuple):
    """What a run came to. It holds for as long as the files have the `contents` that it saw.

    `accepted` are the contents that `-u` would write. All paths are real paths.
    """

    summary: str
    # What belongs to no line, such as what teardown has left behind.
    remarks: str
    is_green: bool
    diagnostics: list[Diagnostic]
    contents: dict[str, bytes]
    accepted: dict[str, bytes]


class CaseRun:
    """A run of the case at a line, with what it needs, on a thread of its own.

    Making one plans it, and raises Refused if it cannot run.
    """

    def __init__(self, buffers: Buffers, buffer: Buffer, line: int) -> None:
        drafts = buffers.drafts()
        whole = build_plan([buffer.path], drafts)
        self._selection = Selection((buffer.path,))
        self._plan = select(whole, Selection(), [lambda _, case: case.text.line == line])
        for found in self._plan.diagnostics:
            if found.severity is Severity.ERROR:
                raise Refused(known_secrets(whole).hide(f"nothing ran: {located(found)}"))
        if not self._plan.suites:
            raise Refused(f"no case opens at {buffer.path}:{line}")
        inputs = [path for suite in self._plan.with_shared().suites for path in suite.inputs]
        self._contents = {os.path.realpath(path): buffers.get(path).content for path in inputs}
        _require_saved(self._plan, buffers)
        self._options = Options(redactor=known_secrets(whole), inspectors=inspectors(update=True))
        self._updater = Updater(self._plan, drafts=drafts)
        self._control = Control()
        self.outcome: Future[Ran] = Future()

    def start(self, progress: Callable[[str, int], None]) -> None:
        """`progress` is told, on the run's threads, what is going on and the percentage done."""
        self.outcome.set_running_or_notify_cancel()
        threading.Thread(target=self._work, args=(progress,), name="cctr").start()

    def cancel(self) -> None:
        """Stop at once, but tear down. Asking twice does not abandon the teardown."""
        if not self._control.signal:
            self._control.request_stop(signal.SIGINT)

    def _work(self, progress: Callable[[str, int], None]) -> None:
        try:
            self.outcome.set_result(self._run(progress))
        except BaseException as error:
            self.outcome.set_exception(error)

    def _run(self, progress: Callable[[str, int], None]) -> Ran:
        cases = {c.info.key: c for suite in self._plan.with_shared().suites for c in suite.cases()}
        run, accepted, done = Run(), dict[str, bytes](), set[object]()

        def tell(event: Event) -> None:
            if isinstance(event, CaseFinished):
                done.add(event.result.case.key)
            elif isinstance(event, CaseStarted | Waiting):
                progress(event.case.name, 100 * len(done & cases.keys()) // len(cases))

        def finale(emit: Subscriber, hide: Hide) -> None:
            new = self._updater.rewritten(emit, hide)
            accepted.update({os.path.realpath(path): content for path, content in new.items()})

        remarks: list[str] = []
        paths = self._selection.paths
        with keeping_a_journal(self._plan, paths, self._options, remarks.append) as (
            options,
            journal,
        ):
            subscribers: list[Subscriber] = [*journal, run, self._updater, tell]
            code = run_plan(
                self._plan, self._selection, options, subscribers, self._control, finale
            )
        found = [
            diagnostic
            for result in run.results()
            for diagnostic in _diagnostics(result, cases.get(result.case.key))
        ]
        found += (p.diagnostic for p in run.problems if p.diagnostic not in self._plan.diagnostics)
        outcome = outcome_of(run)
        summary = f"{outcome.state}: {outcome.sentence}"
        remarks += map(located, outcome.errors)
        remarks += filter(None, map(str, left_behind_lines(run, verbose=False)))
        return Ran(summary, "\n".join(remarks), code == 0, found, self._contents, accepted)


def _require_saved(plan: Plan, buffers: Buffers) -> None:
    """The plan holds cases and tables. A run reads any other file from disk."""
    suites = suites_of(plan.with_shared())
    planned = {file.path for suite in suites for file in suite.all_files()}
    planned |= {case.info.origin.rpartition(":")[0] for suite in suites for case in suite.cases()}
    for path in sorted({path for suite in suites for path in suite.inputs} - planned):
        saved = (Loader().read(path, Span(path)) or b"").decode("utf-8-sig", "replace")
        if buffers.get(path).source.lstrip("\ufeff").splitlines() != saved.splitlines():
            raise Refused(f"save {path} first, since a run reads it from disk")


def _diagnostics(result: CaseResult, case: Case | None) -> Iterator[Diagnostic]:
    if result.status in (Status.FAILED, Status.BLOCKED):
        span = _differing_line(result, case) or failing_place(result)
        message = gist(result) if result.status is Status.FAILED else f"blocked: {result.reason}"
        details = failure_text(result, whole=False)
        yield Diagnostic(Severity.ERROR, result.status, message, span, details)
    yield from (found for found in result.diagnostics if not case or found not in case.warnings)


def _differing_line(result: CaseResult, case: Case | None) -> Span | None:
    """The first expected line that the output lacks. A table's failure stands at its row."""
    if not (case and result.attempt) or case.row:
        return None
    diff = [line for failure in result.attempt.failures for line in failure.diff]
    lines = case.text.expected.split("\n")
    lost = next((number for number, line in enumerate(diff) if line[:1] == "-"), None)
    if lost is None:
        return Span(case.info.file, case.text.expected_line) if diff and lines[0] else None
    # The lines that the diff shows above it tell equal lines apart.
    above = sum(line[:1] == " " for line in diff[:lost])
    text = diff[lost][1:]
    number = lines.index(text, above) if text in lines[above:] else min(above, len(lines) - 1)
    return Span(case.info.file, case.text.expected_line + number)
