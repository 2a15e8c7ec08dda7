"""Mistakes that parse, and would let a wrong program pass.

Most modules here warn of what was likely meant otherwise. Under `%explicit`, the rules of
`explicit`, `brackets`, `statuses`, `variables` and `unread` refuse whatever could have no effect.
"""

import re
from collections.abc import Callable, Container, Iterator
from functools import cache
from importlib import import_module
from typing import cast

from cctr.directives.registry import REGISTRY
from cctr.model.plan import Case, Suite
from cctr.model.source import Diagnostic, Span, warning
from cctr.plan.slips import references, unchecked
from cctr.plan.slips.names import SuiteNames, Visible, chosen_files, command_span, with_names
from cctr.plan.table_cases import Tables

_DIRECTIVE = r"(?:[ \t]*(?:#.*)?\n)*+[ \t]*(%([a-z-]+))(?![^\s(])"


def slips(
    suite: Suite, tables: Tables, paths: Container[str] | None = None
) -> Iterator[Diagnostic]:
    """What every run says about the text of a suite, or of its files at `paths`."""
    names = SuiteNames(suite)
    for file in chosen_files(suite, paths):
        yield from unchecked.bound_twice(file.directives)
        for directive in file.directives:
            yield from references.in_directive(directive, names.everywhere, names)
    for case, visible in with_names(suite, paths):
        text = case.text
        # Most cases are plain text, and cost no more than these tests.
        for directive in text.inherited + text.directives:
            yield from references.in_directive(directive, visible, names, case.defines)
        if text.directives:
            yield from unchecked.bound_twice(text.directives, case.row or ())
        yield from _in_command(case, visible, names)
        for constraint in text.constraints:
            yield from unchecked.chained_comparisons(constraint)
            if "<<" in constraint.text or "{{" in constraint.text:
                yield from references.in_strings(constraint, visible, case.defines)
        if text.constraints:
            yield from unchecked.hidden_built_ins(case, visible)
        table = tables.by_case[Span(case.info.file, text.line)] if case.row else None
        # One warning about a table's headings is enough.
        table = None if table and table.is_doubted else table
        if table:
            yield from unchecked.unused_columns(table)
        if case.defines:
            yield from unchecked.wildcards(case, visible, names, table)


def _in_command(case: Case, visible: Visible, names: SuiteNames) -> Iterator[Diagnostic]:
    command = case.text.command
    found = re.match(_DIRECTIVE, command) if "%" in command else None
    if found and found[2] in REGISTRY:
        message = f"'{found[1]}' is part of the command here, and no directive"
        hint = "it belongs above the rule, below the case's name\nif a command is meant, quote it"
        yield warning("misplaced-directive", message, command_span(case, *found.span(1)), hint)
    yield from _finder(case.action.slips)(case, visible, names)


@cache
def _finder(module: str) -> Callable[[Case, Visible, SuiteNames], Iterator[Diagnostic]]:
    """The function that finds the slips in one kind of command."""
    return cast(Callable[..., Iterator[Diagnostic]], import_module(f"{__name__}.{module}").in_case)
