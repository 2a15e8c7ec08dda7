"""What a new case leaves in a shared shell for the older cases after it."""

import re
from collections.abc import Container, Iterable, Iterator

from cctr.authoring.changes.contracts import Contract
from cctr.directives.shells import ONE_SHELL
from cctr.model.change import Change, Impact

_WORD = r"[\w.:+-]+"
_START = r"(?m)(?:^|[;&|({]|\b(?:then|else|do|builtin|command)\s)[ \t]*"
_DEFINITIONS = (
    rf"(?<![\w.:+-])({_WORD})[ \t]*\([ \t]*\)",
    rf"\bfunction[ \t]+({_WORD})",
    # An alias or a variable.
    r"""(?:^|[\s;&|(])["']?(\w[\w.-]*)\+?=""",
)
# These may bear on any command, whatever it names.
_STATEFUL = r"\.|source|eval|exec|export|unset|unalias|cd|pushd|popd|set|shopt|setopt|trap|hash"
_FOR_ALL = rf"{_START}(?:(?:{_STATEFUL})(?![^\s;])|PATH\+?=)"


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
            left |= dict.fromkeys(_left_by(command), contract)
        elif left and contract in lasting:
            names = {"", *re.findall(_WORD, command), *re.findall(r"\w+", command)}
            for name in sorted(names & left.keys()):
                does = f"defines '{name}'" if name else "alters the shell"
                what = f"a new case {does} for later ones"
                yield Change(Impact.CHANGED, left[name].span, what), contract


def _left_by(command: str) -> list[str]:
    if re.search(_FOR_ALL, command):
        return [""]
    return [name for pattern in _DEFINITIONS for name in re.findall(pattern, command)]
