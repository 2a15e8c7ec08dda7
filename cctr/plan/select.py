"""Narrow a plan to the cases that were asked for, and those that they need."""

import os
from collections.abc import Callable, Iterable

from cctr.directives.choosing import REQUIRE, TAG
from cctr.model.limits import REGEX_SECONDS
from cctr.model.plan import Case, File, Plan, Selection, Suite
from cctr.model.source import Diagnostic
from cctr.model.units import show_duration
from cctr.plan.discover import path_error, split_line
from cctr.syntax.literals import compile_regex

Filter = Callable[[File, Case], bool]


def select(plan: Plan, selection: Selection, extra: Iterable[Filter] = ()) -> Plan:
    """Setup and teardown are never narrowed. A suite with nothing left is dropped."""
    errors: list[Diagnostic] = []
    filters = [*_filters(selection), *extra]
    places = map(split_line, selection.paths)
    arguments = [(path, None if lines is None else lines.start) for path, lines in places]
    if any(line is not None for _, line in arguments):
        filters.append(_at_lines(plan, arguments, errors))
    if not filters:
        return plan
    try:
        suites = [_narrow_suite(suite, filters, set(selection.skip_tags)) for suite in plan.suites]
    except TimeoutError:
        suites = []
        errors.append(
            path_error(f"--pattern ran past the limit of {show_duration(REGEX_SECONDS)}", "")
        )
    # A suite of setup and teardown alone was named as such, and has no tests to narrow.
    named = {suite.name for suite in plan.suites if not suite.files}
    kept = tuple(suite for suite in suites if suite.files or suite.name in named)
    return plan._replace(suites=kept, diagnostics=(*plan.diagnostics, *errors))


def _filters(selection: Selection) -> list[Filter]:
    filters: list[Filter] = []
    if selection.pattern is not None:
        pattern = compile_regex(selection.pattern)
        filters.append(
            lambda _, case: any(
                pattern.search(text, timeout=REGEX_SECONDS)
                for text in (case.info.name, case.info.stem)
            )
        )
    if tags := set(selection.tags):
        filters.append(lambda _, case: not tags.isdisjoint(case.settings[TAG]))
    if skip_tags := set(selection.skip_tags):
        filters.append(lambda _, case: skip_tags.isdisjoint(case.settings[TAG]))
    return filters


def _at_lines(
    plan: Plan, arguments: list[tuple[str, int | None]], errors: list[Diagnostic]
) -> Filter:
    """A file is narrowed only if every path that leads to it names a line."""
    places = [(os.path.realpath(path), line) for path, line in arguments]
    chosen: dict[str, set[int]] = {}
    for file in (file for suite in plan.suites for file in suite.files):
        real = os.path.realpath(file.path)
        lines = [line for path, line in places if f"{real}/".startswith(f"{path}/")]
        if lines and None not in lines:
            found = {line: _numbers_at(file, line) for line in lines if line is not None}
            chosen[file.path] = set().union(*found.values())
            errors += (
                path_error(f"no case stands at line {line}", file.path)
                for line, numbers in found.items()
                if not numbers
            )
    return lambda file, case: file.path not in chosen or case.info.number in chosen[file.path]


def _numbers_at(file: File, line: int) -> list[int]:
    """The case that holds the line, or the cases of its table's row."""
    start = max((case.text.line for case in file.cases if case.text.line <= line), default=0)
    if line > file.content.count(b"\n") + 1:
        return []
    cases = [case.info for case in file.cases if case.text.line == start]
    return [info.number for info in [info for info in cases if info.line == line] or cases]


def _narrow_suite(suite: Suite, filters: list[Filter], skip_tags: set[str]) -> Suite:
    files = (_narrow_file(file, filters, skip_tags) for file in suite.files)
    return suite._replace(files=tuple(file for file in files if file.cases))


def _narrow_file(file: File, filters: list[Filter], skip_tags: set[str]) -> File:
    kept: list[Case] = []
    needed: set[str] = set()
    for case in reversed(file.cases):
        supports = (kept and case.settings[REQUIRE]) or not needed.isdisjoint(case.defines)
        if not supports and not all(wanted(file, case) for wanted in filters):
            continue
        if tags := skip_tags.intersection(case.settings[TAG]):
            case = case._replace(left_out=min(tags))
        kept.append(case)
        needed -= case.defines
        needed |= case.uses
    return file._replace(cases=tuple(reversed(kept)))
