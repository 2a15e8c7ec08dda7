"""The variables that a dotenv file sets.

Text in single quotes is literal.
"""

import io
import re
from collections import ChainMap
from functools import lru_cache

from dotenv.parser import parse_stream
from dotenv.variables import Atom, Literal, parse_variables

from cctr.model.observation import Refused


def values_in(
    text: str, path: str, weaker: dict[str, str], stronger: dict[str, str]
) -> dict[str, str]:
    """The variables of a dotenv file's text.

    `${NAME}` is what the case sees under that name: `stronger`, the lines above, or `weaker`.
    """
    values: dict[str, str] = {}
    known = ChainMap(stronger, values, weaker)
    for name, atoms in _assignments(text, path):
        values[name] = "".join(atom.resolve(known) for atom in atoms)
    return values


@lru_cache(maxsize=32)
def _assignments(text: str, path: str) -> list[tuple[str, list[Atom]]]:
    assignments: list[tuple[str, list[Atom]]] = []
    for name, value, (source, line), is_wrong in parse_stream(io.StringIO(text)):
        if is_wrong:
            line += source.removesuffix(source.lstrip()).count("\n")
            raise Refused(f"{path}:{line}: this line is not NAME=value")
        if name is not None and value is not None:
            # The library would expand `${NAME}` inside single quotes too.
            is_literal = re.match(r"[^=]*=\s*'", source)
            assignments.append(
                (name, [Literal(value)] if is_literal else [*parse_variables(value)])
            )
    return assignments
