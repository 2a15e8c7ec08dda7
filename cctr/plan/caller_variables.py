"""The variables that a case reads and does not set. `%explicit` blocks it if one is unset.

Setup and tests are held to this. A step of cleanup gets its turn whatever it lacks.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby

from cctr.directives.families.shells import SHELL, SOURCE, is_in_shared_shell, is_in_unix_shell
from cctr.directives.families.verdicts import EXPLICIT
from cctr.model.document import Constraint, Node, shape_of
from cctr.model.plan import Case
from cctr.plan.load import sourced
from cctr.syntax.expression import walk
from cctr.syntax.shell import Quoting, Script, read

# What a shell or a terminal sets by itself, and the parameters such as `$1` and `$?`.
SET_BY_SHELL = (
    r"(BASH|COPROC|EPOCH|ZSH)\w*|(OLD)?PWD|E?UID|PPID|OPT(ARG|ERR|IND)|(HOST|MACH|OS)TYPE|PS\d"
    r"|COLUMNS|COMP_WORDBREAKS|DIRSTACK|FUNCNAME|GROUPS|HISTCMD|HOSTNAME|IFS|LINENO|LINES|MAPFILE"
    r"|PATH|PIPESTATUS|pipestatus|S?RANDOM|REPLY|SECONDS|SHELL(OPTS)?|SHLVL|TERM|_|\d+|\W?"
)
# As in `${NAME-}` or `${NAME:?}`, the author has said what an unset variable means.
_PROVIDED_FOR = r"\$\{\w+(\[[^]]*\])?:?[-+=?]"
# Arithmetic reads a name without a dollar, unless it sets it, as in `n = 0` or `n++`.
_IN_SUM = r"(?a)(\+\+|--)?(?<![\w$#{])(?P<name>[A-Za-z_]\w*+)( *[-+*/%]?=(?!=)|\+\+|--)?"


def set_by(script: Script) -> set[str]:
    """The variables that a script sets. The empty name stands for any that it does not spell."""
    hidden = [""] if script.calls_of(".", "source", "eval") else []
    return {*(item.name for item in script.assignments), *hidden}


def env_names(constraint: Constraint) -> Iterator[Node]:
    """The literal in each `env("NAME")` that has no default."""
    for node, _ in walk(constraint.tree) if "env" in constraint.text else ():
        if node.op == "call" and node.args[0] == "env" and len(node.args) == 2:
            yield from (name for name in node.args[1:] if name.op == "literal")


def with_caller_variables(cases: list[Case], contents: Mapping[str, bytes]) -> Iterator[Case]:
    """The cases of a file, each with its `variables`. `contents` has each sourced file."""
    of_shared_shell: set[str] = set()
    # The rows of a table read the same, unless a cell picks the shell or a sourced file.
    for _, group in groupby(cases, lambda c: (c.text.line, c.settings[SHELL], c.settings[SOURCE])):
        rows = list(group)
        names = tuple(sorted(_wanted(rows[0], contents, of_shared_shell)))
        is_held = bool(names) and rows[0].settings[EXPLICIT]
        yield from (row._replace(variables=names) if is_held else row for row in rows)


def _wanted(case: Case, contents: Mapping[str, bytes], of_shared_shell: set[str]) -> set[str]:
    """In a shared shell, the case also adds what it sets to `of_shared_shell`."""
    settings, command = case.settings, case.text.command
    wanted = {str(name.args[0]) for line in case.text.constraints for name in env_names(line)}
    is_shared = is_in_shared_shell(settings, case.action)
    may_matter = is_shared or "$" in command or "((" in command
    if not (may_matter and is_in_unix_shell(settings, case.action)):
        return wanted
    script, known = read(shape_of(case.command)), of_shared_shell if is_shared else set()
    known.update(set_by(script), *(set_by(read(text)) for text in sourced(settings, contents)))
    if not all(path in contents for path in settings[SOURCE]):
        known.add("")
    return wanted if "" in known else wanted | (_read_by(script, command) - known)


def _read_by(script: Script, written: str) -> set[str]:
    """`written` is the script's text with its references."""
    has_default = re.compile(_PROVIDED_FOR).match
    names = {name for name, _ in script.expansions}
    provided_for = {name for name, at in script.expansions if has_default(script.text, at)}
    for found in re.finditer(_IN_SUM, written) if script.arithmetic else ():
        is_reference = not script.text.startswith(found["name"], found.start("name"))
        if script.quoting_at(found.start("name")) is Quoting.ARITHMETIC and not is_reference:
            (names if found[0] == found["name"] else provided_for).add(found["name"])
    return {name for name in names - provided_for if not re.fullmatch(SET_BY_SHELL, name)}
