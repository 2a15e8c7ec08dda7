"""Turn places in a part of a document into places in the whole."""

from cctr.model.document import CaseText, Directive
from cctr.model.source import Shift


def shifted_directives(directives: tuple[Directive, ...], shift: Shift) -> tuple[Directive, ...]:
    return tuple(
        item._replace(
            span=shift.span(item.span),
            start=shift.span(item.start),
            rows=tuple(row._replace(span=shift.span(row.span)) for row in item.rows),
        )
        for item in directives
    )


def shifted_case(case: CaseText, shift: Shift) -> CaseText:
    first = case.command_line + shift.down
    last = case.expected_line + shift.down + case.expected.count("\n")
    margins = tuple(map(shift.margin, range(first, last + 1)))
    return case._replace(
        line=case.line + shift.down,
        command_line=first,
        expected_line=case.expected_line + shift.down,
        directives=shifted_directives(case.directives, shift),
        constraints=tuple(item._replace(span=shift.span(item.span)) for item in case.constraints),
        shift=shift._replace(down=0, first=first, margins=margins),
    )
