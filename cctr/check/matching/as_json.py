"""Compare an output with its block under `%json`, and report each difference by its path."""

import re
from collections import Counter
from collections.abc import Hashable
from typing import Any

from cctr.check.context import Context, Deadline, Hide, Miss, miss, shorten
from cctr.check.expressions.bindings import resolve, value_of
from cctr.check.expressions.values import bare, equal, identity, parse_json, show, type_name
from cctr.check.matching.in_order import Compared, compare_status
from cctr.check.matching.marks import contrast
from cctr.check.matching.matcher import match
from cctr.check.matching.pairing import Pair, in_any_order, in_order, with_near_misses
from cctr.directives.families.comparing import JSON, UNORDERED
from cctr.model.document import Capture, Kind, Quoted, Reference
from cctr.model.limits import counted
from cctr.model.observation import Cause, Observation
from cctr.model.plan import Binding, Case
from cctr.model.result import Failure
from cctr.syntax.block import Hole, Pattern, parse_json_block
from cctr.syntax.literals import STRING

_KINDS = {
    "string": Kind.JSON_STRING,
    "number": Kind.NUMBER,
    "bool": Kind.JSON_BOOL,
    "array": Kind.JSON_ARRAY,
    "object": Kind.JSON_OBJECT,
}
_WANTED = {kind: name for name, kind in _KINDS.items()} | {Kind.INT: "number"}
_SHOWN = 20


class JsonComparison:
    """One walk through expected and actual JSON, which collects differences and captures."""

    def __init__(self, context: Context, subset: bool, unordered: bool = False) -> None:
        self.context = context
        self.subset = subset
        self.unordered = unordered
        self.deadline = Deadline()
        self.captures: dict[str, Binding] = {}
        self.differences: list[tuple[str, str | tuple[str, str]]] = []

    def differ(self, path: str, how: str | tuple[str, str]) -> None:
        """Note a difference, in words or as two strings, which are cut once secrets are hidden."""
        if len(self.differences) <= _SHOWN:
            self.differences.append((path.removeprefix(".") or "the top", how))

    def explain(self, hide: Hide) -> Failure:
        details = []
        for path, how in self.differences[:_SHOWN]:
            if isinstance(how, tuple):
                how = "expected {}, got {}".format(*map(show, contrast(hide(how[0]), hide(how[1]))))
            details.append(shorten(hide(f"at {path}: {how}")))
        details += ["… further differences are not shown"] if self.differences[_SHOWN:] else []
        return Failure(Cause.TEXT, "the JSON differs", details=tuple(details))

    def compare(self, expected: Any, actual: Any, path: str = "") -> None:
        if isinstance(expected, dict) and isinstance(actual, dict):
            self.objects(expected, actual, path)
        elif isinstance(expected, list) and isinstance(actual, list):
            self.arrays(expected, actual, path)
        elif (found := self.fit(expected, actual)) is not None:
            self.captures |= found
        elif isinstance(expected, str) and isinstance(actual, str):
            self.differ(path, (expected, actual))
        else:
            wanted = f"an {type_name(expected)}" if isinstance(expected, list | dict) else None
            self.differ(path, f"expected {wanted or self.describe(expected)}, got {show(actual)}")

    def objects(self, expected: dict[Any, Any], actual: dict[str, Any], path: str) -> None:
        members = self.members(expected)
        present = ""
        for key, item in members:
            if key in actual:
                self.compare(item, actual[key], _below(path, key))
            elif may_be_absent(item):
                self.captures[item.part.name] = Binding(None)
            else:
                present = present or show(sorted(actual))
                self.differ(_below(path, key), f"missing; the keys are {present}")
        for key in self.further_keys(members, actual):
            self.differ(_below(path, key), f"not expected, got {show(actual[key])}")

    def arrays(self, expected: list[Any], actual: list[Any], path: str) -> None:
        for row, column in self.pairs(expected, actual):
            if row is not None and column is not None:
                is_guess = self.unordered and self.distance(expected[row], actual[column])
                certain, self.captures = self.captures, {} if is_guess else self.captures
                self.compare(expected[row], actual[column], f"{path}[{column}]")
                self.captures = certain
            elif row is not None:
                counts = f"{counted(len(expected), 'item')}, got {len(actual)}"
                cause = f"; expected {counts}" if len(expected) > len(actual) else ""
                self.differ(f"{path}[{row}]", f"{self.describe(expected[row])} is missing{cause}")
            elif column is not None:
                self.differ(f"{path}[{column}]", f"not expected, got {show(actual[column])}")

    def members(self, expected: dict[Any, Any]) -> list[tuple[str, Any]]:
        """An object's members with their keys filled in. Two keys may come to the same text."""
        return [(self.spelt(key), item) for key, item in expected.items()]

    def further_keys(self, members: list[tuple[str, Any]], actual: dict[str, Any]) -> list[str]:
        named = {key for key, _ in members}
        return [] if self.subset else [key for key in actual if key not in named]

    def pairs(self, expected: list[Any], actual: list[Any]) -> list[Pair]:
        if not self.unordered:
            return in_order(expected, actual, self.distance)
        pairs = in_any_order(expected, actual, self.distance, self.deadline)
        return with_near_misses(pairs, expected, actual, self.distance)

    def distance(self, expected: Any, actual: Any) -> int:
        """Roughly how many differences there are, and 0 exactly if there is none."""
        self.deadline.check()
        if isinstance(expected, dict) and isinstance(actual, dict):
            members = self.members(expected)
            return len(self.further_keys(members, actual)) + sum(
                self.distance(item, actual[key]) if key in actual else not may_be_absent(item)
                for key, item in members
            )
        if not (isinstance(expected, list) and isinstance(actual, list)):
            is_unlike = isinstance(expected, list | dict) or isinstance(actual, list | dict)
            return 0 if self.fit(expected, actual) is not None else 1 + is_unlike
        if len(expected) != len(actual):
            return 1
        if self.unordered:
            pairs = in_any_order(expected, actual, self.distance, self.deadline)
            return len(pairs) - len(expected)
        return sum(map(self.distance, expected, actual))

    def fit(self, expected: Any, actual: Any) -> dict[str, Binding] | None:
        """The captures, if a value that is no array or object is as expected."""
        if isinstance(expected, Pattern):
            is_string = isinstance(actual, str)
            return match(resolve(expected.block, self.context), actual) if is_string else None
        if isinstance(expected, Hole):
            if isinstance(expected.part, Capture):
                found = _captured(expected.part, actual)
                return {expected.part.name: found} if found else None
            expected = self.earlier(expected.part)
        elif isinstance(expected, list | dict):
            return None
        return {} if self.is_same(expected, actual) else None

    def is_same(self, value: Any, actual: Any) -> bool:
        """Whether a value without placeholders equals the actual one."""
        return equal(value, actual) or (self.unordered and _bag(bare(value)) == _bag(actual))

    def earlier(self, part: Reference | Quoted) -> Any:
        return value_of(part, self.context) if isinstance(part, Reference) else part.text

    def spelt(self, text: str | Pattern) -> str:
        """A string with its references filled, and its captures as they are written."""
        if isinstance(text, str):
            return text
        parts = resolve(text.block, self.context)
        return "".join(part if isinstance(part, str) else part.source for part in parts)

    def describe(self, expected: Any) -> str:
        if isinstance(expected, Pattern):
            return show(self.spelt(expected))
        if isinstance(expected, Hole):
            part = expected.part
            return part.source if isinstance(part, Capture) else show(self.earlier(part))
        if isinstance(expected, list):
            return f"[{', '.join(map(self.describe, expected))}]"
        if isinstance(expected, dict):
            members = (
                f"{show(key)}: {self.describe(item)}" for key, item in self.members(expected)
            )
            return f"{{{', '.join(members)}}}"
        return show(expected)


