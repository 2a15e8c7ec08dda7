"""Plan the step of teardown that a `%defer` stands for."""

from collections.abc import Iterator, Set

from cctr.directives.entry import Header
from cctr.directives.http import REQUEST
from cctr.directives.registry import REGISTRY
from cctr.directives.scopes import Deferred
from cctr.directives.shells import COMMAND
from cctr.directives.timing import TIMEOUT
from cctr.model.document import CaseText
from cctr.model.plan import Role
from cctr.model.source import Diagnostic, parse_error
from cctr.model.spelling import likely_spelling
from cctr.syntax.placeholders import references
from cctr.syntax.request import begins_with_method


def debt_header(header: Header, deferred: Deferred) -> Header:
    """The step works where its case did. A short `%timeout` of the case's own is not for it."""
    inherited = (
        d for d in header.inherited if REGISTRY[d.name].for_cleanup or d.name == TIMEOUT.name
    )
    own = (directive for directive in header.own if REGISTRY[directive.name].for_cleanup)
    action = REQUEST if begins_with_method(deferred.command) else COMMAND
    return header._replace(
        own=(), inherited=(*inherited, *own), action=action, role=Role.TEARDOWN, has_block=False
    )


def debt_text(deferred: Deferred) -> CaseText:
    line = deferred.start.line
    return CaseText("", line, (), deferred.command, line, "", line + 1, ())


def undefined_in_debt(deferred: Deferred, known: Set[str]) -> Iterator[Diagnostic]:
    """Left as text, a misspelt name would delete nothing, and a 404 would call that done."""
    for found in references(deferred.command):
        if found.name[0] != "$" and found.name not in known:
            span, hint = deferred.start.after("", found.offset), likely_spelling(found.name, known)
            yield parse_error(f"nothing defines '{found.name}'", span, hint)
