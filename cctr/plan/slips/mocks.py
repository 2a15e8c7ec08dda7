"""Mistakes in the paths of a `%mock` that make it answer more requests than its author meant."""

from collections.abc import Iterator
from functools import partial

from cctr.directives.families.verdicts import EXPLICIT
from cctr.model.document import Reference, names_of
from cctr.model.plan import Case
from cctr.model.source import Diagnostic, parse_error, warning
from cctr.plan.slips.names import SuiteNames, Visible, command_span
from cctr.plan.slips.references import malformed


def in_case(case: Case, visible: Visible, names: SuiteNames) -> Iterator[Diagnostic]:
    """Warnings about a mock's references. In a path, an undefined name captures any segment."""
    yield from malformed(case.text.command, partial(command_span, case), visible)
    lines = case.text.command.split("\n")
    for reply in case.parsed or ():
        answer = (reply.body, *(part for header in reply.headers for part in header))
        read = {name for template in answer for name in names_of(template)}
        for part in reply.target:
            if not (isinstance(part, Reference) and part.name in reply.captures):
                continue
            name, above = part.name, sum(len(line) + 1 for line in lines[: reply.line])
            start = case.text.command.index(part.source, above)
            span = command_span(case, start, start + len(part.source))
            message = f"nothing defines '{name}' here, so this path takes any value for it"
            if near := names.nearest_visible(name, visible):
                hint = f"did you mean '{near}'?\nif any is meant, choose a name that is less alike"
                yield warning("wildcard", message, span, hint).with_fix(f"<<{near}>>")
            elif case.settings[EXPLICIT] and name not in read and name[0] != "_":
                hint = f"use it in the reply, or write <<_{name}>> if any value will do"
                yield parse_error(message, span, hint, code="unread-name").with_fix(f"<<_{name}>>")
