"""Strings and regular expressions, wherever a corpus writes them."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from cctr.model.source import Invalid

if TYPE_CHECKING:
    from regex import Pattern

STRING = r'"(?:[^"\\\n]|\\.)*+"'
REGEX = r"/(?:[^/\\\n]|\\.)++/"

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "b": "\b", "f": "\f"}
_REGEX_PIECE = (
    r"(?s)\\[pPxN]\{[^}]*\}|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\{([0-9]+)(?:,[0-9]*)?\}|."
)
# The regex module unrolls counted repeats when it compiles them.
_UNROLLED_LIMIT = 200_000


def unquote(literal: str) -> str:
    """The content of a string. A backslash before any other character stands for that one."""

    def unescape(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2])

    content = re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", unescape, literal[1:-1])
    return content.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def split_schema_name(name: str) -> tuple[str, str]:
    """The file and the fragment of `file#/pointer` or `file#anchor`."""
    path, *fragment = re.split(r"#(?=/|[\w-]*\Z)", name, maxsplit=1)
    return path, "".join(fragment)


@lru_cache(maxsize=1024)
def compile_regex(pattern: str) -> "Pattern[str]":
    """Compile a corpus's pattern, in which `$` is the very end, as in the classic runner."""
    import regex

    multiline = re.search(r"\(\?[a-z]*m", pattern)
    pieces, sizes, last = [], [0], 1
    for piece in re.finditer(_REGEX_PIECE, pattern):
        text = piece[0]
        if text == "(":
            sizes.append(0)
        elif piece[1]:
            sizes[-1] += last * max(int(piece[1][:10]) - 1, 0)
        else:
            last = sizes.pop() if text == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
        if sizes[-1] > _UNROLLED_LIMIT:
            raise Invalid(
                f"the regular expression repeats past the limit of {_UNROLLED_LIMIT:,}",
                code="past-limit",
            )
        pieces.append(r"\Z" if text == r"\z" or (text == "$" and not multiline) else text)
    try:
        return regex.compile("".join(pieces))
    except (regex.error, RecursionError, ValueError, KeyError, OverflowError) as error:
        cause = getattr(error, "msg", error)
        raise Invalid(
            f"/{pattern}/ is not a regular expression: {cause}", code="bad-regex"
        ) from None


def crosses_quote(piece: str) -> bool:
    """Whether the piece leads into a string, or out of one."""
    return re.sub(r"\\.", "", piece).count('"') % 2 == 1
