"""What weakens a case without leaving it unable to fail."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import islice

from cctr.authoring.audit.assigning import State
from cctr.authoring.audit.outputs import ERRORS, Outputs
from cctr.check.matcher import match
from cctr.check.values import Wrong, bare
from cctr.directives.environment import SECRET
from cctr.model.document import Capture, Constraint, Kind, Node
from cctr.model.observation import Refused
from cctr.syntax.expression import LOOPS

_TAKE_LINES = (Kind.UNTYPED, Kind.STRING)
# An untyped value is read as JSON if it can be, so these keep what the constraints see.
_JSON_KINDS = (Kind.JSON_OBJECT, Kind.JSON_ARRAY, Kind.JSON_BOOL, Kind.JSON_STRING)
_VARYING_VALUE = re.compile(
    r"""(?xi) \d{4}-\d\d-\d\d([T\ ][\d:.,]+\ ?(Z|UTC|[+-][\d:]+)?)? | \d\d?:\d\d(:\d\d)?([.,]\d+)?
    | (\w{3},?\ )? (\d\d?\ \w{3}\ \d{4} | \w{3}\ +\d\d?) \ \d\d:\d\d:\d\d (\ [\w+-]+){0,2}
    | 1\d{9}(\d{3}|\.\d+)?
    | (\d+(\.\d+)?\ ?(ns|[uµm]s|s|secs?|seconds?|m|min|h)\ ?){1,4}
    | (~|\.\.?)?/\S* | [\w.-]+(/[\w.-]+)+\.\w+
    | (?=.*\d)(?=.*[a-f])[\da-f]{7,} | [\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}
    | [a-z]{2,10}[_-](?=[a-z]*\d)[\da-z]+"""
)
_UNIT_OF_TIME = re.compile(r" ?(ns|[uµm]s|s|secs?|(milli)?seconds?|min|minutes?)\b")
_VARYING_NAME = re.compile(
    r"(.*_)?(id|pid|uuid|hash|sha|time|timestamp|date|duration|elapsed|ms|seconds|path|dir)|.+_at"
)
_MOST_ELEMENTS = 1000


def unchecked(outputs: Outputs, used: Container[str]) -> Iterator[Capture]:
    """A pattern is a check in itself, and a capture under `%secret` serves to hide its value."""
    block = outputs.case.block
    for part, after in zip(block, (*block[1:], ""), strict=False):
        if not isinstance(part, Capture) or part.name.startswith("_") or part.kind is Kind.REGEX:
            continue
        has_a_use = any(part.name in c for c in (outputs.read, used, outputs.case.settings[SECRET]))
        if not has_a_use and not _varies(part, outputs.text_of(part), after):
            yield part


def _varies(capture: Capture, value: str, after: object) -> bool:
    """Whether the value is plainly a time, a duration, a path or an id."""
    has_unit = value[-1:].isdigit() and isinstance(after, str) and _UNIT_OF_TIME.match(after)
    is_named = _VARYING_NAME.fullmatch(capture.name.lower()) and "\n" not in value
    return bool(has_unit or is_named or (len(value) < 500 and _VARYING_VALUE.fullmatch(value)))


def swallowing(outputs: Outputs) -> Iterator[tuple[Capture, Kind]]:
    """Placeholders that would take an error below their line too, each with a better type."""
    output = outputs.observation.output
    suspects = [
        (capture, output.find("\n", end) % (len(output) + 1))
        for capture, start, end in outputs.places()
        if capture.kind in _TAKE_LINES and "\n" not in output[start:end]
    ]
    altered = (
        outputs.observation.with_output(f"{output[:at]}\n{ERRORS[0]}{output[at:]}")
        for _, at in suspects
    )
    for (capture, _), wrong in zip(suspects, outputs.bounded(altered), strict=False):
        taken = outputs.captured(wrong)[capture.name].text if outputs.passes(wrong) else None
        if taken and ERRORS[0] in taken:
            yield capture, _narrowest(capture, outputs.text_of(capture))


def _narrowest(capture: Capture, value: str) -> Kind:
    typed = (Kind.INT, Kind.NUMBER, *_JSON_KINDS) if capture.kind is Kind.UNTYPED else ()
    fitting = (kind for kind in (*typed, Kind.WORD) if match([Capture("_", kind)], value))
    return next(fitting, Kind.LINE)


def empty_loops(outputs: Outputs, constraint: Constraint) -> Iterator[Node]:
    """The items of each `forall` whose body was never evaluated, though the loop was reached."""
    evaluation = outputs.names.evaluation(constraint)

    def search(node: Node, states: list[State]) -> Iterator[Node]:
        if node.op not in LOOPS:
            for arg in node.args:
                yield from search(arg, states) if isinstance(arg, Node) else ()
            return
        body, name, source = node.args[:3]
        inner: list[State] = []
        with suppress(Wrong, Refused, KeyError):
            for state in states:
                items = bare(evaluation.value(source, state))
                members = items.values() if isinstance(items, dict) else items
                if not isinstance(items, list | dict):
                    return
                inner += (state | {name: m} for m in islice(members, _MOST_ELEMENTS - len(inner)))
            if inner:
                yield from search(body, inner)
            elif node.op == "forall":
                yield source

    return search(constraint.tree, [outputs.state(constraint)])
