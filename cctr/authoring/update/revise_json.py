"""Revise the block of a `%json` case, and keep its placeholders where they still fit."""

from typing import Any

from cctr.authoring.update.revise_text import slots_of, split_at_directories
from cctr.authoring.update.reword import reword
from cctr.check.context import Context, Hide
from cctr.check.expressions.bindings import resolve
from cctr.check.expressions.values import show
from cctr.check.matching.as_json import JsonComparison, may_be_absent, written_json
from cctr.check.matching.matcher import match
from cctr.directives.families.comparing import JSON, UNORDERED
from cctr.model.observation import Observation, Refused
from cctr.model.plan import Case
from cctr.syntax.block import Hole, Pattern, is_todo, parse_json_block

# A new block that would be a longer line is spread over several.
_LINE_LENGTH = 80


def revised_json(case: Case, observation: Observation, context: Context, hide: Hide) -> list[str]:
    line, body = observation.split(case.block)
    old = case.text.expected.partition("\n")[0]
    lines = [
        status if match(resolve(line, context), status) is None else old
        for status in observation.status_lines
    ]
    if is_todo(case.block) and observation.written.strip():
        body = case.block
    if body:
        try:
            actual = written_json(observation)
        except ValueError:
            raise Refused("the output is not JSON") from None
        subset, unordered = case.settings[JSON] == "subset", case.settings[UNORDERED]
        writer = _Writer(JsonComparison(context, subset, unordered), hide)
        spread = "\n" in case.text.expected.split("\n", len(lines))[-1]
        spread |= is_todo(body) and len(show(actual)) > _LINE_LENGTH
        lines += writer.write(parse_json_block(body), actual, "\n" if spread else "").split("\n")
    return lines


class _Writer:
    """Writes a value in the order, and with the placeholders, of the one that was expected."""

    def __init__(self, comparison: JsonComparison, hide: Hide) -> None:
        self.hide = hide
        self.comparison = comparison
        self.context = comparison.context

    def write(self, old: Any, new: Any, margin: str) -> str:
        """`margin` is a newline and the indentation, or nothing for a block of one line."""
        if isinstance(old, Hole | Pattern) and not self.comparison.distance(old, new):
            return old.part.source if isinstance(old, Hole) else self.as_written(old)
        inner = margin and f"{margin}  "
        if isinstance(new, list):
            olds = old if isinstance(old, list) else []
            items = [
                self.write(None if row is None else olds[row], new[column], inner)
                for row, column in self.comparison.pairs(olds, new)
                if column is not None
            ]
            return _enclosed("[]", items, margin)
        if isinstance(new, dict):
            return _enclosed("{}", self.members(old, new, inner), margin)
        if not isinstance(new, str):
            return show(new)
        rows = slots_of(old.block, self.context) if isinstance(old, Pattern) else []
        found = (
            reword(rows[0], new, self.comparison.deadline, self.hide) if len(rows) == 1 else None
        )
        parts = found.parts if found else [new]
        return f'"{"".join(self.text(p) if isinstance(p, str) else p.source for p in parts)}"'

    def members(self, old: Any, new: dict[str, Any], margin: str) -> list[str]:
        is_subset = self.comparison.subset and isinstance(old, dict)
        written, named = [], set()
        for key, item in old.items() if isinstance(old, dict) else ():
            named.add(name := self.comparison.spelt(key))
            source = self.as_written(key) if isinstance(key, Pattern) else f'"{self.text(key)}"'
            if name in new:
                written.append(f"{source}: {self.write(item, new[name], margin)}")
            elif may_be_absent(item):
                written.append(f"{source}: {item.part.source}")
            elif is_subset:
                raise Refused("a key is gone, and without it the block would check less")
        further = () if is_subset else (key for key in new if key not in named)
        written += (f'"{self.text(key)}": {self.write(None, new[key], margin)}' for key in further)
        return written

    def as_written(self, pattern: Pattern) -> str:
        pieces = (
            _escaped(part) if isinstance(part, str) else part.source for part in pattern.block
        )
        return f'"{"".join(pieces)}"'

    def text(self, text: str) -> str:
        pieces = split_at_directories(text, self.context.environment)
        return "".join(
            piece if index % 2 else _escaped(piece) for index, piece in enumerate(pieces)
        )


def _escaped(text: str) -> str:
    return show(text)[1:-1].replace("{{", "{\\u007b").replace("<<", "<\\u003c")


def _enclosed(brackets: str, items: list[str], margin: str) -> str:
    if not (items and margin):
        return brackets[0] + ", ".join(items) + brackets[1]
    return brackets[0] + ",".join(f"{margin}  {item}" for item in items) + margin + brackets[1]
