"""What a front end asks the runner to do, and the error for wrong usage."""

import re
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import NamedTuple

from cctr.check.verdict import Inspector
from cctr.engine.options import Options
from cctr.model.plan import Selection


class Invocation(NamedTuple):
    """The cases to run, the way to run them, and the reports to make of them."""

    selection: Selection = Selection()
    options: Options = Options()
    # Event logs that tell how long suites take.
    durations: tuple[str, ...] = ()
    # The file for each report, by the name of its module in `cctr.report.formats`.
    reports: Mapping[str, str] = {}
    events: str | None = None
    github: bool = False
    min_coverage: float | None = None
    in_name_order: bool = False

    @property
    def files(self) -> dict[str, str]:
        """The files to write, by flag."""
        files = {"events": self.events, **self.reports}
        return {f"--{name}": path for name, path in files.items() if path is not None}


class UsageError(ValueError):
    """An invocation that cannot be carried out. It is raised before anything runs."""

    def __init__(self, message: str, flag: str = "") -> None:
        super().__init__(f"Invalid value for {flag}: {message}" if flag else message)


def inspectors(**wanted: bool) -> tuple[Inspector, ...]:
    """The inspectors that are wanted. Each keyword names a module of `cctr.authoring`."""
    return tuple(import_module(f"cctr.authoring.{name}").inspect for name in wanted if wanted[name])


def tags_in(lists: Iterable[str]) -> tuple[str, ...]:
    return tuple(tag for text in lists for tag in re.findall(r"[^,\s]+", text))
