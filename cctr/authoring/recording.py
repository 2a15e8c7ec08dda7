"""Write the case that `--record` adds: a block that two outputs both match, at a file's end.

Outputs are compared token by token, and a token that differs at all becomes a placeholder as a
whole: the digits that two timestamps or ids share are shared by luck.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import takewhile
from typing import NamedTuple

from cctr.authoring.update.revise_text import literal_line
from cctr.check.matching.in_order import shown_lines
from cctr.model.document import SUFFIXES, Document
from cctr.model.observation import Refused
from cctr.model.source import has_error
from cctr.sources import format_of
from cctr.sources.strays import is_directive
from cctr.syntax.decoding import decode
from cctr.syntax.expression import CONSTANTS, FUNCTIONS, TYPE_NAMES

_NAME_LENGTH = 60
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
_MONTH = f"(?:{_MONTHS.replace(' ', '|')})[a-z]*"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
_TIME = re.compile(
    rf"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
    rf"(?:{_MONTH}  ?\d\d?(?:,? \d{{4}})?|\d\d?[ /]{_MONTH}[ /]\d{{4}}),?[ :]{_CLOCK}"
    rf"(?: [AP]M)?(?: (?:UTC|[A-Z]{{2,3}}T|[+-]\d{{2,4}})\b)?(?: \d{{4}}\b)?"
    rf"|\d{{4}}[-/]\d\d[-/]\d\d(?:[T ]{_CLOCK}(?:Z| ?[+-]\d\d:?\d\d)?)?(?![\w-])"
    r"|\d\d?:\d\d:\d\d(?:\.\d+)?(?![\w:])"
)
_TOKEN = re.compile(
    # A time, the port of a URL, a word with base64's letters and padding, spaces, or a mark.
    rf"{_TIME.pattern}|(?<=:)\d+(?=/)|[\w+/@~%-]+(?:\.+[\w+/@~%-]+)*(?:==?(?![^\s\"',]))?| +|.",
    re.DOTALL,
)
_QUANTITY = re.compile(r"(-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?)(|[nµum]?s|[kKMG]i?B?|B|%)")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_DURATION = re.compile(r"(?:\d+m)?\d+\.\d+m?s|\d+[nµum]s")
_BEFORE_A_DURATION = {"in", "took", "real", "user", "sys", "time", "elapsed", "duration"}
_KEYWORDS = "and or not contains startswith endswith matches forall exists for if let in"
_CHANNELS = "response stdout stderr exit_status seconds"
_NOT_A_LABEL = "a an as at by for from is of on the to took was with"
_RESERVED = {
    *CONSTANTS,
    *FUNCTIONS,
    *TYPE_NAMES,
    *f"{_KEYWORDS} {_CHANNELS} {_NOT_A_LABEL}".split(),
}


class Occasion(NamedTuple):
    """The circumstances of a recording, which tell what is the same in both runs only by luck."""

    command: str
    today: Sequence[date]
    # It names the temporary directories.
    environment: Mapping[str, str] = {}
    # Under `%explicit`, a placeholder that nothing reads says so by its name.
    is_explicit: bool = False


def generalise(first: str, second: str, taken: Iterable[str], occasion: Occasion) -> str:
    """A block that both outputs match. `taken` are the names that no placeholder may have."""
    if first == second and first.isspace():
        return f"<<{json.dumps(first)}>>"
    lines = _Block(taken, occasion).lines(shown_lines(first), shown_lines(second))
    return "\n".join(lines)


def in_like_order(first: str, second: str) -> tuple[str, str]:
    """Two outputs with the lines that they share on top, and the others sorted below."""
    one, other = Counter(shown_lines(first)), Counter(shown_lines(second))
    if one == other:
        return first, first
    shared = list((one & other).elements())
    rests = (sorted(rest.elements(), key=_outline) for rest in (one - other, other - one))
    first, second = ("\n".join([*shared, *rest]) for rest in rests)
    return first, second


def _shared_ends(one: Sequence[object], other: Sequence[object]) -> tuple[int, int]:
    def shared(left: Iterable[object], right: Iterable[object]) -> int:
        return sum(takewhile(bool, (a == b for a, b in zip(left, right, strict=False))))

    head = shared(one, other)
    return head, shared(reversed(one[head:]), reversed(other[head:]))


def _outline(line: str) -> list[str]:
    """The tokens, less those that are likely to vary."""
    return ["0" if re.search(r"\d", token) else token.strip() for token in _TOKEN.findall(line)]


def _marks(tokens: list[str]) -> list[str]:
    return ["x" if re.search(r"\w", token) else token.strip() for token in tokens]


class _Block:
    """Writes the lines of a block, and gives each placeholder a name of its own."""

    def __init__(self, taken: Iterable[str], occasion: Occasion) -> None:
        self.taken = set(taken)
        self.uses: Counter[str] = Counter()
        self.occasion = occasion

    def literal(self, text: str) -> str:
        return literal_line(text, environment=self.occasion.environment)

    def placeholder(self, name: str, kind: str) -> str:
        unused = name = f"_{name.lstrip('_')}" if self.occasion.is_explicit else name
        while unused in self.taken:
            self.uses[name] += 1
            unused = f"{name}_{self.uses[name] + 1}"
        self.taken.add(unused)
        return f"{{{{ {unused}: {kind} }}}}"

    def lines(self, one: list[str], other: list[str]) -> Iterator[str]:
        if len(one) == len(other):
            yield from map(self.line, one, other)
            return
        head, tail = _shared_ends(list(map(_outline, one)), list(map(_outline, other)))
        fewest, most = sorted(len(lines) - head - tail for lines in (one, other))
        if not fewest and most > 1:
            # Only a single line can be optional, so these lines join a neighbour.
            head, tail = (head - 1, tail) if head else (0, max(tail - 1, 0))
        yield from map(self.line, one[:head], other[:head])
        yield self.placeholder("lines", "string" if fewest or most > 1 else "optional string")
        yield from map(self.line, one[len(one) - tail :], other[len(other) - tail :])

    def line(self, one: str, other: str) -> str:
        if one == other and not re.search(r"\d[-/:.mnµu]", one):
            return self.literal(one)
        left, right = _TOKEN.findall(one), _TOKEN.findall(other)
        if _marks(left) != _marks(right):
            left, right = _with_one_middle(left, right)
        pieces, text = [], ""
        for index, pair in enumerate(zip(left, right, strict=True)):
            label = _label(left[max(0, index - 5) : index])
            following = left[index + 1 : index + 2], right[index + 1 : index + 2]
            if pair[0] != pair[1] or self.is_lucky(pair[0], label) or _pads(pair[0], *following):
                pieces += [self.literal(text), self.varied(pair, label)]
                text = ""
            else:
                text += pair[0]
        return "".join([*pieces, self.literal(text)])

    def is_lucky(self, token: str, label: str) -> bool:
        """Whether the text is the same in both runs only by luck, as today's date or a time is."""
        if _DURATION.fullmatch(token):
            is_volatile = label.removesuffix(":") in _BEFORE_A_DURATION
        else:
            is_volatile = bool(_TIME.fullmatch(token)) and any(
                _is_on(day, token) for day in self.occasion.today
            )
        return is_volatile and token not in self.occasion.command

    def varied(self, pair: tuple[str, str], label: str) -> str:
        usual, kind, unit = _classified(pair)
        name = label.removesuffix(":")
        # Without a colon or an equals sign, the word before a value may be any word.
        fits = label.endswith(":") or (usual in ("n", "value") and not name.endswith("ed"))
        is_good = fits and name and name not in _RESERVED and usual != "_padding"
        return self.placeholder(name if is_good else usual, kind) + unit


