"""The Python API, which `cctr` exports."""

import operator
import os
from collections.abc import Callable, Iterable
from typing import TypeVar

from cctr._api.results import CaseResult, Problem, RunResult, published
from cctr.engine.options import Options
from cctr.model.limits import parse_duration
from cctr.model.plan import Selection
from cctr.model.source import Invalid
from cctr.runner.embedded import run_embedded
from cctr.runner.invocation import Invocation, UsageError, tags_in
from cctr.runner.planning import planned
from cctr.syntax.literals import compile_regex

__all__ = ["CaseResult", "Problem", "RunResult", "run"]

Path = str | os.PathLike[str]
Value = TypeVar("Value")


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
    places = tuple(map(os.fsdecode, [paths] if isinstance(paths, str | os.PathLike) else paths))
    if not places:
        raise ValueError("no path is given")
    if jobs is not None and operator.index(jobs) < 1:
        raise UsageError(f"{jobs} is less than 1", "jobs")
    if pattern is not None:
        _read("pattern", compile_regex, pattern)
    options = Options(jobs=jobs or Options().jobs, strict=strict, fail_fast=fail_fast)
    if timeout is not None:
        options = options._replace(timeout=_read("timeout", parse_duration, f"{timeout:f}s"))
    invocation = Invocation(Selection(places, pattern, _tags(tags), _tags(skip_tags)), options)
    plan, secrets = planned(invocation)
    options = options._replace(redactor=secrets)
    return published(run_embedded(invocation._replace(options=options), plan))


def _read(keyword: str, parse: Callable[[str], Value], text: str) -> Value:
    try:
        return parse(text)
    except Invalid as invalid:
        raise UsageError(invalid.message, keyword) from None


def _tags(tags: Iterable[str]) -> tuple[str, ...]:
    return tags_in([tags] if isinstance(tags, str) else tags)
