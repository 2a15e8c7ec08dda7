"""Slips of the hand that are legal, and would let a wrong program pass."""

import re
from collections.abc import Iterator

from cctr.directives.environment import SECRET
from cctr.directives.http import BASE
from cctr.directives.shells import COMMAND
from cctr.model.document import Directive
from cctr.model.plan import Case, File, Suite
from cctr.model.source import Diagnostic, Span, warning
from cctr.model.spelling import folded
from cctr.plan.slips.bindings import bound_twice
from cctr.plan.slips.captures import wildcards
from cctr.plan.slips.columns import unused_columns
from cctr.plan.slips.hidden import hidden_built_ins
from cctr.plan.slips.misplaced import misplaced
from cctr.plan.slips.names import Names, with_names
from cctr.plan.slips.references import in_command, in_directive
from cctr.plan.slips.strings import in_strings
from cctr.plan.tables import Tables


def slips(suite: Suite, tables: Tables) -> Iterator[Diagnostic]:
    names, files = Names(suite), {file.path: file for file in suite.all_files()}
    for file in suite.all_files():
        yield from bound_twice(file.directives)
        for directive in file.directives:
            yield from in_directive(directive, names.everywhere, names)
            yield from _misspelt_secrets(directive, names)
    for case, visible in with_names(suite):
        text = case.text
        # Most cases are plain text, and cost no more than these tests.
        for directive in text.inherited + text.directives:
            yield from in_directive(directive, visible, names, case.defines)
            yield from _misspelt_secrets(directive, names)
        if text.directives:
            yield from bound_twice(text.directives, case.row or ())
        if "%" in text.command or case.parsed:
            yield from misplaced(case)
        if "<<" in text.command or case.parsed:
            yield from in_command(case, visible, names)
        if ("!" in text.command or "\n" in text.command) and case.action.is_script:
            yield from _in_script(case, suite, files[case.info.file])
        for constraint in text.constraints:
            if "<<" in constraint.text or "{{" in constraint.text:
                yield from in_strings(constraint, visible, case.defines)
        if text.constraints:
            yield from hidden_built_ins(case, visible)
        table = tables.by_case[Span(case.info.file, text.line)] if case.row else None
        # One warning about a table's headings is enough.
        table = None if table and table.is_doubted else table
        if table:
            yield from unused_columns(table)
        if case.defines:
            yield from wildcards(case, visible, names, table)


def _in_script(case: Case, suite: Suite, file: File) -> Iterator[Diagnostic]:
    command = case.text.command
    has_base = "\n" in command and case.action is COMMAND and _has_base(case, suite, file)
    if has_base or "!" in command or ("<<" in command and "\n" in command):
        from cctr.plan.slips.scripts import in_script

        yield from in_script(case, has_base)


def _has_base(case: Case, suite: Suite, file: File) -> bool:
    """The settings of a shell command leave it out."""
    setups = (each.setup.directives for each in (suite, *suite.outers()) if each.setup)
    headers = (case.text.directives, case.text.inherited, file.directives, *setups)
    return any(directive.name == BASE.name for header in headers for directive in header)


def _misspelt_secrets(directive: Directive, names: Names) -> Iterator[Diagnostic]:
    """Any name may be that of a variable, so only a near miss of a defined name is doubted."""
    if directive.name != SECRET.name:
        return
    listed = re.findall(r"[^,\s]+", directive.arguments)
    for name in listed:
        if not name.isidentifier() or name.isupper() or name in names.everywhere:
            continue
        near = [other for other in names.near(name) if other not in listed]
        if near and folded(name) not in map(folded, names.columns):
            hint = f"did you mean '{near[0]}'?\nif a variable is meant, write ${name}"
            message = f"nothing defines the secret '{name}'"
            yield warning("unknown-secret", message, directive.start, hint)
