"""Read a shell script just far enough to know its statements and how they nest."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from cctr.syntax.shell_tokens import HereDocument, Tokens, Unreadable

_ASSIGNMENT = re.compile(r"(?a)([A-Za-z_]\w*)=")
_ENDS = {"", ")", "}", "then", "elif", "else", "fi", "do", "done", "esac", ";;", ";&", ";;&"}


class Body(NamedTuple):
    """A list of statements inside a compound command.

    Its role is `condition`, `function`, `subshell`, `loop`, or `branch` for any other.
    """

    role: str
    statements: "list[Statement]"


class Pipeline(NamedTuple):
    """`start` is the offset of its `!`, if it has one."""

    start: int
    is_negated: bool
    commands: int
    bodies: list[Body]


class Statement(NamedTuple):
    """Pipelines that are joined by `&&` and `||`."""

    start: int
    end: int
    pipelines: list[Pipeline]
    in_background: bool


def statements(script: str) -> list[Statement]:
    """None at all for a script that is not plain sh or bash, so that nothing rests on a guess."""
    try:
        return _Parser(script, 0, [], []).until("")
    except (Unreadable, RecursionError):
        return []


def prefix_assignments(script: str) -> list[tuple[int, str]]:
    """The end and the name of each assignment for one command only, as in `NAME=value program`."""
    found: list[tuple[int, str]] = []
    try:
        _Parser(script, 0, found, []).until("")
    except (Unreadable, RecursionError):
        return []
    return sorted(found)


def here_documents(script: str) -> list[HereDocument]:
    """Those as far as the script can be read, which is up to one that never ends."""
    found: list[HereDocument] = []
    with suppress(Unreadable, RecursionError):
        _Parser(script, 0, [], found).until("")
    return found


def walk(found: list[Statement], is_in_loop: bool = False) -> Iterator[tuple[Statement, bool]]:
    """Each statement outside a function, in order, and whether it stands in a loop."""
    for statement in found:
        yield statement, is_in_loop
        for pipeline in statement.pipelines:
            loops = is_in_loop or any(body.role == "loop" for body in pipeline.bodies)
            for role, inner in pipeline.bodies:
                yield from walk(inner, loops) if role != "function" else ()


class _Parser(Tokens):
    def substitution(self) -> None:
        inner = _Parser(self.script, self.at + 2, self.prefixes, self.documents)
        inner.until(")")
        if inner.heredocs:
            raise Unreadable
        self.at = inner.at

    def until(self, *closers: str) -> list[Statement]:
        """Leaves the closer as the next token."""
        found = []
        while self.past_newlines() not in _ENDS:
            start, pipelines = self.start, [self.pipeline()]
            while self.token in ("&&", "||"):
                self.take()
                self.past_newlines()
                pipelines.append(self.pipeline())
            found.append(Statement(start, self.last_end, pipelines, self.token == "&"))
            if self.token in (";", "&", "\n"):
                self.take()
            elif self.token not in _ENDS:
                raise Unreadable
        if self.token not in closers:
            raise Unreadable
        return found

    def past_newlines(self) -> str:
        while self.token == "\n":
            self.take()
        return self.token

    def pipeline(self) -> Pipeline:
        start, is_negated = self.start, self.token == "!"
        if is_negated:
            self.take()
        bodies, commands = self.command(), 1
        while self.token in ("|", "|&"):
            self.take()
            self.past_newlines()
            bodies += self.command()
            commands += 1
        return Pipeline(start, is_negated, commands, bodies)

    def command(self) -> list[Body]:
        start, bodies = self.start, self.compound()
        assigned = []
        while bodies is None and (name := _ASSIGNMENT.match(self.token)):
            assigned.append((self.at, name[1]))
            self.take()
        # A number may be the descriptor of a redirection.
        self.prefixes += assigned if self.is_word and not self.token.isdigit() else []
        while self.is_word or self.token.startswith(("<", ">", "&>")):
            if bodies is not None and self.token in _ENDS:
                break
            if not self.is_word:
                self.take()
            self.take()
            if self.token == "(":
                return self.function()
        if self.start == start:
            raise Unreadable
        return bodies or []

    def function(self) -> list[Body]:
        if self.token == "(":
            self.take()
            self.expect(")")
        self.past_newlines()
        only = self.pipeline()
        return [Body("function", [Statement(only.start, self.last_end, [only], False)])]

    def expect(self, token: str) -> None:
        if self.take() != token:
            raise Unreadable

    def body(self, role: str, *closers: str) -> Body:
        """Takes the token that opens it."""
        self.take()
        return Body(role, self.until(*closers))

    def compound(self) -> list[Body] | None:
        """None for a simple command, of which nothing is taken."""
        bodies = []
        match self.token:
            case "(" if self.sees("("):
                self.arithmetic()
            case "(":
                bodies.append(self.body("subshell", ")"))
            case "{":
                bodies.append(self.body("branch", "}"))
            case "[[":
                self.pass_to("]]")
            case "if":
                while self.token in ("if", "elif"):
                    bodies.append(self.body("condition", "then"))
                    bodies.append(self.body("branch", "elif", "else", "fi"))
                if self.token == "else":
                    bodies.append(self.body("branch", "fi"))
            case "while" | "until":
                bodies += [self.body("condition", "do"), self.body("loop", "done")]
            case "for" | "select":
                self.loop_heading()
                bodies.append(self.body("loop", "done"))
            case "case":
                self.pass_to("in")
                self.take()
                while self.past_newlines() != "esac":
                    self.pass_to(")")
                    bodies.append(self.body("branch", "esac", ";;", ";&", ";;&"))
                    if self.token.startswith(";"):
                        self.take()
            case "function":
                self.take()
                self.take()
                return self.function()
            case _:
                return None
        self.take()
        return bodies

    def arithmetic(self) -> None:
        self.at = self.start
        self.brackets("(", ")")

    def loop_heading(self) -> None:
        self.take()
        if self.token == "(":
            self.arithmetic()
        self.take()
        if self.past_newlines() == "in":
            self.pass_to(";", "\n")
        if self.token == ";":
            self.take()
        if self.past_newlines() != "do":
            raise Unreadable

    def pass_to(self, *tokens: str) -> None:
        while self.token not in tokens:
            if not self.take():
                raise Unreadable
