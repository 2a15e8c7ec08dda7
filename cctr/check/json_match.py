"""Compare JSON by structure, and report each difference by its path."""

from typing import Any

from cctr.check.context import Context
from cctr.check.matcher import match
from cctr.check.references import resolve, value_of
from cctr.check.values import equal, show, type_name
from cctr.model.document import Capture, Kind, Quoted, Reference
from cctr.model.plan import Binding
from cctr.model.units import counted
from cctr.syntax.json_block import Hole, Pattern

_KINDS = {
    "string": Kind.JSON_STRING,
    "number": Kind.NUMBER,
    "bool": Kind.JSON_BOOL,
    "array": Kind.JSON_ARRAY,
    "object": Kind.JSON_OBJECT,
}
_WANTED = {kind: name for name, kind in _KINDS.items()} | {Kind.INT: "number"}
_SHOWN = 20


class Comparison:
    """Captures what it can, also from a document that differs elsewhere."""

    def __init__(self, context: Context, subset: bool) -> None:
        self.context = context
        self.subset = subset
        self.captures: dict[str, Binding] = {}
        self.differences: list[str] = []

    def differ(self, path: str, how: str) -> None:
        if len(self.differences) < _SHOWN:
            self.differences.append(f"at {path.removeprefix('.') or 'the top'}: {how}")
        elif len(self.differences) == _SHOWN:
            self.differences.append("… further differences are not shown")

    def compare(self, expected: Any, actual: Any, path: str = "") -> None:
        if isinstance(expected, dict) and isinstance(actual, dict):
            self.objects(expected, actual, path)
        elif isinstance(expected, list) and isinstance(actual, list):
            if len(expected) != len(actual):
                wanted = counted(len(expected), "item")
                self.differ(path, f"expected {wanted}, got {len(actual)}: {show(actual)}")
            for index, pair in enumerate(zip(expected, actual, strict=False)):
                self.compare(*pair, f"{path}[{index}]")
        elif not self.fits(expected, actual):
            self.differ(path, f"expected {self.describe(expected)}, got {show(actual)}")

    def objects(self, expected: dict[Any, Any], actual: dict[str, Any], path: str) -> None:
        # Two keys with references may come to the same text, and both still count.
        members = [(self.spelt(key), item) for key, item in expected.items()]
        present = ""
        for key, item in members:
            if key in actual:
                self.compare(item, actual[key], _below(path, key))
            elif isinstance(item, Hole) and isinstance(item.part, Capture) and item.part.optional:
                self.captures[item.part.name] = Binding(None)
            else:
                present = present or show(sorted(actual))
                self.differ(_below(path, key), f"missing; the keys are {present}")
        named = {key for key, _ in members}
        for key in () if self.subset else actual:
            if key not in named:
                self.differ(_below(path, key), f"not expected, got {show(actual[key])}")

    def fits(self, expected: Any, actual: Any) -> bool:
        if isinstance(expected, Pattern):
            parts = resolve(expected.block, self.context)
            found = match(parts, actual) if isinstance(actual, str) else None
            self.captures |= found or {}
            return found is not None
        if not isinstance(expected, Hole):
            return equal(expected, actual)
        if isinstance(expected.part, Capture):
            return self.capture(expected.part, actual)
        return equal(self.earlier(expected.part), actual)

    def earlier(self, part: Reference | Quoted) -> Any:
        return value_of(part, self.context) if isinstance(part, Reference) else part.text

    def capture(self, capture: Capture, actual: Any) -> bool:
        name, kind = type_name(actual), capture.kind
        text = actual if isinstance(actual, str) else show(actual, compact=True)
        if actual is None and (capture.optional or kind is Kind.UNTYPED):
            self.captures[capture.name] = Binding(None)
            return True
        if kind is not Kind.UNTYPED and name != _WANTED.get(kind, "string"):
            return False
        is_narrower = kind in (Kind.INT, Kind.LINE, Kind.WORD, Kind.REGEX)
        if is_narrower and match([capture._replace(optional=False)], text) is None:
            return False
        # A JSON string stays a string, whatever its content looks like.
        stays_untyped = kind is Kind.UNTYPED and name != "string"
        self.captures[capture.name] = Binding(text, kind if stays_untyped else _KINDS[name])
        return True

    def spelt(self, text: str | Pattern) -> str:
        """With the values of its references, and its captures as they are written."""
        parts = [text] if isinstance(text, str) else resolve(text.block, self.context)
        return "".join(part if isinstance(part, str) else part.source for part in parts)

    def describe(self, expected: Any) -> str:
        if isinstance(expected, Pattern):
            return show(self.spelt(expected))
        if isinstance(expected, Hole):
            part = expected.part
            return part.source if isinstance(part, Capture) else show(self.earlier(part))
        return f"an {type_name(expected)}" if isinstance(expected, list | dict) else show(expected)


def _below(path: str, key: str) -> str:
    return f"{path}.{key}" if key.isidentifier() else f"{path}[{show(key)}]"