def _with_one_middle(left: list[str], right: list[str]) -> tuple[list[str], list[str]]:
    """Two lines of different build, with all between their like ends as one token."""
    head, tail = _shared_ends(_outline("".join(left)), _outline("".join(right)))

    def joined(tokens: list[str]) -> list[str]:
        end = len(tokens) - tail
        return [*tokens[:head], "".join(tokens[head:end]), *tokens[end:]]

    return joined(left), joined(right)


def _pads(token: str, left: list[str], right: list[str]) -> bool:
    """Whether these are spaces before a number in a column, which shrink when it gains a digit."""
    return token.startswith("  ") and left != right and "".join(left + right).isdigit()


def _label(before: list[str]) -> str:
    """The word before a value as a name, with a colon if it is plainly the value's label."""
    found = re.search(r"([A-Za-z][\w-]{0,30})([\"']? ?[:=]\s*[\"']?|\s+#?)$", "".join(before))
    if not found:
        return ""
    return re.sub(r"\W", "_", found[1].lower()) + ":" * bool(found[2].strip(" \t#"))


def _is_on(day: date, time: str) -> bool:
    month = _MONTHS.split()[day.month - 1]
    named = rf"{month}[a-z]* +0?{day.day}\b|\b0?{day.day}[ /]{month}"
    is_this_year = re.findall(r"(?<![\d+.,-])\d{4}\b", time) in ([], [str(day.year)])
    return day.isoformat() in time.replace("/", "-") or (
        is_this_year and bool(re.search(named, time))
    )


