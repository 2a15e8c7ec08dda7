"""The subscribers that write the reports of a run."""

import errno
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib import import_module

from cctr.log.inputs import inputs_of
from cctr.log.storage import LogWriter
from cctr.model.events import CaseStarted, Event, RunFinished, Subscriber
from cctr.model.plan import Plan
from cctr.process.control import Control
from cctr.report.formats import github
from cctr.report.run_record import Run
from cctr.runner.destinations import claim, claim_directory, opened, refusing
from cctr.runner.invocation import Invocation


def report_subscribers(
    invocation: Invocation,
    plan: Plan,
    run: Run,
    logs: Iterable[str],
    is_live: bool,
    control: Control,
) -> list[Subscriber]:
    """Raises UsageError if a destination will not do. `logs` are the logs being read."""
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
    """The run is over, so no event can carry the failure to the console."""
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
