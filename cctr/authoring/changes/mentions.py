"""The files and folders that a script names by way of its suite's directory."""

import os
import re
from collections.abc import Iterator

SUITE_DIRECTORY = "CCTR_TEST_PATH"
_VARIABLE = rf"{SUITE_DIRECTORY}\b(?:(?::?[?-][^}}]*)?\}}|>>)?"
# What follows the known part of a name that a variable, a pattern or a quotation completes.
_GOES_ON = r"""(["']?(?:[\w$*?\[{]|<<|\\ ))?"""
# Both are tried, since a text in quotes may be one name or a whole command.
_PATHS = (
    rf"""{_VARIABLE}(?:"?/([^\s"'`$;|&<>()*?\[{{}}\\]*){_GOES_ON})?""",
    rf""""\$\{{?{_VARIABLE}/([^"$<\n]*){_GOES_ON}""",
)


def mentioned(text: str, suite: str) -> Iterator[str]:
    """Where the text does not say which file it means, the folder stands for it."""
    for pattern in _PATHS if SUITE_DIRECTORY in text else ():
        for name, goes_on in re.findall(pattern, text):
            # It may be one of a list, as in PATH.
            first, *others = re.split("[:,]", name)
            names = [first, name] if others else [os.path.dirname(name) if goes_on else name]
            yield from (os.path.normpath(f"{suite or '.'}/{each}") for each in names)
