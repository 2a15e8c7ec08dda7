"""The lexer under `syntax.shell`: words, operators, quoting, expansions and here-documents."""

import re
from abc import ABC, abstractmethod
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

# These are compiled on first use, since a run of simple commands needs none of them.
_BLANK = r"(?:[ \t]|\\\n)*(#[^\n]*)?"
_OPERATOR = (
    r"(?P<redirection>(?:\d+|\{\w+\})?(?:<<<|<<-?|[<>][>&|]?(?!\())|&>>?)"
    r"|;;&?|;&|&&|\|\||\|&|[;&|()\n]"
)
_PLAIN = r"""[^ \t\n;&|()<>'"\\$`]+"""
_IN_QUOTES = r"""[^"\\$`]+"""
_VARIABLE = r"(?a)\$([A-Za-z_]\w*|[-$?!#@*\d])?"
_PARAMETER = r"(?a)\$\{(?:\([^)]*\))?[#!=~^]?(\w+|[-$?!#@*]|)"
_SINGLE = r"[^']*"
_ANSI = r"(?s)(?:\\.|[^'\\])*+"
_BACKQUOTED = r"(?s)(?:\\.|[^`\\])*+"
_QUOTATION = r"""(?s)'([^']*)'|"((?:\\.|[^"\\])*+)"|\\\n|\\(.)"""
_WITHOUT_EXPANSION = r"""(?s)(?:'[^']*'|"(?:\\.|[^"\\$`])*+"|\\.|[^'"\\$`(~])*+"""
_SUBSCRIPT = r"(\w*)(\[[^\]\n]*\])\+?="
_compiled = cache(re.compile)


class Quoting(Enum):
    """How the shell treats the text at some place."""

    NONE = auto()
    SINGLE = auto()
    # Within $'...'.
    ANSI = auto()
    DOUBLE = auto()
    # In $((...)), ((...)) or ${name:offset}, where text expands as it does in double quotes.
    ARITHMETIC = auto()
    DOCUMENT = auto()
    # In a here-document whose delimiter is quoted, so that nothing expands.
    LITERAL_DOCUMENT = auto()
    COMMENT = auto()


