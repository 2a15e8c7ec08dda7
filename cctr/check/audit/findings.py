"""Put what the audit found into words."""

from functools import cached_property
from itertools import takewhile, zip_longest

from cctr.check.audit.outputs import Outputs
from cctr.check.constraints import Evaluation, Names
from cctr.check.context import Hide, shorten
from cctr.check.values import Wrong, bare, show, type_name
from cctr.model.document import Capture, Constraint
from cctr.model.observation import Observation
from cctr.model.source import Diagnostic, Severity, Span, warning
from cctr.syntax.expression import walk

_WIDTH = 80
_SECRET = "[secret "


class Findings:
    def __init__(self, outputs: Outputs, names: Names, hide: Hide) -> None:
        self.outputs = outputs
        self.case = outputs.case
        self.names = names
        self.hide = hide

    @cached_property
    def output(self) -> str:
        """The true output without its secrets."""
        return self.hide(self.outputs.observation.output)

    def block_span(self, offset: int = 0) -> Span:
        text = self.case.text
        return Span(self.case.info.file, text.expected_line).after(text.expected, offset)

    def accepts_error(self, error: Observation) -> Diagnostic:
        message = f"'{self.case.text.name}' would pass if its output were {_quoted(error.output)}"
        if error.response:
            advice = f"expect the status itself, which is {self.output[:3]}"
        elif self.output.strip():
            line = shorten(self.output.strip().partition("\n")[0], _WIDTH)
            advice = (
                f"spell out the fixed parts of {_quoted(line)}, or check the value under 'where'"
            )
        else:
            advice = "use %silent if the command must print nothing"
        hint = f"{advice}\nif only the command's success matters, leave the block blank"
        return warning("audit-accepts-error", message, self.block_span(), hint)

    def cannot_fail(self, constraint: Constraint) -> Diagnostic:
        text = shorten(self.hide(constraint.text), 200)
        message = f"in '{self.case.text.name}', no output makes '{text}' false"
        if example := self.example(constraint):
            message += f": it holds for {example}"
        return warning("audit-cannot-fail", message, constraint.span, self.advice(constraint))

    def example(self, constraint: Constraint) -> str:
        """A wrong output that satisfies the constraint, and if possible the whole case."""
        outputs = self.outputs
        for only in (None, constraint):
            for wrong in outputs.with_slips({name for name, _ in constraint.names}):
                hidden = self.hide(wrong.output)
                # A secret that was altered is no longer recognised, and would show.
                if hidden.count(_SECRET) == self.output.count(_SECRET) and outputs.passes(
                    wrong, only
                ):
                    return f"the wrong output {_at_difference(self.output, hidden)}"
        error = outputs.with_error("error")
        return f"the output {_quoted(error.output)}" if outputs.passes(error, constraint) else ""

    def advice(self, constraint: Constraint) -> str:
        evaluation = Evaluation(constraint, self.names.context)
        for node, _ in walk(constraint.tree):
            root = node
            while root.op == "index":
                root = root.args[0]
            if root.op == "name" and root.args[0] in (*self.outputs.captures, "response"):
                try:
                    value = bare(evaluation.value(node, self.names))
                except (Wrong, KeyError):
                    continue
                place = constraint.text[node.start : node.end]
                return f"say what the value must be, as in: * {self.equation(place, value)}"
        return "compare something that the output decides, or remove the constraint"

    def equation(self, place: str, value: object) -> str:
        if isinstance(value, list | dict):
            return f"len({place}) == {len(value)}"
        written = show(value)
        # A value may be a part of a secret, which would not be recognised on its own.
        is_open = _SECRET not in self.output or written.strip('"') in self.output
        if len(written) > _WIDTH or not is_open or self.hide(written) != written:
            return f"{place} {'matches /.../' if type_name(value) == 'string' else '== ...'}"
        return f"{place} == {written}"

    def unchecked(self, capture: Capture) -> Diagnostic:
        message = f"in '{self.case.text.name}', nothing checks or uses {capture.source}"
        hint = "check it under 'where', or begin its name with '_' if any value will do"
        span = self.block_span(capture.offset)
        return Diagnostic(Severity.NOTE, "audit-unchecked", message, span, hint)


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
