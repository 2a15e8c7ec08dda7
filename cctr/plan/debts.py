"""Plan the step of teardown that a `%defer` stands for.

If the case itself captures a name, an earlier value of that name never counts for its `%defer`.
"""

from collections.abc import Iterable, Iterator, Set

from cctr.directives.environment import ENV
from cctr.directives.scopes import Deferred
from cctr.model.document import shape_of
from cctr.model.plan import Case
from cctr.model.source import Diagnostic, Span, parse_error
from cctr.model.spelling import undefined_name
from cctr.syntax.placeholders import references
from cctr.syntax.shell import Script, Word, read


def undefined_in_debt(deferred: Deferred, known: Set[str]) -> Iterator[Diagnostic]:
    """Left as text, a misspelt name would delete nothing, and a 404 would call that done."""
    for found in references(deferred.command):
        if found.name[0] != "$" and found.name not in known:
            yield undefined_name(found.name, known, found.offset).at(
                deferred.start, deferred.command
            )


def variables_lost_to(debt: Case, cases: Iterable[Case], start: Span) -> Iterator[Diagnostic]:
    """A debt has a shell of its own, where `rm -rf "$dir/"` would find the variable empty."""
    given = {variable.name for variable in debt.settings[ENV]}
    wanted = list(_outside_variables(read(shape_of(debt.script)), given))
    scripts = (read(shape_of(case.script)) for case in cases if wanted)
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
