"""The subscribers that write the reports which the command line asks for."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module

from cctr.cli.arguments import Arguments
from cctr.cli.destinations import claim, claim_directory, make_parent, refusing
from cctr.cli.display import Display
from cctr.model.events import Event, RunFinished, Subscriber
from cctr.model.plan import Plan
from cctr.report.run import Run

# Each is a flag, and the module of `cctr.report` that renders it.
_FORMATS = ("junit", "tap", "markdown", "html")


def report_subscribers(
    arguments: Arguments, plan: Plan, run: Run, logs: Iterable[str] = ()
) -> list[Subscriber]:
    """Raises a usage error if a destination will not do. `logs` are the logs being read."""
    paths = {name: getattr(arguments, name) for name in ("events", *_FORMATS)}
    files = {name: path for name, path in paths.items() if path is not None}
    # Without a run, the directory is only what the page links to.
    if arguments.artifacts is not None and not (arguments.replay or arguments.verify):
        claim_directory("--artifacts", arguments.artifacts)
    claim({f"--{name}": path for name, path in files.items()}, plan, logs)
    subscribers = [_event_log(files["events"], plan)] if "events" in files else []
    subscribers += (
        _Report(name, files[name], run, arguments.artifacts) for name in _FORMATS if name in files
    )
    if arguments.github:
        subscribers.append(lambda event: _annotate(event, run))
    return subscribers


def making_way(shown: Display) -> Subscriber:
    """Put this before the reports: one of them may go to standard output."""
    return lambda event: shown.make_way() if isinstance(event, RunFinished) else None


def _event_log(path: str, plan: Plan) -> Subscriber:
    from cctr.log.inputs import inputs_of
    from cctr.log.writer import LogWriter

    with refusing("--events", path):
        file = open(path, "wb")  # noqa: SIM115 (the writer closes it when the run ends)
    writer = LogWriter(file, inputs_of(plan))

    def store(event: Event) -> None:
        if not isinstance(event, RunFinished):
            writer(event)
            return
        with _telling_of_failure(path):
            writer(event)
            if not os.path.exists(path):
                raise FileNotFoundError(errno.ENOENT, "it was removed during the run")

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


class _Report:
    def __init__(self, name: str, path: str, run: Run, artifacts: str | None) -> None:
        self._name = name
        self._path = path
        self._run = run
        self._artifacts = artifacts

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunFinished):
            with _telling_of_failure(self._path):
                # A case may have removed the directory meanwhile.
                make_parent(self._path)
                with open(self._path, "w", encoding="utf-8", errors="backslashreplace") as file:
                    file.writelines(self._pieces())

    def _pieces(self) -> Iterable[str]:
        render = import_module(f"cctr.report.{self._name}").render
        pieces: Iterable[str] = (
            render(self._run, self._artifacts_href()) if self._name == "html" else render(self._run)
        )
        return pieces

    def _artifacts_href(self) -> str | None:
        page_directory = os.path.dirname(os.path.abspath(self._path))
        return os.path.relpath(self._artifacts, page_directory) if self._artifacts else None


def _annotate(event: Event, run: Run) -> None:
    if isinstance(event, RunFinished):
        from cctr.report.github import render

        # An annotation must begin its line, and the console's dots have not ended theirs.
        if text := "".join(render(run)):
            print(f"\n{text}", end="", flush=True)
