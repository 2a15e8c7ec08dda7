"""Plan the step of teardown that a `%defer` stands for."""

import re
from collections.abc import Iterable, Iterator, Set

from cctr.directives.entry import Header
from cctr.directives.environment import ENV
from cctr.directives.http import DEFAULT_HEADER
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import names_in
from cctr.directives.scopes import Deferred
from cctr.directives.timing import TIMEOUT
from cctr.model.document import CaseText, Directive, shape_of, source_of
from cctr.model.plan import Case, Role
from cctr.model.secret_names import is_credential
from cctr.model.source import Diagnostic, Shift, Span, parse_error
from cctr.model.spelling import undefined_name
from cctr.syntax.placeholders import references
from cctr.syntax.request import REFERENCE, SCHEME
from cctr.syntax.shell import Script, Word, read


def debt_header(case: Case, header: Header, deferred: Deferred) -> Header:
    """The step works where its case did. A short `%timeout` of the case's own is not for it."""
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
    """Many servers answer a stranger with 404, which would count as done."""
    server = _server(deferred.command)
    # A link that the response gives is taken to lead to the same server.
    is_link = any(found.name in case.defines for found in references(server))
    if not case.parsed or not (is_link or server == _server(case.text.command)):
        return ()
    span = Span(case.info.file, case.text.command_line)
    return tuple(
        Directive(DEFAULT_HEADER.name, f"{source_of(name)}: {source_of(value)}", span, span)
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


def undefined_in_debt(deferred: Deferred, known: Set[str]) -> Iterator[Diagnostic]:
    """Left as text, a misspelt name would delete nothing, and a 404 would call that done."""
    for found in references(deferred.command):
        if found.name[0] != "$" and found.name not in known:
            yield undefined_name(found.name, known, found.offset).at(
                deferred.start, deferred.command
            )


def variables_lost_to(debt: Case, cases: Iterable[Case], start: Span) -> Iterator[Diagnostic]:
    """A debt has a shell of its own, where `rm -rf "$dir/"` would find the variable empty."""
    if not debt.action.is_script:
        return
    given = {variable.name for variable in debt.settings[ENV]}
    wanted = list(_outside_variables(read(shape_of(debt.command)), given))
    scripts = (read(shape_of(case.command)) for case in cases if wanted and case.action.is_script)
    assigned = {assignment.name for script in scripts for assignment in script.assignments}
    for name, word in wanted:
        if name in assigned:
            message = f"a %defer runs in a shell of its own, which lacks the command's ${name}"
            hint = f"capture the value, or write '%env {name}=<<${name}>>' if you mean the caller's"
            span = start.part("", word.start, word.end)
            yield parse_error(message, span, hint, code="lost-variable")


def _outside_variables(script: Script, given: Set[str]) -> Iterator[tuple[str, Word]]:
    """The variables that a script expands and does not set, each with the word to point at."""
    given = {"", *given, *(assignment.name for assignment in script.assignments)}
    for name, offset in script.expansions:
        if name not in given:
            end = script.text.find(name, offset) + len(name)
            yield name, Word(script.text[offset:end], offset)
    for word, inner in script.scripts_in_arguments():
        yield from ((name, word) for name, _ in _outside_variables(inner, given))
