"""The Python API, which `cctr` exports."""

import os
from collections.abc import Iterable

import click

from cctr._api.embedded import run_embedded
from cctr._api.results import CaseResult, Problem, RunResult, published
from cctr.cli.arguments import Arguments
from cctr.cli.command import command
from cctr.cli.planning import planned
from cctr.process.control import Control

__all__ = ["CaseResult", "Problem", "RunResult", "run"]

Path = str | os.PathLike[str]


def run(
    paths: Path | Iterable[Path],
    *,
    pattern: str | None = None,
    tags: Iterable[str] = (),
    skip_tags: Iterable[str] = (),
    jobs: int | None = None,
    timeout: float | None = None,
    strict: bool = False,
    fail_fast: bool = False,
) -> RunResult:
    """Run the cases in `paths` as the `cctr` command does, and print nothing.

    The keywords are the command's flags, with `timeout` in seconds. One that the command would
    refuse raises ValueError. A corpus that fails or does not parse raises nothing: see `ok`.
    A KeyboardInterrupt is raised once teardown has run.
    """
    places = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not places:
        raise ValueError("no path is given")
    values = [
        ("--pattern", pattern),
        ("--jobs", jobs),
        ("--timeout", None if timeout is None else f"{timeout:f}s"),
        *(("--tag", tag) for tag in _listed(tags)),
        *(("--skip-tag", tag) for tag in _listed(skip_tags)),
    ]
    words = [f"{flag}={value}" for flag, value in values if value is not None]
    words += ["--strict"] * strict + ["--fail-fast"] * fail_fast
    try:
        arguments = Arguments(**command.make_context("cctr", [*words, "--", *places]).params)
    except click.UsageError as error:
        raise ValueError(error.format_message()) from None
    plan = planned(arguments)
    return published(run_embedded(plan, arguments.selection, arguments.options, Control()))


def _listed(tags: Iterable[str]) -> Iterable[str]:
    return [tags] if isinstance(tags, str) else tags
