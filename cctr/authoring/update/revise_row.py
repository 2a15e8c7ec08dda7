"""Find the new values of a table row's cells, where the text that differs is exactly theirs."""

import re
from collections.abc import Collection
from typing import TypeGuard

from cctr.authoring.update.revise_text import holds_part_of_a_directory
from cctr.check.context import Context, Hide, layered
from cctr.check.matching.in_order import compare
from cctr.directives.families.comparing import JSON, UNORDERED
from cctr.directives.families.environment import SECRET
from cctr.directives.families.tables import GRID
from cctr.directives.resolver import GOVERNING
from cctr.model.document import Capture, Kind, Reference, names_of
from cctr.model.observation import Observation, Refused
from cctr.model.plan import Binding, Case
from cctr.model.result import NewCell
from cctr.plan.table_cases import mentions
from cctr.syntax.placeholders import scan

_NOT_A_CELL = "the text that differs is not a cell's, and the rows of a table share one block"
_AMBIGUOUS = "there is more than one way to share the new text among the row's cells"
# What a spreadsheet would work out when it opens the file.
_FORMULA = re.compile(r"[=@]|[+-].*[(|]")

Values = dict[str, str]


def revised_row(
    case: Case, observation: Observation, context: Context, hide: Hide
) -> tuple[tuple[NewCell, ...], Context]:
    """The cells to change, and the context with their new values. Raises Refused if unsure."""
    row = case.row or {}
    shown = {part.name: None for part in case.block if _is_cell(part, row)}
    obstacles = _obstacles(case, shown)
    search = _CellSearch(case, observation, context)
    values = search.changed([name for name in shown if name not in obstacles])
    if not values:
        blamed = (name for name in search.changed(shown) if name in obstacles) if obstacles else ()
        raise Refused(next((f"the cell '{n}' {obstacles[n]}" for n in blamed), _NOT_A_CELL))
    for name, value in values.items():
        if any(hide(text) != text for text in (value, row[name].text or "")):
            raise Refused("the output holds a secret")
        if holds_part_of_a_directory(value, context.environment):
            raise Refused("the output holds a temporary path, which no other run has")
        if flaw := _why_no_cell_holds(value, row[name].text or "", bool(case.info.origin)):
            raise Refused(f"the new text of the cell '{name}' {flaw}")
    cells = tuple(NewCell(name, row[name].text or "", value) for name, value in values.items())
    return cells, _with_values(context, values)


def _is_cell(part: object, names: Collection[str]) -> TypeGuard[Reference]:
    return isinstance(part, Reference) and not part.steps and part.name in names


def _with_values(context: Context, values: Values) -> Context:
    cells = {name: Binding(text, constant=True) for name, text in values.items()}
    return context._replace(bindings=layered(cells, context.bindings))


def _obstacles(case: Case, names: Collection[str]) -> dict[str, str]:
    """Why each of these names must keep its value, if it must. A case's name may follow it."""
    text, row = case.text, case.row or {}
    # Without the table's other rows, whose cells cannot read this one's.
    header = tuple(directive._replace(rows=()) for directive in text.directives)
    elsewhere = mentions(text._replace(expected="", directives=header), case.settings[GOVERNING])
    in_constraints = {name for line in text.constraints for name, _ in line.names}
    in_steps = {
        name
        for part in case.block
        if isinstance(part, Reference) and part.steps
        for name in part.names()
    }
    readers = {
        "a directive": elsewhere.sent | elsewhere.checked,
        "another cell": {name for cell in case.cells.values() for name in names_of(cell)},
        "another reference": in_steps,
        "a constraint": in_constraints,
        "the command": set(names_of(case.command)),
    }
    found = {n: f"is also read by {who}" for who, read in readers.items() for n in read if n in row}
    found |= dict.fromkeys(case.cells, "holds a reference, which would be lost")
    found |= dict.fromkeys(case.settings[SECRET], "is secret")
    if grid := case.settings[GRID]:
        found[grid.by] = "is a column's heading"
    return {name: found[name] for name in names if name in found}


def _why_no_cell_holds(value: str, old: str, is_in_csv: bool) -> str:
    flaws = {
        "would be read as a reference": "<<" in value and any(scan(value)),
        "has several lines": "\n" in value and "\n" not in old,
        "holds a control character": re.search(r"[\0-\x08\x0b-\x1f\x7f]", value),
        "begins or ends with a space": value != value.strip() and not is_in_csv,
        "would be a formula to a spreadsheet": is_in_csv and _FORMULA.match(value),
    }
    return next((flaw for flaw, applies in flaws.items() if applies), "")


class _CellSearch:
    """Matches the output with captures in the place of some cells."""

    def __init__(self, case: Case, observation: Observation, context: Context) -> None:
        self.case, self.observation, self.context = case, observation, context
        self.old = {name: cell.text or "" for name, cell in (case.row or {}).items()}

    def changed(self, names: Collection[str]) -> Values:
        """The new values. A change of one cell is preferred to a change of several."""
        ways = [values for name in names if (values := self.only_way([name]))]
        if len(ways) > 1:
            raise Refused(_AMBIGUOUS)
        if ways or len(names) < 2:
            return ways[0] if ways else {}
        is_unordered: bool = self.case.settings[UNORDERED]
        values = self.only_way(names)
        if values and is_unordered:
            raise Refused(_AMBIGUOUS)
        return values

    def only_way(self, names: Collection[str]) -> Values:
        values = self.matched(names, {})
        if values is None:
            return {}
        for name, value in values.items():
            any_text = r"[\s\S]*" if "\n" in self.old[name] else ".*"
            if self.matched(names, {name: rf"(?!{re.escape(value)}\Z){any_text}"}) is not None:
                raise Refused(_AMBIGUOUS)
        return {name: value for name, value in values.items() if value != self.old[name]}

    def matched(self, names: Collection[str], patterns: Values) -> Values | None:
        """The text that each name takes, if the block then matches. Some must fit a pattern."""
        block = list(self.case.block)
        places: dict[str, str] = {}
        for index, part in enumerate(block):
            if _is_cell(part, names):
                place = places[f"#{index}"] = part.name
                is_wide = self.case.settings[JSON] or "\n" in self.old[place]
                kind = Kind.REGEX if place in patterns else Kind.UNTYPED if is_wide else Kind.LINE
                block[index] = Capture(
                    f"#{index}", kind, False, patterns.get(place, ""), part.source
                )
        found = compare(self.case._replace(block=tuple(block)), self.observation, self.context)
        if found.miss or found.without_tabs:
            return None
        values: Values = {}
        for capture, name in places.items():
            text = found.captures[capture].text
            if values.setdefault(name, new := "null" if text is None else text) != new:
                return None
        return values
