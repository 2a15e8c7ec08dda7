"""Match output against text with placeholders.

The search is depth-first, and never enters a placeholder twice at the same place. A placeholder
that takes anything and has failed from one place fails from every later one too, which also
rules those places out for all placeholders before it. That keeps usual blocks linear.
"""

import re
from collections.abc import Iterator, Sequence
from json import JSONDecodeError
from typing import TYPE_CHECKING, NamedTuple

from cctr.check.context import Deadline
from cctr.check.expressions.values import json_at, parse_json
from cctr.model.document import Capture, Kind
from cctr.model.limits import REGEX_SECONDS, show_duration
from cctr.model.observation import Refused
from cctr.model.plan import Binding
from cctr.syntax.literals import compile_regex

if TYPE_CHECKING:
    from regex import Pattern

_ANYTHING = (Kind.UNTYPED, Kind.STRING, Kind.LINES)
_RUNS = {Kind.LINE: re.compile(r"[^\n]*"), Kind.WORD: re.compile(r"\S*")}
_NUMBERS = {
    Kind.NUMBER: re.compile(r"(-?[0-9]+)(?:\.[0-9]+)?"),
    Kind.INT: re.compile(r"(-?[0-9]+)"),
}
_OPENERS = {
    **dict.fromkeys(_NUMBERS, re.compile("[-0-9]")),
    Kind.JSON_STRING: re.compile('"'),
    Kind.JSON_BOOL: re.compile("true|false"),
    Kind.JSON_ARRAY: re.compile(r"\["),
    Kind.JSON_OBJECT: re.compile("{"),
}
_LOOKS_AROUND = re.compile(r"\\[bB]|\(\?<?[=!]")
# Anchors, look-arounds, and whatever never gives back what it has taken.
_SEES_EDGES = re.compile(r"(?<!\[)\^|\\\[\^|\$|\\[AbBGKmMRXzZ]|\((?!\?:)[?*]|[*+?}]\+")
_FIRST_WINDOW = 32
# JSON that is cut inside a word or an escape is faulted where that begins: \ud83d\ude00.
_LONGEST_TOKEN = 16

# Where a value starts and ends (None if it is absent), and where the next step starts.
_Choice = tuple[tuple[int, int] | None, int]


class _Step(NamedTuple):
    """A placeholder and the text after it. `margins` surround one that takes whole lines."""

    capture: Capture
    after: str
    margins: tuple[str, str] | None = None


def _takes_lines(step: _Step) -> bool:
    return step.capture.kind is Kind.LINES and step.margins is not None


def match(parts: Sequence[str | Capture], output: str) -> dict[str, Binding] | None:
    """The captures, if the whole output matches."""
    pieces: list[list[str]] = [[]]
    captures = []
    for part in parts:
        if isinstance(part, str):
            pieces[-1].append(part)
        else:
            captures.append(part)
            pieces.append([])
    texts = list(map("".join, pieces))
    if not captures:
        return {} if output == texts[0] else None
    if not any(map(may_take_no_line, captures)):
        return _Search(texts[0], list(map(_Step, captures, texts[1:])), output).run()
    head, steps = _with_optional_lines(texts, captures)
    # An optional line takes its line end with it, so here every line has one.
    found = None if output else _Search(head, steps, "").run()
    return found or _Search(head, steps, output + "\n").run()


def may_take_no_line(capture: Capture) -> bool:
    """Whether its line may be absent, if the placeholder stands alone on it."""
    return capture.optional or capture.kind is Kind.LINES


def _with_optional_lines(texts: list[str], captures: list[Capture]) -> tuple[str, list[_Step]]:
    texts = [*texts[:-1], texts[-1] + "\n"]
    margins: list[tuple[str, str] | None] = []
    for index, capture in enumerate(captures):
        before, newline, indent = texts[index].rpartition("\n")
        trail, line_end, after = texts[index + 1].partition("\n")
        starts_line = newline or index == 0 or margins[-1]
        if may_take_no_line(capture) and starts_line and line_end and not (indent + trail).strip():
            texts[index : index + 2] = before + newline, after
            margins.append((indent, trail))
        else:
            margins.append(None)
    return texts[0], list(map(_Step, captures, texts[1:], margins))


