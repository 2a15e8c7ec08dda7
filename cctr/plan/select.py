"""Narrow a plan to the cases that were asked for, and those that they need."""

import os
from bisect import bisect_right
from collections.abc import Callable, Iterable

from cctr.model.limits import REGEX_SECONDS
from cctr.model.plan import Case, File, Plan, Selection, Suite
from cctr.model.settings import Skip
from cctr.plan.discover import split_line
from cctr.syntax.literals import compile_regex

Filter = Callable[[File, Case], bool]


def select(plan: Plan, selection: Selection, extra: Iterable[Filter] = ()) -> Plan:
    """Setup and teardown are never narrowed. A suite with nothing left is dropped."""
    filters = [*_filters(selection), *extra]
    if not filters:
        return plan
    suites = (_narrow_suite(suite, filters, set(selection.skip_tags)) for suite in plan.suites)
    # A suite of setup and teardown alone was named as such, and has no tests to narrow.
    named = {suite.name for suite in plan.suites if not suite.files}
    return plan._replace(suites=tuple(s for s in suites if s.files or s.name in named))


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
        filters.append(lambda _, case: not tags.isdisjoint(case.settings.tags))
    if skip_tags := set(selection.skip_tags):
        filters.append(lambda _, case: skip_tags.isdisjoint(case.settings.tags))
    arguments = [split_line(path) for path in selection.paths]
    if any(line is not None for _, line in arguments):
        filters.append(_at_lines([(os.path.realpath(path), line) for path, line in arguments]))
    return filters


def _at_lines(arguments: list[tuple[str, int | None]]) -> Filter:
    chosen: dict[str, set[int]] = {}

    def numbers(file: File) -> Iterable[int]:
        real = os.path.realpath(file.path)
        starts = [case.text.line for case in file.cases]
        lines = [line for path, line in arguments if real == path or real.startswith(f"{path}/")]
        for line in lines or [None]:
            if line is None:
                yield from range(len(starts))
            elif line <= file.content.count(b"\n") + 1 and (after := bisect_right(starts, line)):
                rows = [case for case in file.cases if case.text.line == starts[after - 1]]
                at_line = [case for case in rows if case.info.line == line]
                yield from (case.info.number for case in at_line or rows)

    def wanted(file: File, case: Case) -> bool:
        if file.path not in chosen:
            chosen[file.path] = set(numbers(file))
        return case.info.number in chosen[file.path]

    return wanted


def _narrow_suite(suite: Suite, filters: list[Filter], skip_tags: set[str]) -> Suite:
    files = (_narrow_file(file, filters, skip_tags) for file in suite.files)
    return suite._replace(files=tuple(file for file in files if file.cases))


def _narrow_file(file: File, filters: list[Filter], skip_tags: set[str]) -> File:
    kept: list[Case] = []
    needed: set[str] = set()
    for case in reversed(file.cases):
        supports = (kept and case.settings.require) or not needed.isdisjoint(case.defines)
        if not supports and not all(wanted(file, case) for wanted in filters):
            continue
        if tags := skip_tags.intersection(case.settings.tags):
            skip = Skip((f"tagged {min(tags)}",), None, case.info.span)
            case = case._replace(settings=case.settings._replace(skips=(skip,)))
        kept.append(case)
        needed = (needed - case.defines) | case.uses
    return file._replace(cases=tuple(reversed(kept)))
