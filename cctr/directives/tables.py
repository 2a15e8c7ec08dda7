"""Directives that make many cases of one."""

from typing import NamedTuple

from cctr.directives.arguments import NAME, Arguments, paths
from cctr.directives.entry import Entry, Reach, Values

TITLE = "Tables"


class Grid(NamedTuple):
    value: str
    by: str
    columns: tuple[str, ...]


def _grid(arguments: Arguments) -> Grid:
    value, by, columns = arguments.read(rf"({NAME})\s+by\s+({NAME})\s*:\s*(.+)").groups()
    return Grid(value, by, tuple(filter(None, map(str.strip, columns.split(",")))))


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
