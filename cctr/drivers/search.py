"""Look for a prompt, or for a line of a log, within the time limit of a regular expression."""

from collections.abc import Callable

import regex

from cctr.model.limits import REGEX_SECONDS
from cctr.model.observation import Filled, Refused, plain
from cctr.model.source import Invalid
from cctr.syntax.literals import compile_regex


def finder(parts: Filled, is_regex: bool) -> Callable[[str], int | None]:
    """A search for the end of some text, or of a pattern in which values count as text."""
    pieces = (p if isinstance(p, str) and is_regex else regex.escape(plain((p,))) for p in parts)
    try:
        pattern = compile_regex("(?m)" + "".join(pieces))
    except Invalid as invalid:
        raise Refused(invalid.message) from None

    def find(text: str) -> int | None:
        try:
            found = pattern.search(text, timeout=REGEX_SECONDS)
        except TimeoutError:
            raise Refused(f"/{plain(parts)}/ takes too long to search for") from None
        return found.end() if found else None

    return find
