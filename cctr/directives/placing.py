"""Check that each directive exists and may stand where it does."""

import unicodedata
from collections.abc import Iterable

from cctr.directives.entry import Reach
from cctr.directives.families.comparing import OUTPUT
from cctr.directives.registry import REGISTRY
from cctr.model.document import Directive
from cctr.model.source import Diagnostic, Invalid
from cctr.model.spelling import closest, folded


def placed(
    directives: Iterable[Directive], in_case: bool, errors: list[Diagnostic]
) -> tuple[Directive, ...]:
    """The directives of a header or a file's top that may stand there. The rest go to `errors`."""
    sound = []
    seen: dict[str, Directive] = {}
    for directive in directives:
        try:
            _check_place(directive, in_case, seen.setdefault(directive.name, directive))
            sound.append(directive)
        except Invalid as invalid:
            errors.append(invalid.at(directive.span, directive.source))
    return tuple(sound)


def _check_place(directive: Directive, in_case: bool, first: Directive) -> None:
    name = f"%{directive.name}"
    entry = REGISTRY.get(directive.name)
    if entry is None:
        raise unknown_directive(directive.name)
    if entry.reach is Reach.CASE and not in_case:
        raise Invalid(
            f"'{name}' belongs in a case's header, below its name", code="directive-out-of-place"
        )
    if entry.reach is Reach.NO_CASE and in_case:
        raise Invalid(
            f"'{name}' belongs above the file's first case", code="directive-out-of-place"
        )
    if entry.reach is Reach.SETUP and in_case:
        raise Invalid(
            f"'{name}' belongs above the first case of a _setup.txt", code="directive-out-of-place"
        )
    if directive.rows and not entry.takes_rows:
        raise Invalid(
            f"a table belongs right below '%each', not below '{name}'", code="table-without-each"
        )
    if not entry.adds and (first.arguments, first.rows) != (directive.arguments, directive.rows):
        hint = f"the other is on line {first.span.line}"
        if entry is OUTPUT and "raw" in (first.arguments, directive.arguments):
            hint += f"\nwrite both on one line: {name} {first.arguments} {directive.arguments}"
        raise Invalid(f"'{name}' is given twice", hint=hint, code="repeated-directive")


# How each thing that other runners have a word for is done here.
_ELSEWHERE = {
    "stdin input": "give input in the command, with a pipe or a here-document: cmd <<'EOF'",
    "file files copy write fixture fixtures": (
        "put the file into the suite's fixture/ folder, or write it in the command: cat > f <<'EOF'"
    ),
    "parallel concurrent jobs": (
        "suites run at once anyway; '%independent files' or '%independent cases' lets these do so"
    ),
    "serial sequential": "files and cases run in turn anyway; --sequential makes suites do so",
    "stdout stderr": "'%output stdout' or '%output stderr' compares one stream",
    "combined": "'%output interleaved' compares both streams in the order of writing",
    "cwd cd dir workdir": "begin the command with 'cd DIR'",
    "setup before beforeall background": "the cases of _setup.txt run before the suite's files",
    "teardown after afterall cleanup finally": (
        "'%defer COMMAND' cleans up after a case, and _teardown.txt after the suite"
    ),
    "only focus": "choose cases on the command line: -p PATTERN, --tag TAG or FILE:LINE",
    "ignore disabled pending todo skipif unless": "write '%skip(REASON)' or '%skip if: COMMAND'",
    "status code exitcode returncode rc fails": "write '%exit 3' or '%exit nonzero'",
    "sleep delay poll eventually": "'%wait 30s' repeats the command until the case passes",
    "flaky retries": "'%retry 2' allows two more attempts",
    "regex re glob match": "write a placeholder in the block, such as <<id: /[a-f0-9]+/>>",
    "assert asserts expect contains": "constraints follow the block, below '---' and 'where'",
    "capture captures save": "a placeholder in the block, such as <<id: word>>, captures a value",
    "set var variable": "'%let NAME = EXPRESSION' defines a name, and '%env NAME=value' a variable",
    "export setenv environment": "write '%env NAME=value'",
    "include import load": "'%source lib.sh' loads shell functions, and _setup.txt shares cases",
    "params parametrize matrix examples foreach table": "write '%each' above a table",
    "sort sorted": "'%unordered' takes the lines in any order",
    "tty interactive terminal": "write '%pty', and '%answer' or '%press' to type",
    "detached daemon server": "'%service NAME' leaves the command running",
    "snapshot golden": "write TODO as the block, and -u fills it in",
    "name description": "a case's name is the first line of its header",
}
_ADVICE = {word: advice for words, advice in _ELSEWHERE.items() for word in words.split()}


def unknown_directive(name: str) -> Invalid:
    """The error for a directive that does not exist, with advice on what to write."""
    near = ""
    if foreign := next((letter for letter in name if not letter.isascii()), ""):
        hint = f"it holds the character U+{ord(foreign):04X} {unicodedata.name(foreign, '')}"
    elif not (hint := _ADVICE.get(folded(name), "")):
        near = closest(name, REGISTRY)
        hint = f"did you mean '%{near}'?" if near else "a comment begins with '#'"
    message, fix = f"there is no directive '%{name}'", f"%{near}" if near else None
    return Invalid(message, hint=hint, code="unknown-directive", end=len(name) + 1, fix=fix)
