"""`--watch`: run suites again when their files change.

What changed is told by comparing surveys of the files. Notifications only say when to look, so a
change during a run is not lost, and a file that came and went counts for nothing.
"""

import gc
import os
import signal
import time
from contextlib import closing

import click
import watchfiles

from cctr.cli import failure_store
from cctr.cli.arguments import Arguments
from cctr.cli.last_failed import explained
from cctr.cli.planning import planned
from cctr.cli.session import run_session
from cctr.cli.survey import EVERYTHING, Survey
from cctr.model.plan import Plan, Suite
from cctr.model.source import has_error
from cctr.plan.discover import STDIN, shown_path
from cctr.process.control import Control
from cctr.report.rerun import quoted

_FIRST_LOOK_MS = 200
_RETRY_SECONDS = 0.5
_NAMED = 3


def main(arguments: Arguments) -> int:
    if STDIN in arguments.paths:
        raise click.UsageError("--watch cannot read standard input again; give it a file")
    for path in arguments.watch_path:
        if not os.path.exists(path):
            raise click.BadParameter(f"'{path}' does not exist", param_hint="--watch-path")
    control = Control()
    with control.handling_signals():
        _Watch(arguments, control).loop()
    return 128 + (control.signal or 0)


class _Watch:
    def __init__(self, arguments: Arguments, control: Control) -> None:
        self._first = arguments
        # Once the failures are mended, `--last-failed` would leave nothing to watch.
        self._arguments = arguments._replace(last_failed=False)
        self._control = control
        self._inputs: dict[str, set[str]] = {}

    def loop(self) -> None:
        survey = self._survey()
        self._run(survey, None)
        while True:
            # A run freezes its plan, which the collector would otherwise keep for ever.
            gc.unfreeze()
            gc.collect()
            newer = self._next_change(survey)
            if newer is None:
                return
            self._run(newer, newer.changes_since(survey))
            survey = newer

    def is_set(self) -> bool:
        """Whether to stop, under the name by which watchfiles asks."""
        return self._control.signal is not None

    def _survey(self) -> Survey:
        return Survey(self._arguments, self._inputs)

    def _run(self, survey: Survey, changes: dict[str, set[str]] | None) -> None:
        """The survey is older than the plan, so an edit between the two is not lost."""
        arguments, plan = self._arguments, planned(self._arguments)
        self._inputs = _inputs(plan, survey.directories if arguments.pattern else set())
        survey.set_inputs(self._inputs)
        if changes is None and self._first.last_failed:
            arguments, plan = self._first, explained(planned(self._first))
        if changes and EVERYTHING not in changes:
            plan = plan._replace(suites=tuple(s for s in plan.suites if s.directory in changes))
        if self.is_set() or (changes and not plan.suites and not has_error(plan.diagnostics)):
            return
        if changes:
            changed = _some(set().union(*changes.values()))
            self._say(f"\n── {time.strftime('%H:%M:%S')} changed: {changed}\n")
        self._control.halted = False
        run_session(arguments, plan, self._control)
        others = survey.directories - {suite.directory for suite in (*plan.suites, *plan.broken)}
        red = set(filter(failure_store.load, others))
        reminder = f"Failed in an earlier run: {_some(red)}\n" if red else ""
        self._say(f"\n{reminder}Watching for changes. Ctrl-C ends it.")

    def _say(self, text: str) -> None:
        try:
            if not self.is_set():
                print(text, flush=True)
        except OSError:
            self._control.request_stop(signal.SIGPIPE)

    def _next_change(self, before: Survey) -> Survey | None:
        while not self.is_set():
            survey = self._survey()
            if survey.changes_since(before):
                return survey
            try:
                self._wait(survey)
            except (OSError, RuntimeError, UnicodeError):
                # A folder has gone, a name is not UTF-8, or the system has no watches left.
                self._control.interrupt.sleep(_RETRY_SECONDS)
        return None

    def _wait(self, survey: Survey) -> None:
        """Until the survey is out of date."""
        news = watchfiles.watch(
            *survey.folders,
            watch_filter=lambda _, path: survey.may_concern(path),
            recursive=False,
            stop_event=self,
            rust_timeout=_FIRST_LOOK_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        with closing(news):
            for count, events in enumerate(news):
                # The first look covers the time before the notifications began.
                if events or not count:
                    now = self._survey()
                    if now.changes_since(survey) or now.folders != survey.folders:
                        return


def _inputs(plan: Plan, candidates: set[str]) -> dict[str, set[str]]:
    """`candidates` are suites that a new row of a table might bring into the selection."""
    # The table that such a suite or a broken one lacks may be any file in its directory.
    inputs = {directory: {shown_path(directory)} for directory in candidates}
    inputs |= {
        suite.directory: {shown_path(suite.directory), *_read(suite)} for suite in plan.broken
    }
    return inputs | {suite.directory: _read(suite) for suite in plan.suites}


def _read(suite: Suite) -> set[str]:
    named = {(*case.settings.env_files, *case.settings.sources) for case in suite.cases()}
    return set(suite.inputs).union(*named)


def _some(paths: set[str]) -> str:
    names = sorted(set(map(shown_path, paths)))
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(map(quoted, names[:_NAMED])) + more
