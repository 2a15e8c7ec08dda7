"""The subscribers that write the reports of a run, and the checks of their destinations.

A report that cannot be written, or that would destroy something, is refused before anything runs.
"""

import errno
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from importlib import import_module
from typing import BinaryIO

from cctr.directives.families.environment import ENV_FILE
from cctr.log.inputs import inputs_of
from cctr.log.storage import LogWriter
from cctr.model.events import CaseStarted, Event, RunFinished, Subscriber
from cctr.model.plan import Plan
from cctr.process.control import Control
from cctr.report.formats import github
from cctr.report.run_record import Run
from cctr.runner.invocation import Invocation, UsageError
from cctr.sources import is_source


def report_subscribers(
    invocation: Invocation,
    plan: Plan,
    run: Run,
    logs: Iterable[str],
    is_live: bool,
    control: Control,
) -> list[Subscriber]:
    """A subscriber for each report that is asked for.

    Raises UsageError if a destination will not do. `logs` are the logs being read.
    """
    artifacts = invocation.options.artifacts
    # Without a run, the directory is only what the page links to.
    if artifacts is not None and is_live:
        claim_directory("--artifacts", artifacts)
    claim(invocation.files, plan, logs)
    subscribers = [_event_log(invocation.events, plan, control)] if invocation.events else []
    subscribers += (partial(_write, *item, run, artifacts) for item in invocation.reports.items())
    return [*subscribers, partial(_annotate, run)] if invocation.github else subscribers


def _event_log(path: str, plan: Plan, control: Control) -> Subscriber:
    with refusing("--events", path):
        file = opened(path)
    writer = LogWriter(file, inputs_of(plan))

    def store(event: Event) -> None:
        try:
            with _telling_of_failure(path) if isinstance(event, RunFinished) else nullcontext():
                writer(event)
                if isinstance(event, CaseStarted | RunFinished) and not os.path.exists(path):
                    raise FileNotFoundError(errno.ENOENT, "it was removed during the run", path)
        except OSError:
            # A further case could make something that no log knows of.
            control.halted, control.fault = True, "the event log can no longer be written"
            raise

    return store


@contextmanager
def _telling_of_failure(path: str) -> Iterator[None]:
    """Print an error in writing a report, since no event can carry it once the run is over."""
    try:
        yield
    except Exception as error:
        cause = getattr(error, "strerror", None) or repr(error)
        print(f"Error: cannot write '{path}': {cause}", file=sys.stderr)
        raise


def _write(name: str, path: str, run: Run, artifacts: str | None, event: Event) -> None:
    if isinstance(event, RunFinished):
        with _telling_of_failure(path):
            render = import_module(f"cctr.report.formats.{name}").render
            link = artifacts and os.path.relpath(artifacts, os.path.dirname(os.path.abspath(path)))
            with io.TextIOWrapper(opened(path), "utf-8", "backslashreplace") as file:
                file.writelines(render(run, link))


def _annotate(run: Run, event: Event) -> None:
    # An annotation must begin its line, and the console's dots have not ended theirs.
    if isinstance(event, RunFinished) and (text := "".join(github.render(run))):
        print(f"\n{text}", end="", flush=True)


def claim(files: Mapping[str, str], plan: Plan, logs: Iterable[str] = ()) -> None:
    """Empty each file, by its flag, so that no earlier report can pass for that of this run.

    The job summary of GitHub and the standard streams are spared.
    `logs` are the event logs that are being read. After a refusal every file is as it was.
    """
    taken = {identity(path): "this command reads it" for path in (*_inputs(plan), *logs)}
    fixtures = {
        os.path.realpath(s.fixture) for s in (*plan.with_shared().suites, *plan.broken) if s.fixture
    }
    for flag, path in files.items():
        with refusing(flag, path):
            _check(path, taken.get(identity(path)), fixtures)
        if (os.path.isfile(path) or not os.path.exists(path)) and not _is_shared(path):
            taken[identity(path)] = f"it is given for {flag} too"
    for flag, path in files.items():
        with refusing(flag, path):
            _make_parent(path)
            if not os.path.exists(path):
                open(path, "a").close()
    for flag, path in files.items():
        with refusing(flag, path):
            if os.path.isfile(path) and not _is_shared(path):
                os.truncate(path, 0)


def opened(path: str) -> BinaryIO:
    """A file to write a report to. One that others write too is added to."""
    if stream := _standard_stream(path):
        # Opened anew, it would have a position of its own, and the console would write over it.
        return open(os.dup(stream), "wb")
    # A case may have removed the directory meanwhile.
    _make_parent(path)
    if not _is_shared(path):
        return open(path, "wb")
    file = open(path, "ab")  # noqa: SIM115 (the caller closes it)
    if _is_job_summary(path) and os.path.getsize(path):
        file.write(b"\n\n")
    return file


def _is_shared(path: str) -> bool:
    is_descriptor = re.fullmatch(r"/(dev|proc/self)/fd/\d+", os.path.abspath(path))
    return bool(is_descriptor or _standard_stream(path) or _is_job_summary(path))


def _is_job_summary(path: str) -> bool:
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    return bool(summary and identity(summary) == identity(path))


def _standard_stream(path: str) -> int | None:
    return next((stream for stream in (1, 2) if identity(stream) == identity(path)), None)


def claim_directory(flag: str, path: str) -> None:
    with refusing(flag, path):
        if os.path.lexists(path) and not os.path.isdir(path):
            raise OSError(errno.ENOTDIR, "it is not a directory")
        os.makedirs(path, exist_ok=True)
        if not os.access(path, os.W_OK | os.X_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def _make_parent(path: str) -> None:
    # Opening the file then says more clearly what is in the way.
    with suppress(FileExistsError):
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)


@contextmanager
def refusing(flag: str, path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write '{path}': {error.strerror}", flag) from None


def _check(path: str, use: str | None, fixtures: set[str]) -> None:
    if not path:
        use = "the name is empty"
    elif path == "-":
        use = "standard output is spelt /dev/stdout"
    elif os.path.isdir(path) or path.endswith("/"):
        use = "it is a directory"
    elif any(os.path.realpath(path).startswith(f"{fixture}/") for fixture in fixtures):
        use = "it lies in a fixture, which this command reads"
    elif os.path.exists(path) and not os.access(path, os.W_OK):
        use = os.strerror(errno.EACCES)
    elif not use and _holds_cases(path):
        use = "it holds test cases"
    if use:
        raise OSError(errno.EINVAL, use)


def _holds_cases(path: str) -> bool:
    """Whether a file is a corpus, as when `cctr --junit a.txt b.txt` lacks the report's name."""
    if not (is_source(path) and os.path.isfile(path)):
        return False
    with open(path, "rb") as file:
        return any(re.fullmatch(rb"(\xef\xbb\xbf)?===+\s*", line) for line in file)


def _inputs(plan: Plan) -> set[str]:
    paths: set[str] = set()
    for suite in (*plan.with_shared().suites, *plan.broken):
        paths.update(suite.inputs, *{case.settings[ENV_FILE] for case in suite.cases()})
    return paths


def identity(path: str | int) -> object:
    """A value that is the same for every name of one file."""
    try:
        about = os.stat(path)
    except OSError:
        return os.path.realpath(path) if isinstance(path, str) else None
    return about.st_dev, about.st_ino
