"""`--last-failed`: what a run remembers and forgets, and the cases that this selects.

A case goes by its file and name, so it is found again when lines move. A remembered name that no
case of the file has, as after a renaming, stands for the whole file. Names are kept as digests,
since that of a row may hold a secret.

A case is forgotten when it passes or skips itself, and keeps its earlier result if it was not
selected, blocked or not reached. A failed teardown or a dead service stands for all files of that
run, and a parse error for its suite.

The failures are kept in the user's cache. Trouble with it never changes a run.
"""

import fcntl
import hashlib
import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from cctr.cache import cache_path, failures_path
from cctr.model.plan import CaseInfo, CaseKey, File, Plan, Role, Suite
from cctr.model.result import GREEN, CaseResult, Reason, Status
from cctr.model.source import Severity
from cctr.plan.build import build_plan
from cctr.plan.drafts import Drafts
from cctr.plan.select import Filter
from cctr.report.run_record import Run
from cctr.sources import is_corpus_name

_KEPT_SECONDS = 30 * 24 * 3600

# By the name of a file in the suite's directory, the names of its cases that failed.
Failures = dict[str, set[str]]
Results = dict[CaseKey, CaseResult]
# No case has this name.
_WHOLE_FILE = "\n"
_FAILED = (Status.FAILED, Status.INTERRUPTED)
_CASCADES = (Reason.REQUIRED_FAILED, Reason.NO_VALUE)


def _name(case: CaseInfo) -> str:
    return hashlib.sha256(case.name.encode(errors="backslashreplace")).hexdigest()[:16]


def failed_before(plan: Plan, with_earlier: bool) -> Filter:
    """A filter for the cases that failed. `with_earlier` adds those above them in their files."""
    chosen: set[CaseKey] = set()
    for suite in plan.suites:
        failures = stored_failures(suite.identity)
        for file in suite.files:
            if names := failures.get(os.path.basename(file.path)):
                cases = [case.info for case in file.cases if _name(case.info) in names]
                if len(set(map(_name, cases))) < len(names):
                    cases = [case.info for case in file.cases]
                elif with_earlier:
                    last = max((case.number for case in cases if not case.independent), default=0)
                    cases += (case.info for case in file.cases[:last] if not case.info.independent)
                chosen.update(case.key for case in cases)
    return lambda _, case: case.info.key in chosen


def remember(plan: Plan, run: Run) -> None:
    """Store which cases of this run failed, and forget those that passed."""
    troubled = {p.suite for p in run.problems if p.diagnostic.severity is Severity.ERROR}
    results = {record.name: {r.case.key: r for r in record.results} for record in run.suites}
    # A file without cases never runs, so nothing else would ever clear it.
    ignored = {os.path.abspath(d.span.path) for d in plan.diagnostics if d.kind == "ignored-file"}
    for suite in (*plan.suites, *plan.broken):
        # A corpus that came through a pipe cannot be read again.
        if suite.promise or all(
            file.path in suite.inputs and os.path.isfile(file.path) for file in suite.files
        ):
            names = [one.name for one in (suite, *suite.outers())]
            ran = {key: result for name in names for key, result in results.get(name, {}).items()}
            is_troubled = not troubled.isdisjoint(names)
            change_failures(
                suite.identity, partial(_failures_after, suite, ran, is_troubled, ignored)
            )
    forget_old_failures()


def _failures_after(
    suite: Suite, results: Results, is_troubled: bool, ignored: set[str], old: Failures
) -> Failures:
    """The failures of a suite after this run. It `is_troubled` by an error outside its cases."""
    failed_in = {r.case.role for r in results.values() if r.status is Status.FAILED}
    new = dict(old)
    for file in suite.files:
        name = os.path.basename(file.path)
        verdicts = list(_verdicts(file, results, Role.SETUP in failed_in))
        new[name] = _still_failing(file, old.get(name, set()), verdicts)
        new[name].update(case for case, failed in verdicts if failed)
        # No one case is to blame, so all that ran must run again.
        if is_troubled or Role.TEARDOWN in failed_in:
            new[name].add(_WHOLE_FILE)
    # A file that did not parse may be missing from the plan, as all are if only setup ran.
    if not results or (not suite.files and (is_troubled or failed_in)):
        with suppress(OSError):
            new |= {n: {_WHOLE_FILE} for n in filter(is_corpus_name, os.listdir(suite.directory))}
    if suite.promise:
        return new
    paths = {name: os.path.join(suite.directory, name) for name in new}
    return {n: new[n] for n, path in paths.items() if os.path.lexists(path) and path not in ignored}


def _verdicts(file: File, results: Results, setup_failed: bool) -> Iterator[tuple[str, bool]]:
    """The name of each case with a verdict, and whether it failed."""
    after_failure = False
    for case in file.cases:
        if result := results.get(case.info.key):
            kept_from_running = result.status is Status.SKIPPED and (
                setup_failed or (after_failure and result.why in _CASCADES)
            )
            if result.status in _FAILED or kept_from_running:
                after_failure = True
                yield _name(case.info), True
            elif result.status in GREEN:
                yield _name(case.info), False


def _still_failing(file: File, names: set[str], verdicts: list[tuple[str, bool]]) -> set[str]:
    """The names that stay failures. One goes once every case that bears it has run green."""
    green = Counter(name for name, failed in verdicts if not failed)
    if not (
        names
        and green
        and (whole := build_plan([file.path], Drafts({file.path: file.content})).suites)
    ):
        return set(names)
    bearers = Counter(_name(case.info) for case in whole[0].files[0].cases)
    is_partial = len(verdicts) < bearers.total()
    return {n for n in names if (green[n] < bearers[n] if n in bearers else is_partial)}


def stored_failures(directory: str) -> Failures:
    return _read(failures_path(directory)).get(os.path.realpath(directory), {})


def change_failures(directory: str, changed: Callable[[Failures], Failures]) -> None:
    """Change what is stored for a directory, one process at a time."""
    path, key = failures_path(directory), os.path.realpath(directory)
    with suppress(OSError), open(cache_path("failed.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        stored = _read(path)
        stored[key] = {file: names for file, names in changed(stored.get(key, {})).items() if names}
        _write(path, {key: failures for key, failures in stored.items() if failures})


def forget_old_failures() -> None:
    """Delete old entries, since suites in temporary directories never run again."""
    with suppress(OSError):
        for entry in os.scandir(os.path.dirname(failures_path("."))):
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                os.unlink(entry)


def _read(path: str) -> dict[str, Failures]:
    try:
        with open(path, "rb") as file:
            return {
                directory: {name: set(map(str, cases)) for name, cases in files.items()}
                for directory, files in json.load(file).items()
            }
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        return {}


def _write(path: str, stored: dict[str, Failures]) -> None:
    if not stored:
        os.unlink(path)
        return
    # Readers take no lock.
    with open(f"{path}.new", "w") as file:
        json.dump(stored, file, default=sorted)
    os.replace(file.name, path)
