"""Write the lines of an expected block for a new output, keeping placeholders that still match."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

from cctr.authoring.update.reword import Slot, may_be_a_message, reword
from cctr.check.context import Context, Deadline, Hide
from cctr.check.expressions.bindings import literal
from cctr.check.matching.alignment import AlignedLines, BlockLine, align, block_lines, nearest
from cctr.check.matching.any_order import (
    BlockRow,
    Paired,
    _with_near_lines,
    pair_lines,
    rows_of,
    text_of_row,
)
from cctr.check.matching.matcher import match, may_take_no_line
from cctr.model.document import Block, Capture, Kind, Reference
from cctr.model.observation import Refused
from cctr.syntax.placeholders import scan

_COMPARED_LINES = 20
_TEMPORARY = ("CCTR_WORK_DIR", "CCTR_SHARED_DIR")
_RANDOM_NAME = re.compile(r"cctr-[0-9a-f]{12}")
_TELLING_LENGTH = 7
# A prompt, also zsh's, or one that is indented, lacks its space, or follows a host or a virtualenv.
_COMMAND = re.compile(
    r"\s*(?:\(\S+\) )?(?:\S+@\S+)?(?:\$(?:\s+[^\s\d]|[a-z/]|\./)|[%\u276f] [a-z./])"
)
# A line with placeholders is looked for among this many changed lines, and all for this long.
_NEARBY_LINES = 50
_SECONDS = 5.0


def quoted(text: str) -> str:
    return f"<<{json.dumps(text, ensure_ascii=False)}>>"


def temporary_directories(environment: Mapping[str, str]) -> dict[str, str]:
    """The placeholder for each directory that the next run will not have, longest path first."""
    found = {
        environment[name]: f"<<=${name}>>"
        for name in reversed(_TEMPORARY)
        if os.path.dirname(environment.get(name, "")).strip("/")
    }
    return {path: found[path] for path in sorted(found, key=len, reverse=True)}


def holds_part_of_a_directory(text: str, environment: Mapping[str, str]) -> bool:
    """A path that is wrapped or cut short is not found whole, but its random name gives it away."""
    joined = "".join(text.split())
    names = _RANDOM_NAME.findall(" ".join(temporary_directories(environment)))
    return any(
        name[start : start + _TELLING_LENGTH] in joined
        for name in names
        for start in range(len(name) - _TELLING_LENGTH + 1)
    )


def split_at_directories(text: str, environment: Mapping[str, str]) -> list[str]:
    """Text, a placeholder, text and so on."""
    directories = temporary_directories(environment)
    pieces = re.split(f"({'|'.join(map(re.escape, directories)) or '(?!)'})", text)
    return [directories[piece] if index % 2 else piece for index, piece in enumerate(pieces)]


def literal_line(
    line: str, delimiter: int | None = None, environment: Mapping[str, str] | None = None
) -> str:
    """A line of a block that reads back as just this text, among delimiters of this length."""
    length = f"{{{delimiter or '3,'}}}"
    if re.fullmatch(rf"(?:={length}|-{length}|[ \t]*where)[ \t]*", line):
        return quoted(line)
    return _literal(line, environment or {})


def _literal(text: str, environment: Mapping[str, str]) -> str:
    pieces = split_at_directories(text, environment)
    return "".join(piece if index % 2 else _escaped(piece) for index, piece in enumerate(pieces))


def _escaped(text: str) -> str:
    if "<<" not in text and "{{" not in text:
        return text
    pieces, position = [], 0
    for offset, source, _ in scan(text):
        pieces += [text[position:offset], quoted(source)]
        position = offset + len(source)
    written = "".join([*pieces, text[position:]])
    reads_back = len(list(scan(written))) * 2 == len(pieces) and '<<"' not in text
    return written if reads_back else quoted(text)


def refuse_to_delete_a_command(deleted: Iterable[str], hide: Hide) -> None:
    """A command whose prompt is a little off is read as expected output, and would be lost."""
    for line in filter(_COMMAND.match, deleted):
        raise Refused(f"'{hide(line).strip()}' looks like a command, and would be deleted")


def is_temporary(reference: Reference) -> bool:
    return reference.name[1:] in _TEMPORARY and reference.name[0] == "$"


def slots_of(block: Block, context: Context) -> list[list[str | Slot]]:
    """Each line of a block. A temporary directory is text, since it is found again anyway."""
    rows: list[list[str | Slot]] = [[]]
    for part in block:
        if isinstance(part, str):
            first, *others = part.split("\n")
            rows[-1].append(first)
            rows += ([other] for other in others)
        elif isinstance(part, Capture):
            rows[-1].append(Slot(part.source, part))
        elif isinstance(part, Reference) and not is_temporary(part):
            rows[-1].append(Slot(part.source, literal(part, context)))
        else:
            rows[-1].append(literal(part, context))
    return rows


class TextReviser:
    """Writes the lines of a block for an output that does not match it."""

    def __init__(self, block: Block, context: Context, delimiter: int, hide: Hide) -> None:
        self.hide = hide
        self.expected: list[BlockLine] = block_lines(block, context)
        self.slots = slots_of(block, context)
        self.environment = context.environment
        self.delimiter = delimiter
        self.deadline = Deadline(_SECONDS)

    def in_order(self, actual: list[str]) -> Iterator[str]:
        stretches = align(self.expected, actual)
        _refuse_if_swallowed_in_order(self.expected, actual, stretches)
        for rows, columns, captures in stretches:
            if captures is None:
                yield from self.changed(rows, actual[columns.start : columns.stop], True).values()
            else:
                yield from (line.source for line in self.expected[rows.start : rows.stop])

    def in_any_order(self, actual: list[str], fixed: int) -> Iterator[str]:
        """New lines take the places of those that went, and then the end, below `fixed` lines."""
        for old, text in zip(self.expected, actual[:fixed], strict=False):
            yield text if match(old.parts, text) is None else old.source
        actual, numbers = actual[fixed:], range(fixed, len(self.expected))
        rows = [(number, row) for number in numbers for row in rows_of(self.expected[number].parts)]
        wanted = [row for _, row in rows]
        paired = _with_near_lines(pair_lines(wanted, actual), wanted, actual)
        _refuse_if_swallowed_in_any_order(wanted, actual, paired)
        missing, surplus = paired.missing, paired.surplus
        gone = {rows[index][0]: None for index in missing}
        if sum(number in gone for number, _ in rows) > len(missing):
            raise Refused("only some lines of a value that has several are still there")
        new = iter(self.changed(list(gone), [actual[index] for index in surplus], False).values())
        for number in numbers:
            line = next(new, None) if number in gone else self.expected[number].source
            yield from () if line is None else (line,)
        yield from new

    def changed(self, rows: Sequence[int], lines: list[str], is_ordered: bool) -> dict[int, str]:
        written = {
            column: literal_line(line, self.delimiter, self.environment)
            for column, line in enumerate(lines)
        }
        free = list(written)
        for old in (self.slots[row] for row in rows):
            if all(isinstance(part, str) for part in old):
                continue
            options = [
                (found.cost, index, found.parts)
                for index, column in enumerate(free[:_NEARBY_LINES])
                if (found := reword(old, lines[column], self.deadline, self.hide))
            ]
            if options:
                _, index, parts = min(options, key=lambda option: option[:2])
                written[free[index]] = "".join(
                    _literal(part, self.environment) if isinstance(part, str) else part.source
                    for part in parts
                )
                del free[0 if is_ordered else index : index + 1]
        return written


def _refuse_if_swallowed_in_order(
    expected: list[BlockLine], actual: list[str], stretches: list[AlignedLines]
) -> None:
    """Refuse if a placeholder may have taken the line that replaced a checked one.

    The checked line would just be deleted, and the case would pass whatever stood in its place.
    """

    def is_open(stretch: AlignedLines) -> bool:
        rows = expected[stretch.expected.start : stretch.expected.stop]
        is_wider = len(stretch.actual) > len(rows)
        return stretch.captures is not None and (is_wider or any(_alone(r.parts) for r in rows))

    def taken(run: Iterable[AlignedLines]) -> list[str]:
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


def _refuse_if_swallowed_in_any_order(
    rows: list[BlockRow], actual: list[str], paired: Paired
) -> None:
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
