"""Slips of the hand that are legal, and would let a wrong program pass."""

import re
from collections.abc import Iterator

from cctr.directives.environment import SECRET
from cctr.directives.shells import SHELL
from cctr.model.document import Directive
from cctr.model.plan import Case, Suite
from cctr.model.source import Diagnostic, Span, warning
from cctr.model.spelling import folded
from cctr.plan.slips.bindings import bound_twice
from cctr.plan.slips.captures import wildcards
from cctr.plan.slips.columns import unused_columns
from cctr.plan.slips.hidden import hidden_built_ins
from cctr.plan.slips.misplaced import misplaced
from cctr.plan.slips.names import Names, with_names
from cctr.plan.slips.references import in_command, in_directive
from cctr.plan.tables import Tables


def slips(suite: Suite, tables: Tables) -> Iterator[Diagnostic]:
    names = Names(suite)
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
        if "!" in text.command and case.action.is_script:
            yield from _lost_negations(case)
        if text.constraints:
            yield from hidden_built_ins(case, visible)
        table = tables.by_case[Span(case.info.file, text.line)] if case.row else None
        # One warning about a table's headings is enough.
        table = None if table and table.is_doubted else table
        if table:
            yield from unused_columns(table)
        if case.defines:
            yield from wildcards(case, visible, names, table)


def _lost_negations(case: Case) -> Iterator[Diagnostic]:
    from cctr.syntax.negations import negations

    if case.settings[SHELL] in ("cmd", "powershell"):
        return
    script = "".join(p if isinstance(p, str) else "x" * len(p.source) for p in case.command)
    for offset in negations(script):
        span = Span(case.info.file, case.text.command_line).after(script, offset)
        message = "'set -e' passes over a command after '!', so this check cannot fail"
        hint = "write '! COMMAND || false', or end it with '|| true' if it is no check"
        yield warning("lost-negation", message, span, hint)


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
