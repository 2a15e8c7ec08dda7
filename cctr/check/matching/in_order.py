"""Compare a case's output with its block line by line, unless the case asks for another way."""

from importlib import import_module
from typing import NamedTuple, cast

from cctr.check.context import Context, Hide, Miss
from cctr.check.expressions.bindings import resolve
from cctr.directives.families.comparing import JSON, UNORDERED
from cctr.model.document import Block
from cctr.model.observation import Cause, Observation
from cctr.model.plan import Binding, Case
from cctr.model.result import Failure


class Compared(NamedTuple):
    """The result of comparing an output with a block.

    After a miss, `captures` holds those that are certain nevertheless.
    """

    captures: dict[str, Binding]
    miss: Miss | None = None
    without_tabs: bool = False


def compared_text(case: Case, observation: Observation) -> str:
    """Where the output opens with a status, a block of one line is compared with that alone."""
    _, body = observation.split(case.block)
    return "".join(observation.status_lines) if body is None else observation.output


def compare_status(line: Block, observation: Observation, context: Context) -> Compared:
    """Compare the part of a block that `observation.split` gives for the status."""
    return compare_lines(line or ("",), "".join(observation.status_lines), context)


def compare(case: Case, observation: Observation, context: Context) -> Compared:
    """Compare in the way that the case asks for. Other ways are loaded only when they are used."""
    way = "as_json" if case.settings[JSON] else "any_order" if case.settings[UNORDERED] else ""
    if case.action.foreign:
        way = f"{case.action.foreign}_output"
    elif not (case.block or way == "as_json"):
        return Compared({})
    if way:
        return cast(
            Compared,
            import_module(f"cctr.check.matching.{way}").compare(case, observation, context),
        )
    return compare_lines(case.block, compared_text(case, observation), context)


def compare_lines(block: Block, output: str, context: Context) -> Compared:
    if block == (output,):
        return Compared({})
    from cctr.check.matching.matcher import match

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
        from cctr.check.matching import alignment, block_diff

        return block_diff.difference(alignment.block_lines(block, context), output, hide)

    return Compared({}, Miss(Cause.TEXT, explain))


def shown_lines(output: str) -> list[str]:
    """The lines of an output, without the blank ones at its end, which no block can hold."""
    return output.split("\n")[: output.rstrip().count("\n") + 1] if output.strip() else []