class Word(NamedTuple):
    """A word as it is written, with its quotes."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def literal(self) -> str | None:
        """Its text without the quotes, or None if only a running shell can know that."""
        return unquoted(self.text) if re.fullmatch(_WITHOUT_EXPANSION, self.text) else None


class Assignment(NamedTuple):
    """A place that sets a variable: `a=1`, `export a=1`, `for a in`, `read a` or `${a:=1}`.

    `name` is empty if it is computed, and `value` is None unless the text spells it out.
    """

    name: str
    start: int
    value: str | None = None


class HereDocument(NamedTuple):
    """A here-document whose `<<` is at `operator`. Its text lies between `start` and `end`.

    `end` is None if no line ends it.
    """

    operator: int
    delimiter: Word
    start: int
    end: int | None

    @property
    def word(self) -> str:
        """The line that ends it."""
        return unquoted(self.delimiter.text)


class Stretch(NamedTuple):
    """Text of one kind of quoting, up to the next stretch. `depth` counts substitutions."""

    start: int
    quoting: Quoting
    depth: int


def unquoted(text: str) -> str:
    def inside(found: re.Match[str]) -> str:
        return found[1] or found[3] or re.sub(r"""\\\n|\\([$`"\\])""", r"\1", found[2] or "")

    return re.sub(_QUOTATION, inside, text)


class Lexer(ABC):
    """Reads a token at a time, and records what it passes. `token` lies from `start` to `at`.

    It never gives up: at a syntax error it clears `is_understood` and reads on.
    """

    def __init__(self, text: str, has_ansi_quotes: bool) -> None:
        self.text = text
        self.has_ansi_quotes = has_ansi_quotes
        self.at = self.start = self.last_end = self.depth = 0
        self.end = len(text)
        self.token = ""
        self.is_word = self.is_redirection = False
        self.is_understood = True
        self.stretches = [Stretch(0, Quoting.NONE, 0)]
        self.arithmetic: list[tuple[range, int]] = []
        self.expansions: list[Word] = []
        self.substitutions: list[int] = []
        self.assignments: list[Assignment] = []
        self.documents: list[HereDocument] = []
        self.associative_arrays: set[str] = set()
        # The operator and the delimiter of each here-document that begins on the next line.
        self.pending: list[tuple[Word, Word]] = []

    @abstractmethod
    def nested_statements(self, closer: str) -> None:
        """Read the statements of a substitution, whose end only the grammar can find."""

    def take(self) -> Word:
        """Return the current token, and read the next."""
        taken, self.last_end = Word(self.token, self.start), self.at
        opens_document = self.is_redirection and self.token.rstrip("-").count("<") == 2
        while taken.text in ("\n", "") and self.pending:
            self._document(*self.pending.pop(0))
        blank = self.match(_BLANK, self.at)
        if blank and blank[1]:
            self.at = blank.start(1)
            self._enter(Quoting.COMMENT)
            self.at = blank.end()
            self._enter(Quoting.NONE)
        start = self.at = blank.end() if blank else self.at
        if operator := self.match(_OPERATOR, start):
            self.at = operator.end()
        else:
            self._word()
        self.start, self.token = start, self.text[start : self.at]
        self.is_word = bool(self.token) and not operator
        self.is_redirection = bool(operator and operator["redirection"])
        if opens_document and self.is_word:
            self.pending.append((taken, Word(self.token, start)))
        return taken

    def sees(self, *texts: str) -> bool:
        return self.text.startswith(texts, self.at, self.end)

    def match(self, pattern: str, at: int) -> re.Match[str] | None:
        return _compiled(pattern).match(self.text, at, self.end)

    def note_arithmetic(self, start: int, end: int) -> None:
        self.arithmetic.append((range(start, end), self.depth))

    def note_subscript(self, start: int, array: str = "") -> None:
        """In `a[...]=`, the subscript is arithmetic unless the array is associative."""
        found = self.match(_SUBSCRIPT, start)
        if found and (found[1] or array) not in self.associative_arrays:
            self.note_arithmetic(*found.span(2))

    def opens_arithmetic(self, at: int) -> bool:
        """Whether a `((` stands there that is not two subshells, as it is in `((a) | b)`."""
        if not self.text.startswith("((", at, self.end):
            return False
        depth = 0
        for bracket in re.compile(r"[()]").finditer(self.text, at + 1, self.end):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                return self.text.startswith(")", bracket.end(), self.end)
        return True

    def sum(self, opener: str, closer: str) -> None:
        """Read arithmetic, from its opening bracket."""
        start, outer = self.at, self._enter(Quoting.ARITHMETIC)
        self._brackets(opener, closer)
        self.note_arithmetic(start, self.at)
        self._enter(outer)

    def _enter(self, quoting: Quoting) -> Quoting:
        """Begin a stretch here, and return the quoting of the one before."""
        self.stretches.append(Stretch(self.at, quoting, self.depth))
        return self.stretches[-2].quoting

    def _close(self, closer: str) -> None:
        self.is_understood &= self.sees(closer)
        self.at = min(self.at + 1, self.end)

    def _word(self) -> None:
        start = self.at
        while True:
            if plain := self.match(_PLAIN, self.at):
                self.at = plain.end()
                if self.sees("(") and plain[0][-1] == "=":
                    self._array(self.text[start : self.at].rstrip("+="))
                elif self.sees("(") and plain[0][-1] in "?*+@!":
                    self._brackets("(", ")")
            elif self.sees("<(", ">("):
                self._substitution()
            elif not (self._quotation() or self._expansion()):
                return

    def _array(self, name: str) -> None:
        self.at, self.token, self.is_redirection, depth = self.at + 1, "(", False, 1
        last_end = self.last_end
        while depth and self.token:
            self.take()
            self.note_subscript(self.start, name)
            depth += (self.token == "(") - (self.token == ")")
        self.is_understood &= not depth
        self.last_end = last_end

    def _quotation(self) -> bool:
        """Read one quotation, if one begins here."""
        if self.sees('"'):
            self.at += 1
            outer = self._enter(Quoting.DOUBLE)
            self._interpolated('"')
        elif self.sees("'") or (self.has_ansi_quotes and self.sees("$'")):
            is_ansi = self.sees("$")
            self.at += 1 + is_ansi
            outer = self._enter(Quoting.ANSI if is_ansi else Quoting.SINGLE)
            inside = self.match(_ANSI if is_ansi else _SINGLE, self.at)
            self.at = inside.end() if inside else self.end
        else:
            return False
        self._close("'" if self.stretches[-1].quoting is not Quoting.DOUBLE else '"')
        self._enter(outer)
        return True

    def _interpolated(self, *closers: str) -> None:
        while self.at < self.end and not self.sees(*closers):
            if text := self.match(_IN_QUOTES, self.at):
                self.at = text.end()
            elif not self._expansion():
                self.at += 1

    def _expansion(self) -> bool:
        """Read one escape or expansion. These mean the same inside and outside double quotes."""
        if self.sees("\\"):
            self.at = min(self.at + 2, self.end)
        elif self.sees("`"):
            self._backquotes()
        elif not (variable := self.match(_VARIABLE, self.at)):
            return False
        elif self.sees("$[") or self.opens_arithmetic(self.at + 1):
            self.at += 1
            self.sum(*("[]" if self.sees("[") else "()"))
        elif self.sees("$("):
            self._substitution()
        elif parameter := self.sees("${") and self.match(_PARAMETER, self.at):
            self._parameter(parameter)
        else:
            self.expansions += [Word(variable[1], self.at)] if variable[1] else []
            self.at = variable.end()
        return True

    def _brackets(self, opener: str, closer: str) -> None:
        self.at, depth = self.at + 1, 1
        while depth and self.at < self.end:
            if not (self._quotation() or self._expansion()):
                depth += self.sees(opener) - self.sees(closer)
                self.at += 1
        self.is_understood &= not depth

    def _parameter(self, opening: re.Match[str]) -> None:
        name, self.at = opening[1], opening.end()
        self.expansions.append(Word(name, opening.start()))
        if self.sees("["):
            self._brackets("[", "]")
            if name not in self.associative_arrays:
                self.note_arithmetic(opening.end(), self.at)
        if self.sees("=", ":=", "::="):
            self.assignments.append(Assignment(name, opening.start(1)))
        start, is_offset = self.at, self.sees(":") and not self.sees(":-", ":=", ":?", ":+")
        # Quotes around the whole do not reach into a pattern, which is no part of the result.
        is_pattern, outer = self.sees("#", "%", "/"), self.stretches[-1].quoting
        self.depth += is_pattern
        self._enter(Quoting.NONE if is_pattern else Quoting.ARITHMETIC if is_offset else outer)
        has_single_quotes = is_pattern or outer is Quoting.NONE
        while self.at < self.end and not self.sees("}"):
            may_quote = has_single_quotes or self.sees('"')
            if not ((may_quote and self._quotation()) or self._expansion()):
                self.at += 1
        self._close("}")
        self.depth -= is_pattern
        self._enter(outer)
        if is_offset:
            self.note_arithmetic(start, self.at)

    def _substitution(self) -> None:
        self.substitutions.append(self.at)
        self.at += 2
        self._nested(")")

    def _backquotes(self) -> None:
        inside = self.match(_BACKQUOTED, self.at + 1)
        assert inside
        self.substitutions.append(self.at)
        text, end = self.text, self.end
        self.at, self.end = inside.span()
        if "\\" in inside[0]:
            # The shell first removes these backslashes. A filler keeps the offsets.
            escaped = '"' * (self.stretches[-1].quoting is Quoting.DOUBLE)
            self.text = text[: self.at] + re.sub(rf"\\([$`\\{escaped}])", r"_\1", inside[0])
        self._nested("")
        self.text, self.end = text, end
        self._close("`")

    def _nested(self, closer: str) -> None:
        last_end, pending = self.last_end, self.pending
        self.token, self.is_redirection, self.pending = "(", False, []
        self.depth += 1
        outer = self._enter(Quoting.NONE)
        self.nested_statements(closer)
        self.depth -= 1
        self._enter(outer)
        # Shells differ on where such a here-document begins.
        self.is_understood &= not self.pending
        self.last_end, self.pending = last_end, pending + self.pending

    def _document(self, operator: Word, delimiter: Word) -> None:
        word = unquoted(delimiter.text)
        is_literal = word != delimiter.text
        margin = r"\t*" if operator.text.endswith("-") else ""
        line = r"[^\n]*+" if is_literal else r"(?:\\.|[^\n\\])*+"
        before_word = rf"(?s)((?:{line}\n)*?){margin}{re.escape(word)}"
        found = self.match(rf"{before_word}(?![^\n])", self.at)
        if self.depth and not found:
            # bash lets the bracket of a substitution share the last line.
            found = self.match(rf"{before_word}(?=\))", self.at)
        opener = operator.start + operator.text.index("<")
        self.documents.append(HereDocument(opener, delimiter, self.at, found and found.end(1)))
        end, self.end = self.end, found.end(1) if found else self.end
        self._enter(Quoting.LITERAL_DOCUMENT if is_literal else Quoting.DOCUMENT)
        if not is_literal:
            self._interpolated()
        self.at, self.end = found.end() if found else end, end
        self._enter(Quoting.NONE)
        self.is_understood &= bool(found)
