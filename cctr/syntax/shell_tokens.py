"""Cut a shell script into words and operators, without its comments and here-documents."""

import re
from abc import ABC, abstractmethod
from typing import NamedTuple

_BLANK = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(r";;&?|;&|&&|\|\||\|&|<<<|<<-?|&>>?|[<>][>&|]?(?!\()|[;&|()\n]")
_PLAIN = re.compile(r"""[^ \t\n;&|()<>'"\\$`]+""")
_LITERAL = re.compile(r"""(?s)\\.|'[^']*'|\$'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|\$\$""")
_IN_QUOTES = re.compile(r"""(?s)(?:\\.|\$\$|\$(?![({])|[^"\\$`])+""")
_UNQUOTE = re.compile(r"""'([^']*)'|"([^"]*)"|\\(.)""")


class Unreadable(Exception):
    """The script has a syntax error, or syntax that is not known here."""


class HereDocument(NamedTuple):
    """Its word stands at `opener`. Its text lies between `start` and `end`, if it has an end."""

    word: str
    opener: int
    start: int
    end: int | None


class Tokens(ABC):
    """`token` is the next word or operator. It lies between `start` and `at`."""

    def __init__(
        self, script: str, at: int, prefixes: list[tuple[int, str]], documents: list[HereDocument]
    ) -> None:
        self.prefixes = prefixes
        self.documents = documents
        self.script = script
        self.at = self.start = self.last_end = at
        self.token = ""
        self.is_word = False
        self.heredocs: list[tuple[str, int, re.Pattern[str]]] = []
        self.take()

    def take(self) -> str:
        taken, self.last_end = self.token, self.at
        while taken == "\n" and self.heredocs:
            word, opener, closer = self.heredocs.pop(0)
            found = closer.search(self.script, self.at)
            self.documents.append(HereDocument(word, opener, self.at, found and found.start()))
            self.skip(found)
        self.skip(_BLANK.match(self.script, self.at))
        self.start = self.at
        operator = _OPERATOR.match(self.script, self.at)
        self.is_word = not operator and self.at < len(self.script)
        if operator:
            self.skip(operator)
        else:
            self.word()
        self.token = self.script[self.start : self.at]
        if self.is_word and not self.token:
            raise Unreadable
        if taken in ("<<", "<<-"):
            margin = r"\t*" if taken == "<<-" else ""
            word = _UNQUOTE.sub(r"\1\2\3", self.token)
            self.heredocs.append(
                (word, self.start, re.compile(rf"(?m)^{margin}{re.escape(word)}$"))
            )
        return taken

    def skip(self, found: re.Match[str] | None) -> None:
        if not found:
            raise Unreadable
        self.at = found.end()

    def sees(self, *texts: str) -> bool:
        return self.script.startswith(texts, self.at)

    def word(self) -> None:
        while True:
            if plain := _PLAIN.match(self.script, self.at):
                self.skip(plain)
                # An array, or an extended pattern.
                if self.sees("(") and plain[0][-1] in "=?*+@!":
                    self.brackets("(", ")")
            elif self.sees("<(", ">("):
                self.substitution()
            elif not self.quoted():
                return

    def quoted(self) -> bool:
        """Passes over one quotation or expansion."""
        if literal := _LITERAL.match(self.script, self.at):
            self.skip(literal)
        elif self.sees('"'):
            self.at += 1
            while not self.sees('"'):
                if text := _IN_QUOTES.match(self.script, self.at):
                    self.skip(text)
                elif not self.quoted():
                    raise Unreadable
            self.at += 1
        elif self.sees("$((", "${"):
            self.at += 1
            self.brackets(*("{}" if self.sees("{") else "()"))
        elif self.sees("$("):
            self.substitution()
        elif self.sees("$"):
            self.at += 1
        else:
            return False
        return True

    def brackets(self, opener: str, closer: str) -> None:
        self.at, depth = self.at + 1, 1
        while depth:
            if not self.quoted():
                if self.at >= len(self.script) or self.sees("'", "`"):
                    raise Unreadable
                depth += self.sees(opener) - self.sees(closer)
                self.at += 1

    @abstractmethod
    def substitution(self) -> None:
        """Passes over `$(...)`, whose end only a parser can find."""
