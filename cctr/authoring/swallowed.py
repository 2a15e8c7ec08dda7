"""Refuse an update in which a placeholder may have taken the successor of a checked line.

The line would then just be deleted, and the case would pass whatever stood in its place.
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from cctr.authoring.reword import may_be_a_message
from cctr.check.align import Line, Stretch
from cctr.check.matcher import may_take_no_line
from cctr.check.unordered import Paired, Row, nearest, text_of_row
from cctr.model.document import Capture, Kind
from cctr.model.observation import Refused

_COMPARED_LINES = 20


def refuse_if_swallowed_in_order(
    expected: list[Line], actual: list[str], stretches: list[Stretch]
) -> None:
    def is_open(stretch: Stretch) -> bool:
        rows = expected[stretch.expected.start : stretch.expected.stop]
        is_wider = len(stretch.actual) > len(rows)
        return stretch.captures is not None and (is_wider or any(_alone(r.parts) for r in rows))

    def taken(run: Iterable[Stretch]) -> list[str]:
        return [
            actual[column]
            for rows, columns, _ in run
            for column in columns
            if len(rows) != len(columns)
            or _may_hide(expected[rows[columns.index(column)]].parts, actual[column])
        ]

    for index, (rows, columns, captures) in enumerate(stretches):
        if captures is None and rows:
            above = list(takewhile(is_open, (stretches[n] for n in reversed(range(index)))))
            below = list(
                takewhile(is_open, (stretches[n] for n in range(index + 1, len(stretches))))
            )
            lost, new = [expected[row].text for row in rows], [actual[n] for n in columns]
            _refuse_if_swallowed(lost, new, taken(above + below), not (above and below))


def refuse_if_swallowed_in_any_order(rows: list[Row], actual: list[str], paired: Paired) -> None:
    taken = [actual[number] for number in paired.taken]
    for row in rows:
        capture = _alone(row)
        if capture and capture.kind is not Kind.LINES and capture.name in paired.captures:
            text = paired.captures[capture.name].text
            taken += [text] if text and _may_hide(row, text) else []
    lost = [text_of_row(rows[number]) for number in paired.missing]
    _refuse_if_swallowed(lost, [actual[number] for number in paired.surplus], taken, False)


def _refuse_if_swallowed(
    lost: list[str], new: list[str], taken: list[str], has_place: bool
) -> None:
    """With `has_place`, a line's place tells its successor. Otherwise only its likeness does."""
    lost, new, taken = ([line for line in lines if line.strip()] for lines in (lost, new, taken))
    if not taken:
        return
    unlike = (line for line in lost[:_COMPARED_LINES] if nearest(line, new) is None)
    if len(new) < len(lost) or any(
        not has_place or nearest(line, taken) is not None for line in unlike
    ):
        raise Refused(
            "a line is gone, and the block would check less if a placeholder took its successor"
        )


def _alone(parts: Sequence[str | Capture]) -> Capture | None:
    """A placeholder of a line that has no text of its own."""
    if any(isinstance(part, str) and part.strip() for part in parts):
        return None
    return next((part for part in parts if isinstance(part, Capture)), None)


def _may_hide(parts: Sequence[str | Capture], line: str) -> bool:
    capture = _alone(parts)
    return bool(capture and (may_take_no_line(capture) or may_be_a_message(capture, line)))
