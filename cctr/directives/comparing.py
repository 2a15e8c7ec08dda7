"""Directives about how output is compared with the block."""

from cctr.directives.arguments import flag
from cctr.directives.entry import Effect, Entry, Values, excuses

TITLE = "Comparing"

# fmt: off
JSON = Entry[str | None](
    ("%json", "%json subset"),
    "Compare as JSON. With `subset`, objects may have further keys.",
    lambda arguments: arguments.read(r"(?:subset)?")[0] or "exact", None,
    values=Values.NONE, is_inherited=lambda header: header.has_block,
    effect=lambda how: Effect.EXCUSES if how == "subset" else Effect.NONE)
UNORDERED = Entry(
    ("%unordered",),
    "Compare lines in any order, each of them once. With `%json`, arrays may be in any order.",
    flag, False, values=Values.NONE, is_inherited=lambda header: header.has_block,
    effect=excuses)