def may_be_absent(member: Any) -> bool:
    return isinstance(member, Hole) and isinstance(member.part, Capture) and member.part.optional


def _captured(capture: Capture, actual: Any) -> Binding | None:
    name, kind = type_name(actual), capture.kind
    if actual is None and (capture.optional or kind is Kind.UNTYPED):
        return Binding(None)
    if kind is not Kind.UNTYPED and name != _WANTED.get(kind, "string"):
        return None
    text = actual if isinstance(actual, str) else show(actual, compact=True)
    is_narrower = kind in (Kind.INT, Kind.LINE, Kind.WORD, Kind.REGEX)
    if is_narrower and match([capture._replace(optional=False)], text) is None:
        return None
    # A JSON string stays a string, whatever its content looks like.
    stays_untyped = kind is Kind.UNTYPED and name != "string"
    return Binding(text, kind if stays_untyped else _KINDS[name])


def _bag(value: Any) -> Hashable:
    """A key that values share if they differ only in the order of their arrays."""
    if isinstance(value, list):
        return list, frozenset(Counter(map(_bag, value)).items())
    if isinstance(value, dict):
        return dict, frozenset((key, _bag(item)) for key, item in value.items())
    return identity(value)


def _below(path: str, key: str) -> str:
    return f"{path}.{key}" if key.isidentifier() else f"{path}[{show(key)}]"


_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def written_json(observation: Observation) -> Any:
    """The output's value. Raises ValueError if it has none.

    A command may colour its JSON, but what stands within its strings counts as it was written.
    """
    text = observation.written
    if observation.styled is None:
        return parse_json(text)
    text = _COLOUR.sub("", text)
    try:
        return parse_json(text)
    except ValueError:
        if any(map(_CONTROL.search, re.findall(STRING, text))):
            raise
    return parse_json(observation.output)


def compare(case: Case, observation: Observation, context: Context) -> Compared:
    line, body = observation.split(case.block)
    status = compare_status(line, observation, context) if line else Compared({})
    # A request that succeeded in another way may still have made what its body names.
    if body is None or (status.miss and not observation.is_success):
        return status
    try:
        actual = written_json(observation)
    except ValueError as error:
        return Compared({}, status.miss or miss(Cause.TEXT, f"the output is not JSON: {error}"))
    comparison = JsonComparison(context, case.settings[JSON] == "subset", case.settings[UNORDERED])
    is_plain = body and all(isinstance(part, str) for part in body)
    if body and not (is_plain and comparison.is_same(parse_json_block(body), actual)):
        comparison.compare(parse_json_block(body), actual)
    failure = Miss(Cause.TEXT, comparison.explain) if comparison.differences else None
    return Compared(status.captures | comparison.captures, status.miss or failure)
