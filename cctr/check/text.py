"""Compare a case's output with its expected block."""

from importlib import import_module
from typing import NamedTuple, cast

from cctr.check.context import Context, Hide, Miss
from cctr.check.references import resolve
from cctr.directives.comparing import JSON, UNORDERED
from cctr.model.document import Block
from cctr.model.observation import Cause, Observation
from cctr.model.plan import Binding, Case
from cctr.model.result import Failure


class Compared(NamedTuple):
    """How a block fits. After a miss, `captures` holds those that are certain nevertheless."""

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
    """Another way to compare is looked up, so that a plain run does not load it."""
    way = "as_json" if case.settings[JSON] else "any_order" if case.settings[UNORDERED] else ""
    if case.action.foreign:
        way = f"{case.action.foreign}_output"
    elif not (case.block or way == "as_json"):
        return Compared({})
    if way:
        return cast(
            Compared, import_module(f"cctr.check.{way}").compare(case, observation, context)
        )
    return compare_lines(case.block, compared_text(case, observation), context)


def compare_lines(block: Block, output: str, context: Context) -> Compared:
    if block == (output,):
        return Compared({})
    from cctr.check.matcher import match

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
        from cctr.check import align, diff

        return diff.difference(align.block_lines(block, context), output, hide)

    return Compared({}, Miss(Cause.TEXT, explain))


def shown_lines(output: str) -> list[str]:
    """A block cannot end in blank lines, so it need not account for them."""
    return output.split("\n")[: output.rstrip().count("\n") + 1] if output.strip() else []
