"""Narrow a plan to the cases that were asked for and those they need."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from cctr.directives.families.choosing import REQUIRE, TAG
from cctr.directives.families.environment import SECRET, declared_secrets
from cctr.directives.families.shells import ONE_SHELL
from cctr.model.limits import REGEX_SECONDS, counted, show_duration
from cctr.model.plan import Case, File, Plan, Selection, Suite
from cctr.model.source import Diagnostic, Severity
from cctr.plan.discover import path_error, split_line
from cctr.syntax.literals import compile_regex

Filter = Callable[[File, Case], bool]


def select(plan: Plan, selection: Selection, extra: Iterable[Filter] = ()) -> Plan:
    """The plan with only the selected cases. Setup and teardown stay, unless no test is left."""
    errors: list[Diagnostic] = []
    filters = [*_filters(selection), *extra]
    arguments = [split_line(path) for path in selection.paths]
    if any(lines is not None for _, lines in arguments):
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
    plan: Plan, arguments: list[tuple[str, range | None]], errors: list[Diagnostic]
) -> Filter:
    """The filter for `FILE:LINE`. It narrows a file only if every path to that file names lines."""
    places = [(os.path.realpath(path), lines) for path, lines in arguments]
    chosen: dict[str, set[int]] = {}
    for file in (file for suite in plan.suites for file in suite.files):
        real = os.path.realpath(file.path)
        ranges = [lines for path, lines in places if f"{real}/".startswith(f"{path}/")]
        for lines in () if None in ranges else ranges:
            assert lines is not None
            numbers = set(_numbers_at(file, lines))
            chosen.setdefault(file.path, set()).update(numbers)
            if not numbers:
                first, last = lines.start, lines.stop - 1
                where = f"line {first}" if first == last else f"lines {first}-{last}"
                errors.append(path_error(f"no case stands at {where}", file.path))
    return lambda file, case: file.path not in chosen or case.info.number in chosen[file.path]


def _numbers_at(file: File, lines: range) -> Iterator[int]:
    """The cases that hold any of the lines. Of a table, the rows among them, or else all rows."""
    if not lines or lines.start > file.content.count(b"\n") + 1:
        return
    first = max((c.text.line for c in file.cases if c.text.line <= lines.start), default=0)
    for start, cases in groupby(file.cases, lambda case: case.text.line):
        if first <= start < lines.stop:
            rows = [case.info for case in cases]
            yield from (row.number for row in [r for r in rows if r.line in lines] or rows)


def _narrow_suite(suite: Suite, filters: list[Filter], skip_tags: set[str]) -> Suite:
    narrowed = (_narrow_file(file, filters, skip_tags) for file in suite.files)
    files = [file for file in narrowed if file.cases]
    # What a case declares secret stays so when it is left out.
    if files and (secrets := declared_secrets(suite)):
        files[0] = files[0]._replace(settings=files[0].settings.changed(SECRET, secrets))
    return suite._replace(files=tuple(files))


def _narrow_file(file: File, filters: list[Filter], skip_tags: set[str]) -> File:
    """The file with the selected cases, and the earlier ones that those depend on."""
    kept: dict[int, Case] = {}
    needed: set[str] = set()
    shares_a_shell = False
    for case in reversed(file.cases):
        supports = shares_a_shell or (kept and case.settings[REQUIRE]) or needed & case.defines
        if not supports and not all(wanted(file, case) for wanted in filters):
            continue
        if tags := skip_tags.intersection(case.settings[TAG]):
            case = case._replace(left_out=min(tags))
        kept[case.info.number] = case
        shares_a_shell |= case.settings[ONE_SHELL] and not case.left_out
        needed.update(*(step.uses for step in case.steps))
        needed -= case.defines - case.extends
        needed |= case.uses
    return file._replace(cases=tuple(_noting_gaps(file, kept)))


def _noting_gaps(file: File, kept: dict[int, Case]) -> Iterator[Case]:
    """The kept cases, each with a note for its failure if cases above it were left out."""
    gaps = 0
    for info in (case.info for case in file.cases):
        case = kept.get(info.number)
        if case and gaps and not info.independent:
            message = f"this case may need {counted(gaps, 'earlier case')} that the run left out"
            hint = f"{info.file}:1-{info.line} selects the file up to here"
            note = Diagnostic(Severity.NOTE, "left-out", message, info.span, hint)
            case = case._replace(if_failed=(*case.if_failed, note))
        if case:
            yield case
        gaps += (not case or bool(case.left_out)) and not info.independent
