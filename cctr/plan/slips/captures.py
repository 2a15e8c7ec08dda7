"""Find the captures that were meant to be comparisons, and match anything."""

import re
from collections.abc import Iterator

from cctr.directives.environment import SECRET
from cctr.model.document import Capture, Kind
from cctr.model.plan import Case
from cctr.model.source import Diagnostic, Span, warning
from cctr.model.spelling import closest
from cctr.plan.slips.columns import IF_A_NOTE, meant_column
from cctr.plan.slips.names import Names, Visible
from cctr.plan.tables import Table
from cctr.syntax.placeholders import references

_KIND = "wildcard"
_WAY_OUT = "if any value will do, begin its name with '_'"


def wildcards(
    case: Case, visible: Visible, names: Names, table: Table | None
) -> Iterator[Diagnostic]:
    text, sent = case.text, _sent(case)
    read = {name for constraint in text.constraints for name, _ in constraint.names}

    def is_idle(name: str) -> bool:
        return not (name in read or name in names.used or name in visible or name[0] == "_")

    def is_dropped(name: str) -> bool:
        """Unlike an idle name, it may have had a value and a use before."""
        is_kept = name in read or name[0] == "_" or name in case.settings[SECRET]
        return not (is_kept or names.is_used_after(name, case))

    def is_of_a_let(name: str) -> bool:
        home = visible.earlier.get(name)
        return bool(home and any(line.binds == name for line in home.text.constraints))

    def earlier(name: str, is_any_doubted: bool) -> str:
        """A constraint on the name that is near reads its earlier value, and not this case's."""
        for other in filter(visible.__contains__, names.one_slip_from(name)):
            if (other in read and len(name + other) > 2) or (
                is_any_doubted and not _are_siblings(name, other)
            ):
                return other
        return ""

    for capture in (part for part in case.block if isinstance(part, Capture)):
        name, source, is_untyped = capture.name, capture.source, capture.kind is Kind.UNTYPED
        if is_untyped and name in sent and name in case.uses:
            message = f"{source} matches anything here, and gives '{name}' a new value"
            hint = f"<<={name}>> expects the value that was sent\nif a new one is meant, add a type"
        elif is_untyped and source[0] == "<" and is_of_a_let(name) and is_dropped(name):
            message = f"{source} matches anything here, and is not compared with the 'let'"
            hint = f"did you mean <<={name}>>?\n{_WAY_OUT}"
        elif is_untyped and is_idle(name) and (near := closest(name, case.constants)):
            message = f"{source} is a new name, so it matches anything"
            hint = f"did you mean '{near}'?\n{_WAY_OUT}"
        # Classic corpora, which write `{{ name }}`, are full of idle captures with like names.
        elif is_idle(name) and (near := earlier(name, is_untyped and source[0] == "<")):
            message = f"{source} is a new name, which nothing checks"
            hint = f"did you mean '{near}'? <<={near}>> expects its earlier value\n{_WAY_OUT}"
        elif table and is_dropped(name) and (column := meant_column(capture, table)):
            message = f"{source} is no column, and nothing checks it or the column '{column}'"
            hint = f"to compare them, give both one name\n{_WAY_OUT}\n{IF_A_NOTE}"
        else:
            continue
        span = Span(case.info.file, text.expected_line).after(text.expected, capture.offset)
        yield warning(_KIND, message, span, hint)
    for let in text.constraints:
        if let.binds and is_idle(let.binds) and (near := earlier(let.binds, False)):
            message = f"'{let.binds}' is a new name, which nothing checks"
            yield warning(_KIND, message, let.span, f"did you mean '{near}'?\n{_WAY_OUT}")


def _sent(case: Case) -> set[str]:
    """The names that its command refers to, also by way of a cell."""
    if not case.uses:
        return set()
    rows = (row for directive in case.text.directives for row in directive.rows)
    text = "\n".join([case.text.command, *(cell for row in rows for cell in row.cells)])
    return {found.name for found in references(text)}


def _are_siblings(one: str, other: str) -> bool:
    """Names such as `line1` and `line2`, or `id` and `pid`, are alike on purpose."""
    stems = {re.sub(r"_?[0-9]+", "", name) for name in (one, other)}
    return len(stems) == 1 or (len(one + other) < 8 and sorted(one) != sorted(other))