def _classified(pair: tuple[str, str]) -> tuple[str, str, str]:
    """A name for the values, the type of their placeholder, and a unit that follows it."""
    one, other = map(_QUANTITY.fullmatch, pair)
    if one and other and one[2] == other[2]:
        return "duration" if one[2].endswith("s") else "n", "number", one[2]
    if not "".join(pair).strip(" "):
        return "_padding", "/ */", ""
    if all(map(_UUID.fullmatch, pair)):
        return "uuid", "/[0-9a-f-]{36}/", ""
    is_word = all(re.fullmatch(r"\S+", value) for value in pair)
    if all(map(_TIME.fullmatch, pair)):
        shapes = set(map(_shape, pair))
        return "time", "word" if is_word else shapes.pop() if len(shapes) == 1 else "line", ""
    if not is_word:
        return "text", "line", ""
    if all(map(_DURATION.fullmatch, pair)):
        return "duration", "word", ""
    return "path" if all(value.startswith("/") for value in pair) else "value", "word", ""


def _shape(time: str) -> str:
    """A pattern for any time that is written like this one."""
    classes = {" ": " +", "+": "[+-]", "-": "[+-]", "/": r"\/", ".": r"\."}

    def pattern(piece: re.Match[str]) -> str:
        if piece[0] == "-" and time[piece.start() - 1].isdigit() and piece.start() < 8:
            return "-"
        first = piece[0][0]
        return (
            r"\d+" if first.isdigit() else r"\w+" if first.isalpha() else classes.get(first, first)
        )

    return "/" + re.sub(r"\d+|[A-Za-z]+| +|.", pattern, time) + "/"


class Appender:
    """Writes one command as the last case of a file, in that file's manner."""

    def __init__(self, content: bytes, path: str, command: str, is_explicit: bool = False):
        self.content = content
        self.path = path
        self.command = command.replace("\r\n", "\n").strip()
        if is_directive(self.command):
            raise Refused("the command begins with a directive; add that to the case afterwards")
        text = decode(content, path)
        self.format = format_of(path)
        self.before = self.format.parse(text, path, may_lack_cases=True)
        # A document takes its cases in fences, unless it is written as a plain corpus.
        is_plain = self.before.cases and self.before.delimiter
        self.is_fenced = not (path.endswith(SUFFIXES) or is_plain)
        if self.is_fenced and not self.before.cases:
            self.before = Document(path, (), (), (), 0)
        elif has_error(self.before.diagnostics):
            raise Refused(f"{path} has errors; --check lists them")
        elif not self.before.cases and re.search(r"(?m)^[ \t]*[^\s#%]", text):
            raise Refused(f"{path} holds text but no case, so it may not be a corpus")
        clashes = {len(line) for line in re.findall(r"(?m)^(=+|-+)[ \t]*$", self.command)}
        free = min(set(range(3, len(clashes) + 4)) - clashes)
        self.delimiter = self.before.delimiter if self.before.cases and not self.is_fenced else free
        if self.delimiter in clashes:
            raise Refused(f"a line of the command would be read as a delimiter of {path}")
        # Under `%explicit`, brackets in a name must be those of a whole reference.
        words = re.sub("[<>]", " ", self.command) if is_explicit else self.command
        self.name = _unused_name(words.strip() or "run", self.before)

    def case(self, directives: Sequence[str] = (), block: str = "") -> str:
        fence, rule = "=" * self.delimiter, "-" * self.delimiter
        lines = [fence, self.name, *directives, fence, self.command, rule, *filter(None, [block])]
        text = "".join(f"{line}\n" for line in lines)
        if not self.is_fenced:
            return text
        marker = max(["``", *re.findall("`+", text)], key=len) + "`"
        return f"{marker}cctr\n{text}{marker}\n"

    def appended(self, case: str) -> bytes:
        line_end = b"\r\n" if self.content.partition(b"\n")[0].endswith(b"\r") else b"\n"
        ending = decode(self.content, self.path)[-2:]
        gap = "\n" * (2 - len(ending) + len(ending.rstrip("\n"))) if ending else ""
        try:
            result = self.content + (gap + case).encode().replace(b"\n", line_end)
        except UnicodeError:
            raise Refused("the command is not UTF-8 text") from None
        after = self.format.parse(decode(result, self.path), self.path)
        if (
            has_error(after.diagnostics)
            or (after.directives, after.cases[:-1]) != (self.before.directives, self.before.cases)
            or (after.cases[-1].name, after.cases[-1].command) != (self.name, self.command)
        ):
            raise Refused("the new case would not read back as it was written")
        return result


def _unused_name(command: str, document: Document) -> str:
    words = " ".join(command.split())
    name = words if len(words) <= _NAME_LENGTH else f"{words[: _NAME_LENGTH - 3].rstrip()}..."
    # Such a line would be read as a comment, a directive, a row or a delimiter.
    name = f"run {name}" if name[0] in "#%|=-" else name
    taken = {case.name for case in document.cases}
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return next(candidate for candidate in (name, *numbered) if candidate not in taken)
