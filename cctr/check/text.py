"""Compare a case's output with its expected block."""

from typing import NamedTuple

from cctr.check.align import align, block_lines
from cctr.check.context import Context, Hide, Miss, miss
from cctr.check.diff import diff, output_lines
from cctr.check.json_match import Comparison
from cctr.check.matcher import match
from cctr.check.references import resolve
from cctr.check.values import parse_json
from cctr.directives.comparing import JSON
from cctr.model.document import Block
from cctr.model.observation import Cause, Observation
from cctr.model.plan import Binding, Case
from cctr.model.result import Failure
from cctr.syntax.json_block import parse_json_block, split_status


class Compared(NamedTuple):
    """How a block fits. After a miss, `captures` holds those that are certain nevertheless."""

    captures: dict[str, Binding]
    miss: Miss | None = None
    without_tabs: bool = False


def compared_text(case: Case, observation: Observation) -> str:
    """Where the output opens with a status, a block of one line is compared with that alone."""
    if observation.head and "\n" not in case.text.expected:
        return str(observation.head)
    return observation.output


def compare(case: Case, observation: Observation, context: Context) -> Compared:
    if case.settings[JSON]:
        return _compare_json(case, observation, context)
    if not case.block:
        return Compared({})
    return _compare_lines(case.block, compared_text(case, observation), context)


def _compare_lines(block: Block, output: str, context: Context) -> Compared:
    if block == (output,):
        return Compared({})
    parts = resolve(block, context)
    for without_tabs in (False, True) if "\t" in output else (False,):
        text = output.replace("\t", "").rstrip("\n") if without_tabs else output
        captures = match(parts, text)
        # A block cannot end in blank lines, so it need not account for them.
        if captures is None and text[-1:].isspace():
            end = text.find("\n", len(text.rstrip()))
            captures = match(parts, text[:end]) if end >= 0 else None
        if captures is not None:
            return Compared(captures, None, without_tabs)

    def explain(hide: Hide) -> Failure:
        return Failure(Cause.TEXT, diff=diff(block_lines(block, context), output, hide))

    return Compared({}, Miss(Cause.TEXT, explain))


def _compare_json(case: Case, observation: Observation, context: Context) -> Compared:
    body: Block | None = case.block
    text, status = observation.written, Compared({})
    if observation.head:
        line, body = split_status(case.block)
        if line:
            status = _compare_lines(line, str(observation.head), context)
        if status.miss or not body:
            return status
    try:
        actual = parse_json(text)
    except ValueError as error:
        return Compared({}, miss(Cause.TEXT, f"the output is not JSON: {error}"))
    comparison = Comparison(context, case.settings[JSON] == "subset")
    if body:
        comparison.compare(parse_json_block(body), actual)
    differences = comparison.differences
    failure = miss(Cause.TEXT, "the JSON differs", *differences) if differences else None
    return Compared(status.captures | comparison.captures, failure)


def salvage(case: Case, observation: Observation, context: Context) -> dict[str, Binding]:
    """The captures of those lines that match, in an output that as a whole does not."""
    expected = block_lines(case.block, context)
    stretches = align(expected, output_lines(observation.output, len(expected)))
    return {name: value for found in stretches for name, value in (found.captures or {}).items()}
