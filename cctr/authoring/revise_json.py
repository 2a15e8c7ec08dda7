"""Revise the block of a `%json` case, and keep its placeholders where they still fit."""

from typing import Any

from cctr.check.context import Context
from cctr.check.json_match import Comparison
from cctr.check.matcher import match
from cctr.check.references import resolve
from cctr.check.values import parse_json, show
from cctr.directives.comparing import JSON
from cctr.model.document import Block
from cctr.model.observation import Observation, Refused
from cctr.model.plan import Case
from cctr.syntax.json_block import Hole, Pattern, parse_json_block, split_status


def revised_json(case: Case, observation: Observation, context: Context) -> list[str]:
    lines, text = [], observation.written
    body: Block | None = case.block
    if observation.head:
        line, body = split_status(case.block)
        status = str(observation.head)
        still_fits = match(resolve(line, context), status) is not None
        lines.append(case.text.expected.partition("\n")[0] if still_fits else status)
    if body:
        try:
            actual = parse_json(text)
        except ValueError:
            raise Refused("the output is not JSON") from None
        writer = _Writer(Comparison(context, case.settings[JSON] == "subset"))
        spread = "\n" in case.text.expected.split("\n", len(lines))[-1]
        lines += writer.write(parse_json_block(body), actual, "\n" if spread else "").split("\n")
    return lines


class _Writer:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison

    def write(self, old: Any, new: Any, margin: str) -> str:
        """`margin` is a newline and the indentation, or nothing for a block of one line."""
        if isinstance(old, Hole) and self.comparison.fits(old, new):
            return old.part.source
        if isinstance(old, Pattern) and self.comparison.fits(old, new):
            pieces = (_string(p)[1:-1] if isinstance(p, str) else p.source for p in old.block)
            return '"' + "".join(pieces) + '"'
        inner = margin and f"{margin}  "
        if isinstance(new, list):
            olds = old if isinstance(old, list) else []
            items = [
                self.write(olds[n] if n < len(olds) else None, item, inner)
                for n, item in enumerate(new)
            ]
            return _enclosed("[]", items, margin)
        if isinstance(new, dict):
            members = old if isinstance(old, dict) else {}
            keys = [key for key in members if key in new]
            if not (self.comparison.subset and isinstance(old, dict)):
                keys += [key for key in new if key not in members]
            elif len(keys) < len(members):
                raise Refused("a key is gone, and without it the block would check less")
            items = [
                f"{_string(key)}: {self.write(members.get(key), new[key], inner)}" for key in keys
            ]
            return _enclosed("{}", items, margin)
        return _string(new) if isinstance(new, str) else show(new)


def _string(text: str) -> str:
    return show(text).replace("{{", "{\\u007b").replace("<<", "<\\u003c")


def _enclosed(brackets: str, items: list[str], margin: str) -> str:
    if not (items and margin):
        return brackets[0] + ", ".join(items) + brackets[1]
    return brackets[0] + ",".join(f"{margin}  {item}" for item in items) + margin + brackets[1]
