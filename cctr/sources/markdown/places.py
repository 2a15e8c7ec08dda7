"""Turn places in a part of a document into places in the whole."""

from typing import NamedTuple

from cctr.model.document import CaseText, Directive
from cctr.model.source import Diagnostic, Span


class Shift(NamedTuple):
    """How far down and to the right the part begins."""

    lines: int
    columns: int

    def span(self, span: Span) -> Span:
        return Span(span.path, span.line + self.lines, span.column + self.columns)

    def diagnostic(self, diagnostic: Diagnostic) -> Diagnostic:
        return diagnostic._replace(span=self.span(diagnostic.span))

    def directives(self, directives: tuple[Directive, ...]) -> tuple[Directive, ...]:
        return tuple(
            item._replace(
                span=self.span(item.span),
                start=self.span(item.start),
                rows=tuple(row._replace(span=self.span(row.span)) for row in item.rows),
            )
            for item in directives
        )

    def case(self, case: CaseText) -> CaseText:
        return case._replace(
            line=case.line + self.lines,
            command_line=case.command_line + self.lines,
            expected_line=case.expected_line + self.lines,
            directives=self.directives(case.directives),
            constraints=tuple(
                item._replace(span=self.span(item.span)) for item in case.constraints
            ),
        )
