"""Collect the revisions that a run proposes, and write those that are safe once it is over."""

import os
import shutil
import tempfile
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress

from cctr.check.context import Hide
from cctr.directives.shells import ONE_SHELL
from cctr.model.events import CaseFinished, Event, FileUpdated, Problem, Proposed, Subscriber
from cctr.model.observation import Refused
from cctr.model.plan import CaseKey, Plan
from cctr.model.result import GREEN, CaseResult, Reason, Revision
from cctr.model.source import Diagnostic, Severity, Span
from cctr.sources import format_of

_NEW_SHELL = "new-shell"
_KEPT_FROM_RUNNING = (Reason.NO_VALUE, Reason.REQUIRED_FAILED)
# Given all revisions of a run, returns those to write.
Review = Callable[[list[Revision]], list[Revision]]


class Updater:
    """A subscriber that collects the revisions of a run, and writes them when asked."""

    def __init__(self, plan: Plan, review: Review = list) -> None:
        files = [file for suite in plan.with_shared().suites for file in suite.all_files()]
        self._contents = {file.path: file.content for file in files}
        cases = (case for file in files for case in file.cases)
        self._sharing = {case.info.key for case in cases if case.settings[ONE_SHELL]}
        self._shared_results: list[CaseResult] = []
        self._review = review
        self._revisions: list[Revision] = []

    def __call__(self, event: Event) -> None:
        if isinstance(event, Proposed):
            self._revisions.append(event.revision)
        elif isinstance(event, CaseFinished) and event.result.case.key in self._sharing:
            self._shared_results.append(event.result)

    def write(self, emit: Subscriber, hide: Hide) -> None:
        by_file: dict[str, list[Revision]] = {}
        safe = []
        mended = {revision.case.key for revision in self._revisions}
        reasons = dict(_in_a_doubtful_shell(self._shared_results, mended))
        for revision in sorted(self._revisions, key=lambda item: item.case.key):
            # A later case may have captured a secret that this output holds.
            if hide(revision.expected) != revision.expected:
                reasons[revision.case.key] = "the output holds a secret"
            if reason := reasons.get(revision.case.key):
                message = f"not updated: {reason}"
                emit(Problem(Diagnostic(Severity.NOTE, "not-updated", message, revision.case.span)))
            else:
                safe.append(revision)
        for revision in self._review(safe):
            by_file.setdefault(revision.case.file, []).append(revision)
        for path, revisions in by_file.items():
            old = self._contents[path]
            try:
                replace_file(path, old, format_of(path).revised(old, path, revisions))
            except (Refused, OSError, UnicodeError) as error:
                message = f"not updated: {getattr(error, 'strerror', None) or error}"
                emit(Problem(Diagnostic(Severity.ERROR, "update", message, Span(path))))
            else:
                emit(FileUpdated(path, tuple(revision.case for revision in revisions)))


def replace_file(path: str, old: bytes, new: bytes) -> None:
    """Replace the bytes atomically and through any link, but only if they are still `old`."""
    real = os.path.realpath(path)
    if not os.path.isfile(real):
        raise Refused("it is not a regular file")
    descriptor, draft = tempfile.mkstemp(dir=os.path.dirname(real), prefix=".cctr-")
    try:
        with open(descriptor, "wb") as file:
            file.write(new)
            file.flush()
            os.fsync(descriptor)
        about = os.stat(real)
        with suppress(PermissionError):
            os.chown(draft, about.st_uid, about.st_gid)
        shutil.copymode(real, draft)
        with open(real, "rb") as current:
            if current.read() != old:
                raise Refused("the file was edited while its cases ran")
        os.replace(draft, real)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _in_a_doubtful_shell(
    results: Iterable[CaseResult], mended: Container[CaseKey]
) -> Iterator[tuple[CaseKey, str]]:
    """The cases whose shared shell was not in the state that their author meant, and why."""
    reasons: dict[str, str] = {}
    for result in sorted(results, key=lambda result: result.case.key):
        case = result.case
        if any(found.kind == _NEW_SHELL for found in result.diagnostics):
            reasons.setdefault(case.file, f"its shared shell had ended before line {case.line}")
        if case.file in reasons:
            yield case.key, f"{reasons[case.file]}, so the output may come from the wrong state"
        elif result.why in _KEPT_FROM_RUNNING or not (result.status in GREEN or case.key in mended):
            reasons[case.file] = f"the case at line {case.line} of the same shell did not pass"
