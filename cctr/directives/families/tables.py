"""Directives that run one case for many values."""

from typing import NamedTuple

from cctr.directives.entry import NAME, Arguments, Entry, Reach, Values, paths
from cctr.model.document import Constraint
from cctr.syntax.expression import parse_let

TITLE = "Tables"


class Grid(NamedTuple):
    """A `%grid VALUE by BY: COLUMNS`."""

    value: str
    by: str
    columns: tuple[str, ...]


def _grid(arguments: Arguments) -> Grid:
    value, by, columns = arguments.read(rf"({NAME})\s+by\s+({NAME})\s*:\s*(.+)").groups()
    return Grid(value, by, tuple(filter(None, map(str.strip, columns.split(",")))))


def _loop(arguments: Arguments) -> Constraint:
    """The name and the expression, read as a `let` with `=` in the place of `in`."""
    start, end = arguments.read(rf"{NAME}\s+(in)\b\s*\S.*").span(1)
    text = arguments.text
    return parse_let(f"{text[:start]}= {text[end:]}", arguments.start)._replace(text=text)


# fmt: off
EACH = Entry[str](
    ("%each", "%each plans.csv"),
    "Make one case from each row of the table below, or of a CSV file.",
    lambda arguments: paths(arguments)[0] if arguments.text else "", "",
    reach=Reach.CASE, values=Values.NONE, takes_rows=True, makes_rows=True,
    applies=lambda action: action.ends)
GRID = Entry[Grid | None](
    ("%grid status by role: ROOT, ADMIN",),
    "Make one case from each cell of these columns.",
    _grid, None, reach=Reach.CASE, values=Values.NONE, needs=("each",), makes_rows=True)
FOR = Entry[Constraint | None](
    ("%for NAME in EXPRESSION",),
    "Run the command once for each item of an array. It stays one case, which all must pass.",
    _loop, None, reach=Reach.CASE, values=Values.NONE, applies=lambda action: action.ends,
    expressions=lambda loop: [loop] if loop else [],
    uses=lambda loop: [name for name, _ in loop.names] if loop else [])
