"""Setting up the terminal view from the flags. Only a run on a terminal loads this."""

import os
import sys
from functools import cache

from cctr.cli import ConsoleFlags
from cctr.model.limits import CASE_SECONDS, OUTPUT_BYTES, show_duration
from cctr.model.plan import Case, CaseKey
from cctr.report.terminal.rerun import Rerun
from cctr.report.terminal.view import TerminalView, ViewOptions
from cctr.runner.session import Session


def terminal_view(arguments: ConsoleFlags, session: Session) -> TerminalView:
    @cache
    def cases() -> dict[CaseKey, Case]:
        return {
            case.info.key: case
            for suite in session.plan.with_shared().suites
            for case in suite.cases()
        }

    limits = []
    if arguments.timeout != CASE_SECONDS:
        limits += ["--timeout", show_duration(arguments.timeout)]
    if arguments.max_output != OUTPUT_BYTES:
        limits += ["--max-output", str(arguments.max_output)]
    strictness = ["--audit", "--strict"] if arguments.audit else ["--strict"]
    rerun = Rerun(session.run, limits, strictness, lambda info: cases().get(info.key))
    color = not (arguments.no_color or os.environ.get("NO_COLOR"))
    look = ViewOptions(color, arguments.verbose > 0, arguments.slowest or 0, arguments.review)
    return TerminalView(session.run, sys.stdout, look, rerun, lambda: bool(session.control.signal))
