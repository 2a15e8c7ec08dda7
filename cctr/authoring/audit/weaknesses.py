"""Find what weakens a case, and put all that the audit found into words."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import takewhile, zip_longest
from typing import Any, NamedTuple

from cctr.authoring.audit.assigning import Assigner, State, as_captured, as_observed
from cctr.authoring.audit.outputs import ERRORS, HIDDEN, Outputs
from cctr.check.context import Hide, shorten
from cctr.check.expressions.constraints import NameValues
from cctr.check.expressions.evaluation import Evaluation
from cctr.check.expressions.values import Wrong, bare, equal, show, type_name
from cctr.check.matching.matcher import match
from cctr.directives.families.environment import SECRET
from cctr.model.document import Capture, Constraint, Kind, Node
from cctr.model.observation import Observation, Refused
from cctr.model.result import Weakness
from cctr.model.source import Diagnostic, Severity, Span, warning
from cctr.syntax.expression import walk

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


def unchecked(outputs: Outputs, used: Container[str]) -> Iterator[Capture]:
    """The captures that nothing checks or uses. One with a pattern or under `%secret` has a use."""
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


def empty_loops(outputs: Outputs, constraint: Constraint) -> list[Node]:
    evaluation = outputs.names.evaluation(constraint)
    with suppress(Wrong, Refused, KeyError):
        evaluation.value(constraint.tree, outputs.state(constraint))
    return evaluation.empty_loops()


_MEASURED = {"seconds": 1, "response.ms": 1000}
_ROOM = 5
_WIDTH = 80
_PLAINLY_WRONG: tuple[Any, ...] = (-1, 0, 500, "wrong", True, False, [], {})


class _Subject(NamedTuple):
    """The part of a constraint that reads the output, and the name from which its path starts."""

    node: Node
    text: str
    name: str
    value: Any


class Findings:
    """Puts what the audit found in one case into words."""

    def __init__(self, outputs: Outputs, hide: Hide) -> None:
        self.outputs = outputs
        self.case = outputs.case
        self.names = outputs.names
        self.hide = hide

    @cached_property
    def output(self) -> str:
        """The true output without its secrets."""
        return self.hide(self.outputs.observation.output)

    def block_span(self, capture: Capture | None = None) -> Span:
        """The span of this capture, or of the whole expected block."""
        text, offset = self.case.text, capture.offset if capture else 0
        end = offset + len(capture.source if capture else text.expected)
        start = Span(self.case.info.file, text.expected_line)
        return text.shift.span(start.part(text.expected, offset, end))

    def accepts_error(self, error: Observation) -> Diagnostic:
        message = f"'{self.case.text.name}' would pass if its output were {_quoted(error.output)}"
        advice = "use %silent if the command must print nothing"
        if self.output.strip():
            line = shorten(self.output.strip().partition("\n")[0], _WIDTH)
            advice = self.outputs.observation.advice_on_errors() or (
                f"spell out the fixed parts of {_quoted(line)}, or check the value under 'where'"
            )
        hint = f"{advice}\nif only the command's success matters, leave the block blank"
        return warning(Weakness.ACCEPTS_ERROR, message, self.block_span(), hint)

    def cannot_fail(self, constraint: Constraint) -> Diagnostic:
        text = shorten(self.hide(constraint.text), 200)
        message = f"in '{self.case.text.name}', no output makes '{text}' false"
        hint = "compare something that the output decides, or remove the constraint"
        if subject := next(self.subjects(constraint), None):
            hint = f"say what the value must be, as in: * {self.equation(subject)}"
            example = self.wrong_output(constraint, subject) or self.wrong_value(
                constraint, subject
            )
            message += f": it holds for {example}" if example else ""
        return warning(Weakness.CANNOT_FAIL, message, constraint.span, hint)

    def subjects(self, constraint: Constraint) -> Iterator[_Subject]:
        for node, bound in walk(constraint.tree):
            root = node
            while root.op == "index":
                root = root.args[0]
            if (
                root.op == "name"
                and root.args[0] in {*self.outputs.captures, *self.case.channels} - bound
            ):
                with suppress(Wrong, Refused, KeyError):
                    value = _value(constraint, node, self.names, self.names)
                    yield _Subject(
                        node, constraint.text[node.start : node.end], root.args[0], value
                    )

    def wrong_output(self, constraint: Constraint, subject: _Subject) -> str:
        """An output that is wrong in the subject, and passes the constraint or the whole case."""
        outputs = self.outputs
        for only in (None, constraint):
            for _, wrong in outputs.with_slips({subject.name}):
                hidden = self.hide(wrong.output)
                # A secret that was altered is no longer recognised, and would show.
                if hidden.count(HIDDEN) == self.output.count(HIDDEN) and outputs.passes(
                    wrong, only
                ):
                    names = outputs.names_of(wrong)
                    with suppress(Wrong):
                        if not equal(_value(constraint, subject.node, names, names), subject.value):
                            return f"the wrong output {_at_difference(self.output, hidden)}"
        return ""

    def wrong_value(self, constraint: Constraint, subject: _Subject) -> str:
        """A wrong value that passes, for a subject too deep or in an output too large to alter."""

        def read(node: Node, state: State) -> Any:
            return _value(constraint, node, state, self.names)

        def admit(name: str, value: Any) -> Iterator[Any]:
            capture = self.outputs.placeholders.get(name)
            return as_captured(capture, value) if capture else as_observed(self.names, name, value)

        state = self.outputs.state(constraint)
        for value in _PLAINLY_WRONG:
            is_like = subject.value is None or type_name(value) == type_name(subject.value)
            if is_like and value != subject.value:
                with suppress(Wrong, Refused):
                    for found in Assigner(read, admit).assign(subject.node, value, state):
                        if read(constraint.tree, found) is True:
                            return f"an output in which {subject.text} is {show(value)}"
        return ""

    def equation(self, subject: _Subject) -> str:
        """A constraint that would check the subject."""
        place, value = subject.text, subject.value
        if isinstance(value, list | dict):
            return f"len({place}) == {len(value)}"
        if second := self.second_in(subject):
            # A measured time is never the same twice, so it gets a limit with room to spare.
            return f"{place} < {second * (int(_ROOM * value / second) + 1)}"
        written = show(value)
        # A value may be a part of a secret, which would not be recognised on its own.
        is_open = HIDDEN not in self.output or written.strip('"') in self.output
        if len(written) > _WIDTH or not is_open or self.hide(written) != written:
            return f"{place} {'matches /.../' if type_name(value) == 'string' else '== ...'}"
        return f"{place} == {written}"

    def second_in(self, subject: _Subject) -> int | None:
        """One second in the subject's unit, if it is a time that cctr measured."""
        if subject.name in self.outputs.captures:
            return None
        return _MEASURED.get(".".join(re.findall(r"\w+", subject.text)))

    def empty_loop(self, constraint: Constraint, items: Node) -> Diagnostic:
        text = shorten(self.hide(constraint.text[items.start : items.end]), _WIDTH)
        message = f"in '{self.case.text.name}', a forall checked nothing, since {text} is empty"
        hint = f"give it something to check, and add: * len({text}) > 0"
        return Diagnostic(Severity.NOTE, Weakness.EMPTY_LOOP, message, constraint.span, hint)

    def swallows_error(self, capture: Capture, narrower: Kind) -> Diagnostic:
        message = (
            f"in '{self.case.text.name}', {capture.source} would also swallow"
            " a line of error text after it"
        )
        opening, closing = ("{{ ", " }}") if capture.source.startswith("{{") else ("<<", ">>")
        name, optional = capture.name.partition("#")[0], "optional " * capture.optional
        fix = f"{opening}{name}: {optional}{narrower}{closing}"
        span, hint = self.block_span(capture), f"give it a narrower type: {fix}"
        return Diagnostic(Severity.NOTE, Weakness.SWALLOWS_ERROR, message, span, hint).with_fix(fix)

    def unchecked(self, capture: Capture) -> Diagnostic:
        message = f"in '{self.case.text.name}', nothing checks or uses {capture.source}"
        hint = "check it under 'where', or begin its name with '_' if any value will do"
        span = self.block_span(capture)
        return Diagnostic(Severity.NOTE, Weakness.UNCHECKED, message, span, hint)


def _value(constraint: Constraint, node: Node, state: State, names: NameValues) -> Any:
    return bare(Evaluation(constraint, names.context).value(node, state))


def _quoted(text: str) -> str:
    return "'" + text.replace("\n", "\\n") + "'"


def _at_difference(right: str, wrong: str) -> str:
    """The first line of the wrong output that differs, cut around the place where it does."""
    pairs = zip_longest(right.split("\n"), wrong.split("\n"), fillvalue="")
    before, line = next((pair for pair in pairs if pair[0] != pair[1]), (right, wrong))
    same = sum(takewhile(bool, map(str.__eq__, before, line)))
    start = max(0, min(same - _WIDTH // 2, len(line) - _WIDTH))
    head, tail = "…" * (start > 0), "…" * (len(line) > start + _WIDTH)
    return _quoted(head + line[start : start + _WIDTH] + tail)
