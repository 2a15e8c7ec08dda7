"""The one reader of shell text. It gives every part of a script with its offset."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from cctr.syntax.shell_tokens import Assignment as Assignment
from cctr.syntax.shell_tokens import HereDocument as HereDocument
from cctr.syntax.shell_tokens import Lexer, Stretch
from cctr.syntax.shell_tokens import Quoting as Quoting
from cctr.syntax.shell_tokens import Word as Word

_ASSIGNMENT = r"(?a)([A-Za-z_]\w*)(\[[^\]\n]*\]\+?|\+|)="
_NAME = r"(?a)[A-Za-z_]\w*"
_ENDS = {"", ")", "}", "then", "elif", "else", "fi", "do", "done", "esac", ";;", ";&", ";;&"}
_COMPARISONS = {"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}
_DECLARERS = {"export", "declare", "typeset", "local", "readonly", "integer"}
# Builtins whose operands name variables, each with its options that take some other text.
_READERS = {"read": "dinNptu", "mapfile": "CcdnOsu", "readarray": "CcdnOsu"}


class Body(NamedTuple):
    """A list of statements inside a compound command.

    Its role is `condition`, `function`, `subshell`, `loop`, or `branch` for any other.
    """

    role: str
    statements: "list[Statement]"


class Pipeline(NamedTuple):
    """Commands that are joined by `|`. `start` is the offset of its `!`, if it has one.

    `pipes` are the offsets of those, and `joiner` is the `&&` or `||` before it.
    """

    start: int
    is_negated: bool
    pipes: list[int]
    bodies: list[Body]
    joiner: Word = Word("", 0)


class Statement(NamedTuple):
    """Pipelines that are joined by `&&` and `||`."""

    start: int
    end: int
    pipelines: list[Pipeline]
    in_background: bool


class SimpleCommand(NamedTuple):
    """A simple command: the program or builtin `name`, which is empty if it is computed.

    `prefixes` are the words `NAME=value` before it. A leading `command` or `builtin` is left out.
    """

    name: str
    start: int
    arguments: list[Word]
    prefixes: list[Word]


class Script(NamedTuple):
    """A script as the shell would read it.

    After a syntax error, or syntax that only zsh has, `is_understood` is false and there are no
    `statements`, so that nothing rests on a guess. The other parts are still given.
    `statements` are those of the top level. The other lists also hold what is nested.
    """

    text: str
    is_understood: bool
    is_too_deep: bool
    statements: list[Statement]
    calls: list[SimpleCommand]
    assignments: list[Assignment]
    # The name of each variable that is expanded, at the offset of its `$`.
    expansions: list[Word]
    # The offset of each `$(...)` whose status is dropped, as it is anywhere but in `name=$(...)`.
    unchecked_substitutions: list[int]
    # Each `test`, `[` and `[[`, without its closing bracket.
    tests: list[SimpleCommand]
    functions: list[str]
    documents: list[HereDocument]
    stretches: list[Stretch]
    arithmetic: list[tuple[range, int]]

    def quoting_at(self, offset: int) -> Quoting:
        return self._stretch_at(offset).quoting

    def is_arithmetic(self, offset: int) -> bool:
        """Whether the shell evaluates the text there as a sum, as in `let` or a subscript."""
        depth = self._stretch_at(offset).depth
        return any(offset in place and depth == level for place, level in self.arithmetic)

    def document_at(self, offset: int) -> HereDocument | None:
        """The here-document that the `<<` at this offset opens, if it opens one."""
        return next((each for each in self.documents if each.operator == offset), None)

    def calls_of(self, *names: str) -> list[SimpleCommand]:
        return [call for call in self.calls if call.name in names]

    def expands(self, *names: str) -> bool:
        return any(each.text in names for each in self.expansions)

    def scripts_in_arguments(self) -> "Iterator[tuple[Word, Script]]":
        """The code that is spelt out as an argument of `eval`, `trap` or `sh -c`."""
        for call in self.calls:
            words = [Word(call.name, call.start), *call.arguments]
            for number, word in enumerate(words[1:], 1):
                before = " ".join(each.text for each in words[max(number - 2, 0) : number])
                is_code = call.name in ("eval", "trap") or re.search(r"sh -\w*c\Z", before)
                if is_code and (code := word.literal):
                    yield word, read(code)

    def _stretch_at(self, offset: int) -> Stretch:
        return self.stretches[bisect_right(self.stretches, offset, key=lambda s: s.start) - 1]


# An editor has the commands of a file read again at each keystroke.
@lru_cache(maxsize=1024)
def read(text: str, has_ansi_quotes: bool = True) -> Script:
    """Read sh, bash or zsh. It takes any text. Only dash lacks the quotes `$'...'`."""
    parser, statements, is_too_deep = _Parser(text, has_ansi_quotes), [], False
    try:
        parser.take()
        statements = parser.until("")
    except RecursionError:
        is_too_deep, parser.is_understood = True, False
    return Script(
        text, parser.is_understood, is_too_deep, statements if parser.is_understood else [],
        sorted(parser.calls, key=lambda call: call.start), parser.assignments, parser.expansions,
        parser.substitutions, parser.tests, parser.functions, parser.documents, parser.stretches,
        parser.arithmetic,
    )  # fmt: skip


def first_word(text: str) -> Word:
    """The word that the text begins with. It is empty if an operator or nothing comes first."""
    calls = read(f": {text}").calls
    return calls[0].arguments[0] if calls and calls[0].arguments else Word("", 0)


def walk(found: list[Statement], is_in_loop: bool = False) -> Iterator[tuple[Statement, bool]]:
    """Each statement outside a function, in order, and whether it stands in a loop."""
    for statement in found:
        yield statement, is_in_loop
        for pipeline in statement.pipelines:
            loops = is_in_loop or any(body.role == "loop" for body in pipeline.bodies)
            for role, inner in pipeline.bodies:
                yield from walk(inner, loops) if role != "function" else ()


class _Parser(Lexer):
    """The grammar of statements, by recursive descent."""

    def __init__(self, text: str, has_ansi_quotes: bool) -> None:
        super().__init__(text, has_ansi_quotes)
        self.calls: list[SimpleCommand] = []
        self.tests: list[SimpleCommand] = []
        self.functions: list[str] = []
        self._open_brackets = 0

    def nested_statements(self, closer: str) -> None:
        outer, self._open_brackets = self._open_brackets, 0
        self.take()
        self.until(closer)
        self._open_brackets = outer

    def until(self, *closers: str) -> list[Statement]:
        """Leaves the closer as the next token. A stray token is passed over."""
        found = []
        self._open_brackets += ")" in closers
        while self.past_newlines() not in closers:
            if not self.token or (self.token == ")" and self._open_brackets):
                self.is_understood = False
                break
            start, pipelines = self.start, [self.pipeline()]
            while self.token in ("&&", "||"):
                joiner = self.take()
                self.past_newlines()
                pipelines.append(self.pipeline()._replace(joiner=joiner))
            found.append(Statement(start, self.last_end, pipelines, self.token == "&"))
            if self.token in (";", "&", "\n") or self.start == start:
                self.take()
            elif self.token not in _ENDS:
                self.is_understood = False
        self._open_brackets -= ")" in closers
        return found

    def past_newlines(self) -> str:
        while self.token == "\n" or (self.pending and not self.token):
            self.take()
        return self.token

    def pipeline(self) -> Pipeline:
        start, is_negated = self.start, self.token == "!"
        while self.token in ("!", "time") or (self.token == "-p" and self.start > start):
            self.take()
        is_bare = self.start > start and self.token in ("", ";", "\n")
        bodies, pipes = [] if is_bare else self.command(), []
        while self.token in ("|", "|&"):
            pipes.append(self.take().start)
            self.past_newlines()
            bodies += self.command()
        return Pipeline(start, is_negated, pipes, bodies)

    def command(self) -> list[Body]:
        start = self.start
        bodies = [] if self.token in _ENDS else self.compound()
        if bodies is None:
            bodies = self.simple_command()
        while self.is_redirection:
            self.redirection()
        self.is_understood &= self.start != start
        return bodies

    def redirection(self) -> None:
        self.take()
        self.is_understood &= self.is_word
        if self.is_word:
            self.take()

    def simple_command(self) -> list[Body]:
        """It has a body only if it turns out to define a function."""
        prefixes, words = list[Word](), list[Word]()
        while self.is_word or self.is_redirection:
            if self.is_redirection:
                self.redirection()
            elif not words and self.match(_ASSIGNMENT, self.start):
                prefixes.append(self.take())
                self.note_assignment(prefixes[-1])
            else:
                words.append(self.take())
        if words and self.token == "(" and self.match(r"\s*\)", self.at):
            return self.function(words[-1])
        while len(words) > 1 and words[0].text in ("command", "builtin") and words[1].text != "-v":
            del words[0]
        if words:
            name, start = words[0].literal or "", words[0].start
            self.calls.append(SimpleCommand(name, start, words[1:], prefixes))
            self.note_operands(name, words[1:])
            if name in ("test", "["):
                operands = words[1:-1] if name == "[" else words[1:]
                self.tests.append(SimpleCommand(name, start, operands, prefixes))
        elif prefixes:
            # A bare assignment ends with the status of its substitution.
            own = bisect_right(self.substitutions, prefixes[-1].start)
            if own < len(self.substitutions) and self.substitutions[own] < prefixes[-1].end:
                del self.substitutions[own]
        return []

    def note_assignment(self, word: Word) -> None:
        """Record the variable that a word such as `a=1`, `a` or `"$name"` sets."""
        if found := self.match(_ASSIGNMENT, word.start):
            self.note_subscript(word.start)
            value = None if found[2] else Word(word.text[len(found[0]) :], found.end()).literal
            self.assignments.append(Assignment(found[1], word.start, value))
        else:
            found = re.match(rf"""{_NAME}(?=["']?\Z|[=\[+?])""", word.text.lstrip("\"'"))
            self.assignments.append(Assignment(found[0] if found else "", word.start))

    def note_operands(self, name: str, words: list[Word]) -> None:
        """Record the variables and the arithmetic among the arguments of a builtin."""
        if name in _DECLARERS or name == "let":
            options = "".join(word.text for word in words if word.text[0] == "-")
            for word in (word for word in words if word.text[0] not in "-+"):
                self.note_assignment(word)
                if "A" in options:
                    self.associative_arrays.add(self.assignments[-1].name)
                    # Its keys were read before it was known to have text for keys.
                    self.arithmetic = [a for a in self.arithmetic if a[0].start < word.start]
                elif "i" in options or name in ("let", "integer"):
                    self.note_arithmetic(word.start, word.end)
                elif "n" in options and name != "export":
                    self.assignments.append(Assignment("", word.start))
        elif name in _READERS:
            for before, word in pairwise([Word("", 0), *words]):
                is_text = before.text[:1] == "-" and before.text[-1] in _READERS[name]
                if word.text[0] != "-" and not is_text:
                    self.note_assignment(word)
        elif len(words) > 1 and (name == "getopts" or (name, words[0].text) == ("printf", "-v")):
            self.note_assignment(words[1])

    def function(self, name: Word) -> list[Body]:
        self.functions.append(name.text)
        if self.token == "(" and self.match(r"\s*\)", self.at):
            self.take()
            self.take()
        self.past_newlines()
        start, bodies = self.start, self.command()
        only = Statement(start, self.last_end, [Pipeline(start, False, [], bodies)], False)
        return [Body("function", [only])]

    def body(self, role: str, *closers: str) -> Body:
        """Takes the token that opens it."""
        self.take()
        return Body(role, self.until(*closers))

    def compound(self) -> list[Body] | None:
        """None for a simple command, of which nothing is taken."""
        bodies = []
        match self.token:
            case "(" if self.opens_arithmetic(self.start):
                self.at = self.start
                self.sum("(", ")")
                closer = "("
            case "(":
                bodies.append(self.body("subshell", closer := ")"))
                self.is_understood &= bool(bodies[0].statements)
            case "{":
                bodies.append(self.body("branch", closer := "}"))
            case "[[":
                self.test(closer := "]]")
            case "if":
                bodies, closer = self.branches(), "fi"
            case "while" | "until":
                bodies, closer = [self.body("condition", "do"), *self.loop()], "done"
            case "for" | "select":
                self.loop_heading()
                bodies, closer = self.loop(), "done"
            case "case":
                bodies, closer = self.arms(), "esac"
            case "function":
                self.take()
                return self.function(self.take())
            case _:
                return None
        if self.token == closer:
            self.take()
        else:
            self.is_understood = False
        return bodies

    def branches(self) -> list[Body]:
        bodies = []
        while self.token in ("if", "elif"):
            bodies.append(self.body("condition", "then"))
            if self.token == "then":
                bodies.append(self.body("branch", "elif", "else", "fi"))
        return [*bodies, self.body("branch", "fi")] if self.token == "else" else bodies

    def loop_heading(self) -> None:
        self.take()
        if self.opens_arithmetic(self.start):
            self.at = self.start
            self.sum("(", ")")
        elif self.is_word:
            self.assignments.append(Assignment(self.token, self.start))
        self.take()
        if self.past_newlines() == "in":
            while self.is_word:
                self.take()
        if self.token == ";":
            self.take()
        self.past_newlines()

    def loop(self) -> list[Body]:
        return [self.body("loop", "done")] if self.token == "do" else []

    def arms(self) -> list[Body]:
        bodies = []
        self.pass_to("in")
        self.take()
        while self.past_newlines() not in ("esac", "", ")"):
            self.pass_to(")")
            bodies.append(self.body("branch", "esac", ";;", ";&", ";;&"))
            if self.token.startswith(";"):
                self.take()
        return bodies

    def test(self, closer: str) -> None:
        words = self.pass_to(closer)
        self.tests.append(SimpleCommand("[[", words[0].start, words[1:], []))
        for left, operator, right in zip(words, words[1:], words[2:], strict=False):
            if operator.text in _COMPARISONS:
                self.note_arithmetic(left.start, right.end)

    def pass_to(self, token: str) -> list[Word]:
        passed = []
        while self.token not in (token, ""):
            passed.append(self.take())
        return passed
