"""The header and the text of the step of teardown that a `%defer` stands for."""

import re

from cctr.directives.entry import Header
from cctr.directives.families.http import DEFAULT_HEADER
from cctr.directives.families.scopes import Deferred
from cctr.directives.families.timing import TIMEOUT
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import names_in
from cctr.model.document import CaseText, Directive, source_of
from cctr.model.plan import Case, Role
from cctr.model.secret_names import is_credential
from cctr.model.source import Shift, Span
from cctr.syntax.placeholders import references
from cctr.syntax.request import REFERENCE, SCHEME


def debt_header(case: Case, header: Header, deferred: Deferred) -> Header:
    """The step's header, with its case's surroundings but not that case's own `%timeout`."""
    inherited = (
        d for d in header.inherited if REGISTRY[d.name].for_cleanup or d.name == TIMEOUT.name
    )
    own = (directive for directive in header.own if REGISTRY[directive.name].for_cleanup)
    action = deferred.action
    sent = _credentials(case, deferred) if action is case.action else ()
    return header._replace(
        own=(), inherited=(*inherited, *own, *sent), action=action, role=Role.TEARDOWN,
        has_block=False, known=header.known.union(*map(names_in, sent)),
    )  # fmt: skip


def _credentials(case: Case, deferred: Deferred) -> tuple[Directive, ...]:
    """The case's credentials as `%header`s. A stranger may get 404, which would count as done."""
    server = _server(deferred.command)
    # A link that the response gives is taken to lead to the same server.
    is_link = any(found.name in case.defines for found in references(server))
    if not case.parsed or not (is_link or server == _server(case.text.command)):
        return ()
    span = Span(case.info.file, case.text.command_line)
    return tuple(
        DEFAULT_HEADER.directive(f"{source_of(name)}: {source_of(value)}", span)
        for name, value in case.parsed.headers
        if is_credential(source_of(name))
    )


def _server(request: str) -> str:
    """All of its URL that comes before the path, as it is written."""
    found = re.match(rf"\s*\S+\s+((?:{SCHEME})?(?:{REFERENCE}|[^/\s])*)", request)
    return found[1] if found else ""


def debt_text(deferred: Deferred) -> CaseText:
    line, command = deferred.start.line, deferred.text
    shift = Shift(deferred.start.path, 0, line, (deferred.start.column - 1,))
    return CaseText("", line, (), command, line, "", line + 1, (), shift=shift)
