"""What a new case leaves in a shared shell for the older cases after it."""

import re
from collections.abc import Container, Iterable, Iterator

from cctr.authoring.changes.contracts import Contract
from cctr.directives.shells import ONE_SHELL
from cctr.model.change import Change, Impact
from cctr.model.document import shape_of
from cctr.syntax.shell import Script, read

_WORD = r"[\w.:+-]+"
# These may bear on any later command, whatever it names.
_STATEFUL = (
    ".", "source", "eval", "exec", "export", "unset", "unalias", "cd", "pushd", "popd", "set",
    "shopt", "setopt", "trap", "hash",
)  # fmt: skip


def shell_changes(
    new: list[Contract], added: Iterable[Contract], lasting: Container[Contract]
) -> Iterator[tuple[Change, Contract]]:
    """Each change with a case that it touches."""
    fresh = {contract for contract in added if contract.case.settings[ONE_SHELL]}
    # The nearest new case that defines each name, or with "" that does something to all.
    left: dict[str, Contract] = {}
    for contract in new if fresh else ():
        if not contract.case.settings[ONE_SHELL]:
            continue
        left, command = left if contract.follows else {}, contract.case.text.command
        if contract in fresh:
            left |= dict.fromkeys(_left_by(read(shape_of(contract.case.command))), contract)
        elif left and contract in lasting:
            # A name may also be used from within quotes, as by `eval` or `xargs`.
            names = {"", *re.findall(_WORD, command), *re.findall(r"\w+", command)}
            for name in sorted(names & left.keys()):
                does = f"defines '{name}'" if name else "alters the shell"
                what = f"a new case {does} for later ones"
                yield Change(Impact.CHANGED, left[name].span, what), contract


def _left_by(script: Script) -> list[str]:
    """The names that it defines, or only "" if it may bear on every later command."""
    variables = [assignment.name for assignment in script.assignments]
    if script.calls_of(*_STATEFUL) or "PATH" in variables:
        return [""]
    words = (word for call in script.calls_of("alias") for word in call.arguments)
    aliases = (word.text.lstrip("\"'").partition("=")[0] for word in words)
    return [*script.functions, *aliases, *variables]