def _binding(capture: Capture, text: str | None) -> Binding:
    if text is not None and capture.kind is Kind.JSON_STRING:
        text = parse_json(text)
    return Binding(text, capture.kind)


def _searchable(capture: Capture) -> "Pattern[str] | None":
    """A pattern that matches a piece of text in the same way whatever surrounds the piece."""
    if capture.kind is not Kind.REGEX or capture.optional or _SEES_EDGES.search(capture.pattern):
        return None
    return compile_regex(capture.pattern)


class _Search:
    """One search for the values of a block's placeholders in one text."""

    def __init__(self, head: str, steps: list[_Step], text: str) -> None:
        self.head = head
        self.steps = steps
        self.text = text
        self.deadline = Deadline()
        self.entered: list[set[int]] = [set() for _ in steps]
        # For each step, a stretch of places from which it is known to fail.
        self.dead = [range(0)] * (len(steps) + 1)
        # For each step that takes anything, the first place from which the rest cannot match.
        self.ceilings = [len(text) + 1] * (len(steps) + 1)
        self.openers = [None if s.capture.optional else _OPENERS.get(s.capture.kind) for s in steps]
        self.openers.append(None)
        self.searchable = [*(_searchable(step.capture) for step in steps), None]
        self.next_open = [len(steps)] * len(steps)
        for index in range(len(steps) - 1, 0, -1):
            self.next_open[index - 1] = index if self.is_open(index) else self.next_open[index]

    def is_open(self, index: int) -> bool:
        """Whether this step's placeholder takes any text."""
        step = self.steps[index]
        return step.capture.kind in _ANYTHING and (step.margins is None or _takes_lines(step))

    def run(self) -> dict[str, Binding] | None:
        text, steps = self.text, self.steps
        if not (text.startswith(self.head) and text.endswith(steps[-1].after)):
            return None
        stack = [self.choices(0, len(self.head))]
        places: list[tuple[int, int] | None] = [None] * len(steps)
        while stack:
            self.deadline.check()
            choice = next(stack[-1], None)
            if choice is None:
                stack.pop()
                continue
            places[len(stack) - 1], position = choice
            if len(stack) < len(steps):
                stack.append(self.choices(len(stack), position))
            elif position == len(text):
                return {
                    step.capture.name: _binding(step.capture, place and text[place[0] : place[1]])
                    for step, place in zip(steps, places, strict=True)
                }
        return None

    def choices(self, index: int, start: int) -> Iterator[_Choice]:
        """Each value that this step may take from `start`, in the order of preference."""
        capture, after, margins = self.steps[index]
        if self.is_open(index):
            for end in self.stops(index, start, self.ceilings[index] - 1):
                # The end of the last of several lines is no part of their value.
                place = start, max(start, end - bool(margins))
                yield None if capture.optional and end == start else place, end + len(after)
            self.ceilings[index] = min(self.ceilings[index], start)
            return
        if start in self.entered[index]:
            return
        self.entered[index].add(start)
        if margins:
            yield from self.line_choices(capture, after, margins, start)
            return
        if start in self.dead[index]:
            return
        for end in self.ends(index, start):
            if self.text.startswith(after, end) and not (capture.optional and end == start):
                yield (start, end), end + len(after)
        if capture.optional and self.text.startswith(after, start):
            yield None, start + len(after)

    def line_choices(
        self, capture: Capture, after: str, margins: tuple[str, str], start: int
    ) -> Iterator[_Choice]:
        """The choices for an optional line: the line if it has text, no line, an empty line."""
        text, (indent, trail) = self.text, margins
        options: list[_Choice] = [(None, start)]
        end = text.find("\n", start)
        if end >= 0 and match([indent, capture._replace(optional=False), trail], text[start:end]):
            options.insert(end == start, ((start + len(indent), end - len(trail)), end + 1))
        return ((place, at + len(after)) for place, at in options if text.startswith(after, at))

    def stops(self, index: int, first: int, last: int) -> Iterator[int]:
        """The places from `first` to `last` at which the text after this step begins."""
        text, after = self.text, self.steps[index].after
        if index == len(self.steps) - 1:
            first = max(first, len(text) - len(after))
        while True:
            bound = min(last + len(after), self.ceilings[self.next_open[index]] - 1)
            first = text.find(after, first, bound) if first <= bound else -1
            if first < 0:
                return
            if first and text[first - 1] != "\n" and _takes_lines(self.steps[index]):
                first = text.find("\n", first) + 1
                continue
            viable = self.viable(index + 1, first + len(after), bound) - len(after)
            if viable == first:
                yield first
            first = max(viable, first + 1)

    def viable(self, index: int, start: int, last: int) -> int:
        """The first place from `start` at which this step is worth trying, or one past `last`."""
        if start in self.dead[index]:
            return self.dead[index].stop
        if opener := self.openers[index]:
            found = opener.search(self.text, start, last + _LONGEST_TOKEN)
            return found.start() if found else last + 1
        if pattern := self.searchable[index]:
            try:
                hit = pattern.search(self.text, start, timeout=REGEX_SECONDS / 4)
            except (TimeoutError, MemoryError):
                self.searchable[index] = None
                return start
            self.dead[index] = range(start, hit.start() if hit else len(self.text) + 1)
            return self.dead[index].stop
        return start

    def ends(self, index: int, start: int) -> Iterator[int]:
        """The places at which a value of this step's type may end."""
        text, capture = self.text, self.steps[index].capture
        if capture.kind in _RUNS:
            run = _RUNS[capture.kind].match(text, start)
            assert run
            yield from self.stops(index, start + (capture.kind is Kind.WORD), run.end())
            self.dead[index] = range(start, run.end())
        elif capture.kind in _NUMBERS:
            # The longest comes first, as in the classic runner: 12.5 is not 1 and then "2.5".
            if found := _NUMBERS[capture.kind].match(text, start):
                yield from (end for end in range(found.end(), start, -1) if text[end - 1].isdigit())
                self.dead[index] = range(start + 2, found.end(1))
        elif capture.kind is Kind.REGEX:
            yield from self.regex_ends(index, start)
        elif _OPENERS[capture.kind].match(text, start):
            yield from self.json_ends(start)

    def windows(self, start: int) -> Iterator[str]:
        """Ever longer pieces of the text, so that a value costs what its own length does."""
        size = _FIRST_WINDOW
        while start + size < len(self.text):
            yield self.text[start : start + size]
            size *= 8
        yield self.text[start:]

    def json_ends(self, start: int) -> Iterator[int]:
        for window in self.windows(start):
            try:
                yield start + json_at(window, 0)[1]
                return
            except JSONDecodeError as error:
                is_cut = error.pos > len(window) - _LONGEST_TOKEN or "Unterminated" in error.msg
                if not is_cut:
                    return
            except ValueError:
                return

    def regex_ends(self, index: int, start: int) -> Iterator[int]:
        source = self.steps[index].capture.pattern
        pattern = compile_regex(source)
        try:
            last = len(self.text)
            # Nothing longer matches than a piece that cannot grow, unless the pattern looks around.
            for window in () if _LOOKS_AROUND.search(source) else self.windows(start):
                if not pattern.fullmatch(window, partial=True, timeout=REGEX_SECONDS):
                    last = start + len(window)
                    break
            for end in self.stops(index, start, last):
                self.deadline.check()
                if pattern.fullmatch(self.text[start:end], timeout=REGEX_SECONDS):
                    yield end
        except (TimeoutError, MemoryError):
            limit = show_duration(REGEX_SECONDS)
            raise Refused(f"/{source}/ ran past the limit of {limit}") from None
