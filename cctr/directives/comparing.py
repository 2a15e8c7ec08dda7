"""Directives about how output is compared with the block."""

from cctr.directives.entry import Effect, Entry, Values

TITLE = "Comparing"

# fmt: off
JSON = Entry[str | None](
    ("%json", "%json subset"),
    "Compare as JSON. With `subset`, objects may have further keys.",
    lambda arguments: arguments.read(r"(?:subset)?")[0] or "exact", None,
    values=Values.NONE, is_inherited=lambda header: header.has_block,
    effect=lambda how: Effect.EXCUSES if how == "subset" else Effect.NONE)
